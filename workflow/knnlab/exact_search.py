"""`knnlab.nearest`: the search, for arrays that nobody has checked yet."""

from concurrent.futures import ThreadPoolExecutor
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from knnlab.arrays.types import Floats, Ints, Matrix, is_sparse
from knnlab.backend.choice import choose_backend
from knnlab.backend.threads import count_cores
from knnlab.errors import KnnlabError
from knnlab.methods.metrics import METRICS
from knnlab.search.index import estimate_numpy_seconds, find_neighbours
from knnlab.text.phrases import shorten, suggest_spelling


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


def _match_columns(train: Any, queries: Any) -> Any:
    """Return the queries with their columns in `train`'s order, if both name their columns."""
    train_names = _get_column_names(train)
    query_names = _get_column_names(queries)
    if not train_names or not query_names or train_names == query_names:
        return queries
    missing = [name for name in train_names if name not in query_names]
    if missing:
        raise KnnlabError(
            f"queries has no column {shorten(missing[0])}, which train has. Name the columns "
            "alike, or match them by position with .to_numpy()."
        )
    return queries[train_names]


def _get_column_names(rows: Any) -> list[str]:
    """Return a pandas frame's column names. As in scikit-learn, only text counts as names."""
    names = list(getattr(rows, "columns", ()))
    return names if all(isinstance(name, str) for name in names) else []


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
    The columns of two data frames are matched by name.
    `metric` is euclidean, cosine, manhattan or chebyshev. `threads` defaults to all cores and
    cannot change the result.

    Returns `(distances, indices)`, both (queries, k), nearest first. Distances within a relative
    1e-9 are a tie, and a tie is ordered by index. Bad input raises a `ValueError`.
    """
    if hasattr(train, "columns") or hasattr(queries, "columns"):
        from knnlab.io.frames import convert_frame  # It imports pandas, which is slow to load.

        train = convert_frame(train)
        queries = _match_columns(train, convert_frame(queries))
    rows = _matrix(train, "train")
    points = _matrix(queries, "queries")
    if rows.shape[1] != points.shape[1]:
        raise KnnlabError(
            f"train has {rows.shape[1]} features and queries has {points.shape[1]} (shapes "
            f"{rows.shape} and {points.shape}). They must have the same columns."
        )
    if is_sparse(rows) or is_sparse(points):
        from knnlab.arrays.sparse import to_sparse_rows

        with ThreadPoolExecutor(1 if threads == 1 else 2) as pool:
            rows, points = pool.map(to_sparse_rows, (rows, points))
    if not _is_count(k) or k > len(rows):
        raise KnnlabError(
            f"k is {k!r}, but must be a whole number from 1 to the {len(rows)} training rows."
        )
    if metric not in METRICS:
        raise KnnlabError(
            f"metric is {metric!r}; use one of {', '.join(METRICS)}."
            + suggest_spelling(str(metric), METRICS)
        )
    if threads is not None and not _is_count(threads):
        raise KnnlabError(f"threads is {threads!r}, but must be None or a whole number from 1.")
    numpy_seconds = estimate_numpy_seconds(len(rows), len(points), rows.shape[1], metric)
    backend = choose_backend(int(threads or count_cores()), numpy_seconds)
    neighbours = find_neighbours(rows, points, int(k), metric, backend)
    return neighbours.distances, neighbours.indices.astype(np.intp)
