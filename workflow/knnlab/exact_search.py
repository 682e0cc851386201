"""`knnlab.nearest`: the exact search as a function for users, which checks its arguments."""

from concurrent.futures import ThreadPoolExecutor
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from knnlab.arrays.types import Floats, Ints, Matrix, is_sparse
from knnlab.backend.choice import choose_backend
from knnlab.backend.threads import count_cores
from knnlab.errors import KnnlabError
from knnlab.methods.aliases import resolve_alias
from knnlab.methods.metrics import METRICS
from knnlab.search.index import estimate_numpy_seconds, find_neighbours
from knnlab.text.phrases import shorten, suggest_spelling

_REAL_KINDS = "biufO"  # Booleans, integers, floats, and objects that may prove to be numbers.


def nearest(
    train: ArrayLike,
    queries: ArrayLike,
    k: int,
    metric: str = "euclidean",
    threads: int | None = None,
) -> tuple[Floats, Ints]:
    """Find the k nearest training rows of each query, exactly as float64 differences give them.

    Distances within a relative 1e-9 are a tie, and the rows of a tie are ordered by index.

    Parameters
    ----------
    train : array-like, data frame or sparse matrix of shape (n_rows, n_features)
        The rows to search. They must be finite real numbers.
    queries : array-like, data frame or sparse matrix of shape (n_queries, n_features)
        The rows whose neighbours to find. The columns of two data frames are matched by name.
    k : int
        The number of neighbours, from 1 to n_rows.
    metric : {"euclidean", "manhattan", "chebyshev", "cosine"}, default="euclidean"
        The distance. Under the cosine, a row of zeros is 1 from every row. MATLAB's and
        scikit-learn's names for these, such as "cityblock" and "l2", are accepted too.
    threads : int, default=None
        The number of threads, or None for all cores. It cannot change the result.

    Returns
    -------
    distances : ndarray of shape (n_queries, k)
        The distance to each neighbour, nearest first.
    indices : ndarray of shape (n_queries, k)
        The position of each neighbour in `train`.

    Raises
    ------
    KnnlabError
        If an argument is not as described. It is a `ValueError`.

    Examples
    --------
    >>> import knnlab
    >>> distances, indices = knnlab.nearest([[0, 0], [3, 4], [1, 0]], [[0, 0]], k=2)
    >>> distances.tolist()
    [[0.0, 1.0]]
    >>> indices.tolist()
    [[0, 2]]
    """
    rows, query_rows = _convert_rows(train, queries, threads)
    metric = resolve_alias("model.metric", metric)
    _check_options(k, metric, threads, len(rows))
    numpy_seconds = estimate_numpy_seconds(len(rows), len(query_rows), rows.shape[1], metric)
    backend = choose_backend(int(threads or count_cores()), numpy_seconds)
    neighbours = find_neighbours(rows, query_rows, int(k), metric, backend)
    return neighbours.distances, neighbours.indices.astype(np.intp)


def _convert_rows(train: Any, queries: Any, threads: int | None) -> tuple[Matrix, Matrix]:
    """Return both as float64 arrays with the same columns, or both as `SparseRows`."""
    if hasattr(train, "columns") or hasattr(queries, "columns"):
        from knnlab.io.frames import convert_frame  # It imports pandas, which is slow to load.

        train = convert_frame(train)
        queries = _match_columns(train, convert_frame(queries))
    rows = _convert_matrix(train, "train")
    query_rows = _convert_matrix(queries, "queries")
    if rows.shape[1] != query_rows.shape[1]:
        raise KnnlabError(
            f"train has {rows.shape[1]} features and queries has {query_rows.shape[1]} (shapes "
            f"{rows.shape} and {query_rows.shape}). They must have the same columns."
        )
    if is_sparse(rows) or is_sparse(query_rows):
        from knnlab.arrays.sparse import to_sparse_rows

        with ThreadPoolExecutor(1 if threads == 1 else 2) as pool:
            rows, query_rows = pool.map(to_sparse_rows, (rows, query_rows))
    return rows, query_rows


def _convert_matrix(values: Any, name: str) -> Matrix:
    """Return a sparse matrix as it is, and anything else as a 2-D float64 array."""
    try:
        matrix = values if is_sparse(values) else np.asarray(values)
        is_real = matrix.dtype.kind in _REAL_KINDS and not np.ma.is_masked(values)
        if is_real and not is_sparse(matrix):
            matrix = np.asarray(matrix, np.float64, order="C")
    except (TypeError, ValueError):
        is_real = False
    if not is_real:
        raise KnnlabError(f"{name} must be a matrix of real numbers, with none missing.")
    if matrix.ndim != 2 or matrix.shape[1] == 0:
        raise KnnlabError(
            f"{name} has shape {matrix.shape}, but must be 2-D: (rows, features). Use "
            ".reshape(1, -1) for one row, or .reshape(-1, 1) for one feature."
        )
    return matrix


def _match_columns(train: Any, queries: Any) -> Any:
    """Return the queries with their columns in `train`'s order, as far as their names show it."""
    train_names = _get_column_names(train)
    query_names = _get_column_names(queries)
    if not train_names or not query_names:
        from knnlab.io.frames import match_integer_columns

        return match_integer_columns(queries, [str(name) for name in getattr(train, "columns", ())])
    if train_names == query_names:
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


def _check_options(k: int, metric: str, threads: int | None, n_rows: int) -> None:
    if not _is_count(k) or k > n_rows:
        raise KnnlabError(
            f"k is {k!r}, but must be a whole number from 1 to the {n_rows} training rows."
        )
    if metric not in METRICS:
        raise KnnlabError(
            f"metric is {metric!r}; use one of {', '.join(METRICS)}."
            + suggest_spelling(str(metric), METRICS)
        )
    if threads is not None and not _is_count(threads):
        raise KnnlabError(f"threads is {threads!r}, but must be None or a whole number from 1.")
