"""The speed and the memory of regression and of several labels, in one process after a warm-up."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.base import clone
from sklearn.datasets import make_friedman1, make_multilabel_classification
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.neighbors import KNeighborsRegressor

from benchmarks.estimator import compare_times
from benchmarks.measure import THREADS, format_row, run_workflow, time_call
from benchmarks.sklearn_study import CANDIDATES, MODEL
from knnlab import KNNClassifier, KNNRegressor

FOLDS = KFold(5, shuffle=True, random_state=7)
FOREST = RandomForestRegressor(random_state=0, n_jobs=THREADS)


def _time_tuning() -> Iterator[str]:
    X, y = make_friedman1(10_000, 20, noise=1, random_state=0)
    regressor = clone(MODEL).set_params(knn=KNeighborsRegressor())
    yield compare_times(
        "10,000 x 20, tune 22 candidates for a number",
        partial(KNNRegressor(n_jobs=THREADS).fit, X, y),
        partial(GridSearchCV(regressor, CANDIDATES, cv=FOLDS).fit, X, y),
        peer_name="`GridSearchCV`",
    )
    X, y = make_multilabel_classification(10_000, 20, n_classes=10, random_state=0)
    X = X + np.random.RandomState(0).rand(*X.shape)
    yield compare_times(
        "10,000 x 20, tune 22 candidates for 10 labels",
        partial(KNNClassifier(n_jobs=THREADS).fit, X, y),
        partial(GridSearchCV(MODEL, CANDIDATES, cv=FOLDS, scoring="f1_micro").fit, X, y),
        peer_name="`GridSearchCV`",
    )


def _time_auto() -> Iterator[str]:
    X, y = make_friedman1(1000, 10, noise=1, random_state=0)
    yield compare_times(
        "1,000 x 10, `auto`",
        partial(KNNRegressor(preset="auto", n_jobs=THREADS).fit, X, y),
        partial(cross_val_score, FOREST, X, y, cv=FOLDS),
        peer_name="a forest's 5-fold CV",
    )
    X, y = make_friedman1(100_000, 20, noise=1, random_state=0)
    np.savez("numbers.npz", X=X, y=y)
    ours = run_workflow(
        {"data.path": "numbers.npz", "model.preset": "auto", "split.method": "none"}
    )
    forest = time_call(partial(FOREST.fit, X, y)).seconds
    measured = f"{ours.seconds:.0f} s, {ours.gigabytes:.2f} GB; one fit of a forest {forest:.0f} s"
    yield format_row("100,000 x 20, `auto` as a workflow", measured, forest / ours.seconds, "x")


def _measure_many_labels() -> str:
    """Compare the peak memory with 1,000 labels and with 10, where each row has three."""
    random = np.random.RandomState(0)
    X = random.randn(50_000, 20)
    usages = {}
    for n_labels in (10, 1000):
        labels = np.argsort(X @ random.randn(20, n_labels))[:, -3:]
        lines = (
            ",".join(map(str, of_row)) + "".join(f" {i}:{x:.4f}" for i, x in enumerate(row, 1))
            for of_row, row in zip(labels, X, strict=True)
        )
        Path("labels.svm").write_text("\n".join(lines))
        usages[n_labels] = run_workflow({"data.path": "labels.svm"})
    few, many = usages.values()
    measured = (
        f"{many.gigabytes:.2f} GB in {many.seconds:.0f} s; "
        f"with 10 labels {few.gigabytes:.2f} GB in {few.seconds:.0f} s"
    )
    work = "50,000 x 20, memory with 1,000 labels"
    return format_row(work, measured, many.gigabytes / few.gigabytes, "x")


def make_rows() -> Iterator[str]:
    """Yield the times of tuning and of `auto`, and the memory with many labels."""
    yield from _time_tuning()
    yield from _time_auto()
    yield _measure_many_labels()
