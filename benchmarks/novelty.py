"""Novelty: telling unknown classes from known ones, and false alarms of `unfamiliar_rows`."""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.measure import SHARED, format_row, format_skipped
from knnlab import KNNClassifier

# Each file, whether it has a header, and the position of its label.
FILES = {
    "letter-recognition.data": (False, 0),
    "optdigits.tra": (False, -1),
    "glass.data": (False, -1),
    "winequality-red.csv": (True, -1),
    "mammography.csv": (False, -1),
}
N_MODELS = 40
TRAINING_SIZES = (50, 1000)
FILE_SIZES = (1, 10, 100, 10_000)


def _load(name: str) -> tuple[np.ndarray, np.ndarray]:
    has_header, label = FILES[name]
    table = pd.read_csv(SHARED / name, header=0 if has_header else None, sep=None, engine="python")
    labels = table.pop(table.columns[label])
    return table.to_numpy(float), labels.to_numpy(str)


def _measure_auc(name: str) -> str:
    """Leave every fifth class out of training, and tell its test rows from the others."""
    rows, test_rows, labels, test_labels = train_test_split(
        *_load(name), test_size=0.3, random_state=0
    )
    left_out = np.unique(labels)[::5]
    is_known = ~np.isin(labels, left_out)
    is_novel = np.isin(test_labels, left_out)
    classifier = KNNClassifier().fit(rows[is_known], labels[is_known])
    peer = make_pipeline(StandardScaler(), LocalOutlierFactor(novelty=True)).fit(rows[is_known])
    peer_auc = roc_auc_score(is_novel, -peer.score_samples(test_rows))
    auc = roc_auc_score(is_novel, classifier.novelty(test_rows))
    return format_row(f"AUC, {name}", f"`LocalOutlierFactor` {100 * peer_auc:.1f}%", 100 * auc, "%")


def _measure_false_alarms(name: str) -> str:
    """Return the share of random files of held-out rows that raise the finding, by their size."""
    rows, labels = _load(name)
    random = np.random.default_rng(0)
    alarms: dict[int, list[bool]] = {size: [] for size in FILE_SIZES}
    for n_training in TRAINING_SIZES * N_MODELS:
        order = random.permutation(len(rows))
        train, held_out = np.split(order, [min(n_training, len(rows) // 2)])
        classifier = KNNClassifier().fit(rows[train], labels[train])
        for size, outcomes in alarms.items():
            with warnings.catch_warnings(record=True, action="always") as caught:
                classifier.predict(rows[held_out[:size]])
            outcomes.append(any("unfamiliar_rows" in str(each.message) for each in caught))
    measured = ", ".join(f"{size:,}: {np.mean(each):.1%}" for size, each in alarms.items())
    rate = 100 * np.mean(list(alarms.values()))
    return format_row(f"false alarms, {name}", f"by most rows in the file, {measured}", rate, "%")


def make_rows() -> Iterator[str]:
    """Yield the table's lines."""
    if not SHARED.exists():
        yield format_skipped("novelty", "../shared/data")
        return
    yield from map(_measure_auc, list(FILES)[:2])
    yield from map(_measure_false_alarms, FILES)
