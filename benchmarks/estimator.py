"""`KNNClassifier` against scikit-learn's scaler and kNN, in one process, after a warm-up."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from sklearn.base import clone
from sklearn.datasets import make_classification

from benchmarks.measure import FASHION, THREADS, fashion_mnist, medians, row, skipped, timed
from benchmarks.sklearn_study import MODEL, grid
from knnlab import KNNClassifier


def _row(
    work: str, calls: list[Callable[[], object]], times: int = 1, name: str = "scikit-learn"
) -> str:
    for call in calls:
        call()
    found = medians({str(i): partial(timed, call, times) for i, call in enumerate(calls)})
    ours, peer = (1000 * usage.seconds for usage in found.values())
    return row(work, f"{ours:,.2f} ms; {name} {peer:,.2f} ms", peer / ours, "x")


def _rows_of(x: np.ndarray, y: np.ndarray) -> Iterator[str]:
    size, times = f"{len(x):,} x {x.shape[1]}", max(1, 10_000 // len(x))
    if len(x) <= 10_000:
        tuned = KNNClassifier(n_jobs=THREADS)
        yield _row(f"{size}, tune 22 candidates", [partial(tuned.fit, x, y), partial(grid, x, y)])
    models = [KNNClassifier(5, weights="uniform", n_jobs=THREADS), clone(MODEL)]
    some = x[: len(x) // 4] + 0.1
    whole = [lambda model=model: model.fit(x, y).predict(some) for model in models]
    yield _row(f"{size}, fit one and predict a quarter as many", whole, times)
    yield _row(f"{size}, predict one row", [partial(own.predict, some[:1]) for own in models], 20)


def _one_row(count: int, features: int) -> str:
    """A saved model, against NumPy on rows that are scaled already."""
    x, y = make_classification(count, features, random_state=0)
    model, query = KNNClassifier(5, weights="uniform").fit(x, y).model_, x[:1] + 0.1
    mean, deviation = x.mean(axis=0), x.std(axis=0)
    scaled = (x - mean) / deviation

    def plain() -> object:
        distances = np.square(scaled - (query - mean) / deviation).sum(axis=1)
        return np.bincount(y[np.argpartition(distances, 5)[:5]]).argmax()

    work = f"{count:,} x {features}, `model.predict` for one row"
    return _row(work, [partial(model.predict, query), plain], 20, "plain NumPy")


def _fashion() -> str:
    work = "Fashion-MNIST, tune on 14,000 and predict 6,000"
    if not FASHION.is_dir():
        return skipped(work, "dataset-fashion-mnist")
    images, labels = fashion_mnist()
    x, y, queries = (
        images[:14_000].astype(float),
        labels[:14_000],
        images[14_000:20_000].astype(float),
    )
    calls = {"ours": lambda: KNNClassifier(n_jobs=THREADS).fit(x, y).predict(queries)}
    ours = medians({name: partial(timed, call) for name, call in calls.items()})["ours"].seconds
    peer = timed(lambda: grid(x, y).predict(queries)).seconds
    return row(work, f"{ours:.2f} s; `GridSearchCV` {peer:.1f} s (one run)", peer / ours, "x")


def rows() -> Iterator[str]:
    for count, features in ((200, 10), (10_000, 20), (100_000, 50)):
        yield from _rows_of(
            *make_classification(count, features, n_informative=6, n_classes=4, random_state=0)
        )
    for count, features in ((200, 10), (10_000, 20), (100_000, 50), (14_000, 784)):
        yield _one_row(count, features)
    yield _fashion()
