"""The preset `auto` on rare positives: its scores on real files, and its time on a large table."""

from collections.abc import Iterator

import numpy as np
from sklearn.datasets import make_classification

from benchmarks.measure import (
    SHARED,
    Settings,
    format_row,
    format_skipped,
    join_cells,
    run_workflow,
)
from knnlab import load_study

SETTINGS_OF_FILE = {"Default.xlsx": {"data.label": "default"}, "mammography.csv": {}}
STUDY = {
    "name": "rare",
    "model.preset": "auto",
    "split.repeats": 5,
    "rivals": ["logistic", "forest"],
}
SCORES = ["roc_auc", "average_precision"]
LARGE_TABLE_ROWS = 285_000


def _score_file(file: str, settings: Settings) -> Iterator[str]:
    """Yield the rivals' and the kNN's value of each of the `SCORES`."""
    if not (SHARED / file).exists():
        yield format_skipped(file, "../shared/data")
        return
    settings = STUDY | settings | {"data.path": str(SHARED / file)}
    for score in SCORES:
        # A later run selects as the first did, and only reports another score.
        is_first_run = score == SCORES[0]
        run_workflow(settings | {"select.score": score}, fresh=is_first_run)
        summary = load_study("results/rare").summary
        rivals = [f"{name} {rival['score']:.3f}" for name, rival in summary["rivals"].items()]
        value = summary["test"]["score"]["value"]
        yield join_cells(f"`{file}`, {score}", ", ".join(rivals), f"{value:.3f}")


def _time_large_table() -> str:
    X, y = make_classification(
        LARGE_TABLE_ROWS, 30, n_informative=10, weights=[0.9983], flip_y=0, random_state=0
    )
    np.savez("large.npz", X=X, y=y)
    auto = run_workflow({"data.path": "large.npz", "model.preset": "auto"})
    textbook = run_workflow({"data.path": "large.npz", "model.preset": "textbook"})
    measured = (
        f"{auto.seconds:.0f} s over the default run's {textbook.seconds:.0f} s; "
        f"{auto.gigabytes:.2f} GB (one run)"
    )
    work = f"{LARGE_TABLE_ROWS:,} x 30, 0.17% positive"
    return format_row(work, measured, auto.seconds / textbook.seconds, "x")


def make_rows() -> Iterator[str]:
    """Yield the scores on each real file, and the time on a large generated table."""
    for file, settings in SETTINGS_OF_FILE.items():
        yield from _score_file(file, settings)
    yield _time_large_table()
