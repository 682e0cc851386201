"""The preset `auto` on large tables beside tree ensembles, and repeated cross-validation."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from benchmarks.measure import (
    SHARED,
    THREADS,
    format_row,
    format_skipped,
    measure_seconds,
    run_workflow,
    time_calls,
)
from knnlab import KNNClassifier

LETTERS = SHARED / "letter-recognition.data"


def _compare_fits(work: str, X: np.ndarray, y: np.ndarray, peer_name: str, peer: Any) -> str:
    """Time fitting to 70% of the rows, and score on the rest."""
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.3, random_state=0, stratify=y)
    models = {"ours": KNNClassifier(preset="auto", n_jobs=THREADS), "peer": peer}
    models["ours"].fit(X[:4000], y[:4000])  # This loads the kernels.
    with threadpool_limits(THREADS):
        seconds = time_calls({name: partial(model.fit, X, y) for name, model in models.items()})
    ours, theirs = (
        f"{seconds[name]:.1f} s, {model.score(X_test, y_test):.1%}"
        for name, model in models.items()
    )
    return format_row(work, f"{ours}; {peer_name} {theirs}", seconds["peer"] / seconds["ours"], "x")


def _time_repeats() -> str:
    """Time whole runs on vectors, whose folds learn nothing and so share one search."""
    random = np.random.RandomState(0)
    y = np.arange(20_000) % 10
    X = random.randn(10, 384)[y] / 8 + random.randn(len(y), 384)
    np.savez("vectors.npz", X=X.astype(np.float32), y=y)
    settings = {"data.path": "vectors.npz", "model.metric": "cosine", "model.scaling": "none"}
    seconds = measure_seconds(
        {str(n): partial(run_workflow, settings | {"cv.repeats": n}) for n in (1, 10)}
    )
    measured = f"{seconds['10']:.1f} s over one repeat's {seconds['1']:.1f} s"
    return format_row("10 x 5 folds, 20,000 x 384", measured, seconds["10"] / seconds["1"], "x")


def make_rows() -> Iterator[str]:
    """Yield the table's lines."""
    if LETTERS.exists():
        table = pd.read_csv(LETTERS, header=None)
        X, y = table.iloc[:, 1:].to_numpy(float), table[0].to_numpy(str)
        yield _compare_fits("the letters", X, y, "boosting", HistGradientBoostingClassifier())
    else:
        yield format_skipped("the letters", f"../shared/data/{LETTERS.name}")
    X, y = make_classification(100_000, 30, n_informative=10, n_classes=3, random_state=0)
    forest = RandomForestClassifier(n_jobs=THREADS, random_state=0)
    yield _compare_fits("100,000 x 30, 3 classes", X, y, "a forest", forest)
    yield _time_repeats()
