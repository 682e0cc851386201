"""`KNNClassifier` against scikit-learn's scaler and kNN, in one process, after a warm-up."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from sklearn.base import clone
from sklearn.datasets import make_classification

from benchmarks.measure import (
    FASHION,
    THREADS,
    format_row,
    format_skipped,
    load_fashion_mnist,
    time_call,
    time_calls,
)
from benchmarks.sklearn_study import MODEL, tune_by_grid_search
from knnlab import KNNClassifier

SHAPES = [(200, 10), (10_000, 20), (100_000, 50)]
SHAPES_FOR_SAVED_MODEL = [*SHAPES, (14_000, 784)]
MOST_ROWS_TO_TUNE = 10_000
CALLS_FOR_ONE_ROW = 20
K = 5


def compare_times(
    work: str,
    ours: Callable[[], object],
    peer: Callable[[], object],
    n_calls: int = 1,
    peer_name: str = "scikit-learn",
) -> str:
    """Warm up both functions, and return the line that compares their times."""
    ours()
    peer()
    seconds = time_calls({"ours": ours, "peer": peer}, n_calls)
    measured = f"{1000 * seconds['ours']:,.2f} ms; {peer_name} {1000 * seconds['peer']:,.2f} ms"
    return format_row(work, measured, seconds["peer"] / seconds["ours"], "x")


def _time_estimator(n_rows: int, n_features: int) -> Iterator[str]:
    X, y = make_classification(n_rows, n_features, n_informative=6, n_classes=4, random_state=0)
    size = f"{n_rows:,} x {n_features}"
    if n_rows <= MOST_ROWS_TO_TUNE:
        yield compare_times(
            f"{size}, tune 22 candidates",
            partial(KNNClassifier(n_jobs=THREADS).fit, X, y),
            partial(tune_by_grid_search, X, y),
        )
    ours = KNNClassifier(K, weights="uniform", n_jobs=THREADS)
    peer = clone(MODEL)
    queries = X[: n_rows // 4] + 0.1
    yield compare_times(
        f"{size}, fit one and predict a quarter as many",
        lambda: ours.fit(X, y).predict(queries),
        lambda: peer.fit(X, y).predict(queries),
        n_calls=max(1, 10_000 // n_rows),
    )
    yield compare_times(
        f"{size}, predict one row",
        partial(ours.predict, queries[:1]),
        partial(peer.predict, queries[:1]),
        CALLS_FOR_ONE_ROW,
    )


def _time_saved_model(n_rows: int, n_features: int) -> str:
    """Compare a saved model's prediction for one row with NumPy's on rows that are scaled."""
    X, y = make_classification(n_rows, n_features, random_state=0)
    model = KNNClassifier(K, weights="uniform").fit(X, y).model_
    query = X[:1] + 0.1
    mean = X.mean(axis=0)
    deviation = X.std(axis=0)
    scaled = (X - mean) / deviation

    def predict_with_numpy() -> object:
        distances = np.square(scaled - (query - mean) / deviation).sum(axis=1)
        return np.bincount(y[np.argpartition(distances, K)[:K]]).argmax()

    work = f"{n_rows:,} x {n_features}, `model.predict` for one row"
    predict = partial(model.predict, query)
    return compare_times(work, predict, predict_with_numpy, CALLS_FOR_ONE_ROW, "plain NumPy")


def _time_fashion_mnist() -> str:
    work = "Fashion-MNIST, tune on 14,000 and predict 6,000"
    if not FASHION.is_dir():
        return format_skipped(work, "dataset-fashion-mnist")
    images, labels = load_fashion_mnist()
    X = images[:14_000].astype(float)
    y = labels[:14_000]
    queries = images[14_000:20_000].astype(float)
    calls = {"ours": lambda: KNNClassifier(n_jobs=THREADS).fit(X, y).predict(queries)}
    ours = time_calls(calls)["ours"]
    peer = time_call(lambda: tune_by_grid_search(X, y).predict(queries)).seconds
    measured = f"{ours:.2f} s; `GridSearchCV` {peer:.1f} s (one run)"
    return format_row(work, measured, peer / ours, "x")


def make_rows() -> Iterator[str]:
    """Yield the times of tuning, fitting and predicting, for each size of table."""
    for n_rows, n_features in SHAPES:
        yield from _time_estimator(n_rows, n_features)
    for n_rows, n_features in SHAPES_FOR_SAVED_MODEL:
        yield _time_saved_model(n_rows, n_features)
    yield _time_fashion_mnist()
