"""Times one tool's search of `train.npy` for `queries.npy`, in a process of its own.

Its arguments are the tool, the metric and the threads. Building an index counts; loading the
library and a first small search do not.
"""

import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np

K = 21
Search = Callable[[np.ndarray, np.ndarray], object]


def knnlab(metric: str, threads: int) -> Search:
    from knnlab import nearest

    return partial(nearest, k=K, metric=metric, threads=threads)


def _unit(rows: np.ndarray, metric: str) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True) if metric == "cosine" else rows


def _estimator(kind: type, metric: str, threads: int) -> Search:
    def search(train: np.ndarray, queries: np.ndarray) -> object:
        # Its Euclidean search of unit rows is quicker than its own cosine, and finds the same rows.
        own = kind(
            n_neighbors=K,
            metric="euclidean" if metric == "cosine" else metric,
            algorithm="kd_tree" if train.shape[1] <= 3 else "brute",
            n_jobs=threads,
        )
        return own.fit(_unit(train, metric)).kneighbors(_unit(queries, metric))

    return search


def sklearn(metric: str, threads: int) -> Search:
    from sklearn.neighbors import NearestNeighbors

    return _estimator(NearestNeighbors, metric, threads)


def sklearnex(metric: str, threads: int) -> Search:
    from sklearnex.neighbors import NearestNeighbors

    return _estimator(NearestNeighbors, metric, threads)


def faiss(metric: str, threads: int) -> Search:
    import faiss

    faiss.omp_set_num_threads(threads)

    def search(train: np.ndarray, queries: np.ndarray) -> object:
        rows, points = train.astype(np.float32), queries.astype(np.float32)
        index = (faiss.IndexFlatIP if metric == "cosine" else faiss.IndexFlatL2)(train.shape[1])
        if metric == "cosine":
            faiss.normalize_L2(rows)
            faiss.normalize_L2(points)
        index.add(rows)
        return index.search(points, K)

    return search


def product(metric: str, threads: int) -> Search:
    """All products of queries and rows in float32, a tile at a time, and nothing else."""

    def multiply(train: np.ndarray, queries: np.ndarray) -> None:
        tile = np.empty((1000, 2000), dtype=np.float32)
        for first in range(0, len(queries), 1000):
            for start in range(0, len(train), 2000):
                np.matmul(queries[first : first + 1000], train[start : start + 2000].T, out=tile)

    return multiply


if __name__ == "__main__":
    tool, metric, threads = sys.argv[1:]
    search = {f.__name__: f for f in (knnlab, sklearn, sklearnex, faiss, product)}[tool](
        metric, int(threads)
    )
    train, queries = (
        np.load(f"{name}.npy").astype("f4" if tool == "product" else "f8")
        for name in ("train", "queries")
    )
    search(train[:20_000], queries[:3000])
    start = time.perf_counter()
    search(train, queries)
    print("seconds", time.perf_counter() - start)
