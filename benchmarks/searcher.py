"""Time one tool's search of `train.npy` for `queries.npy`, in a process of its own.

Its arguments are the tool, the metric and the threads. Building an index counts; loading the
library and a first small search do not.
"""

import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np

K = 21
TILE_QUERIES = 1000
TILE_ROWS = 2000
Search = Callable[[np.ndarray, np.ndarray], object]


def make_knnlab(metric: str, threads: int) -> Search:
    """Return knnlab's search."""
    from knnlab import nearest

    return partial(nearest, k=K, metric=metric, threads=threads)


def _normalize_if_cosine(rows: np.ndarray, metric: str) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True) if metric == "cosine" else rows


def _wrap_estimator(estimator_class: type, metric: str, threads: int) -> Search:
    def search(train: np.ndarray, queries: np.ndarray) -> object:
        # Its Euclidean search of unit rows is quicker than its own cosine, and finds the same rows.
        estimator = estimator_class(
            n_neighbors=K,
            metric="euclidean" if metric == "cosine" else metric,
            algorithm="kd_tree" if train.shape[1] <= 3 else "brute",
            n_jobs=threads,
        )
        estimator.fit(_normalize_if_cosine(train, metric))
        return estimator.kneighbors(_normalize_if_cosine(queries, metric))

    return search


def make_sklearn(metric: str, threads: int) -> Search:
    """Return scikit-learn's search."""
    from sklearn.neighbors import NearestNeighbors

    return _wrap_estimator(NearestNeighbors, metric, threads)


def make_sklearnex(metric: str, threads: int) -> Search:
    """Return the search of Intel's extension for scikit-learn."""
    from sklearnex.neighbors import NearestNeighbors

    return _wrap_estimator(NearestNeighbors, metric, threads)


def make_faiss(metric: str, threads: int) -> Search:
    """Return the search of faiss's flat index, which is in float32."""
    import faiss

    faiss.omp_set_num_threads(threads)

    def search(train: np.ndarray, queries: np.ndarray) -> object:
        rows = train.astype(np.float32)
        query_rows = queries.astype(np.float32)
        index_class = faiss.IndexFlatIP if metric == "cosine" else faiss.IndexFlatL2
        index = index_class(train.shape[1])
        if metric == "cosine":
            faiss.normalize_L2(rows)
            faiss.normalize_L2(query_rows)
        index.add(rows)
        return index.search(query_rows, K)

    return search


def make_product(metric: str, threads: int) -> Search:
    """Return a function that only multiplies all queries by all rows, as a floor for any scan."""

    def multiply(train: np.ndarray, queries: np.ndarray) -> None:
        tile = np.empty((TILE_QUERIES, TILE_ROWS), dtype=np.float32)
        for first in range(0, len(queries), TILE_QUERIES):
            for start in range(0, len(train), TILE_ROWS):
                rows = train[start : start + TILE_ROWS]
                np.matmul(queries[first : first + TILE_QUERIES], rows.T, out=tile)

    return multiply


TOOLS = {
    "knnlab": make_knnlab,
    "sklearn": make_sklearn,
    "sklearnex": make_sklearnex,
    "faiss": make_faiss,
    "product": make_product,
}


def main() -> None:
    """Warm the tool up on a part of the data, and print its time for all of it."""
    tool, metric, threads = sys.argv[1:]
    search = TOOLS[tool](metric, int(threads))
    dtype = np.float32 if tool == "product" else np.float64
    train = np.load("train.npy").astype(dtype)
    queries = np.load("queries.npy").astype(dtype)
    search(train[:20_000], queries[:3000])
    start = time.perf_counter()
    search(train, queries)
    print("seconds", time.perf_counter() - start)


if __name__ == "__main__":
    main()
