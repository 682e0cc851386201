"""`knnlab.nearest`: the search, for arrays that nobody has checked yet."""

from concurrent.futures import ThreadPoolExecutor
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from knnlab.common.cores import available_cores
from knnlab.common.errors import KnnlabError
from knnlab.common.text import suggestion
from knnlab.common.types import Floats, Ints, Matrix, is_sparse
from knnlab.search.engine import SearchOptions, search
from knnlab.search.metrics import METRICS


def _matrix(values: Matrix, name: str) -> Matrix:
    try:
        array = values if is_sparse(values) else np.asarray(values)
        if array.dtype.kind not in "biufO" or np.ma.is_masked(values):
            raise TypeError
        matrix: Matrix = array if is_sparse(array) else np.asarray(array, np.float64, "C")
    except (TypeError, ValueError):
        raise KnnlabError(f"{name} must be a matrix of real numbers, with none missing.") from None
    if matrix.ndim != 2 or matrix.shape[1] == 0:
        raise KnnlabError(
            f"{name} has shape {matrix.shape}, but must be 2-D: (rows, features). Use "
            ".reshape(1, -1) for one row, or .reshape(-1, 1) for one feature."
        )
    return matrix


def _is_count(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1


def nearest(
    train: ArrayLike,
    queries: ArrayLike,
    k: int,
    metric: str = "euclidean",
    threads: int | None = None,
) -> tuple[Floats, Ints]:
    """The k nearest training rows of each query, exactly as float64 differences give them.

    `train` is (rows, features) and `queries` (queries, features), dense or `scipy.sparse`.
    `metric` is euclidean, cosine, manhattan or chebyshev. `threads` defaults to all cores and
    cannot change the result.

    Returns `(distances, indices)`, both (queries, k), nearest first. Distances within a relative
    1e-9 are a tie, and a tie is ordered by index. Bad input raises a `ValueError`.
    """
    rows, points = _matrix(train, "train"), _matrix(queries, "queries")
    if rows.shape[1] != points.shape[1]:
        raise KnnlabError(
            f"train has {rows.shape[1]} features and queries has {points.shape[1]} (shapes "
            f"{rows.shape} and {points.shape}). They must have the same columns."
        )
    if is_sparse(rows) or is_sparse(points):
        from knnlab.common.sparse import rows_of

        with ThreadPoolExecutor(1 if threads == 1 else 2) as pool:
            rows, points = pool.map(rows_of, (rows, points))
    if not _is_count(k) or k > len(rows):
        raise KnnlabError(
            f"k is {k!r}, but must be a whole number from 1 to the {len(rows)} training rows."
        )
    if metric not in METRICS:
        raise KnnlabError(
            f"metric is {metric!r}; use one of {', '.join(METRICS)}."
            + suggestion(str(metric), METRICS)
        )
    if threads is not None and not _is_count(threads):
        raise KnnlabError(f"threads is {threads!r}, but must be None or a whole number from 1.")
    found = search(
        rows, points, int(k), metric, options=SearchOptions(int(threads or available_cores()))
    )
    return found.distances, found.rows.astype(np.intp)
