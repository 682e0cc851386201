"""`knnlab.nearest`: the exact search as a function for users, which checks its arguments."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from knnlab.arrays.series import is_collection_of_series, stack_series
from knnlab.arrays.types import Floats, Ints, Matrix, is_sparse
from knnlab.backend.choice import choose_backend
from knnlab.backend.threads import count_cores
from knnlab.errors import KnnlabError
from knnlab.features.distance_matrix import check_square, encode_distances, zero_diagonal
from knnlab.features.series import complete_series
from knnlab.io.bit_strings import are_bit_strings, get_lengths
from knnlab.methods.aliases import resolve_alias
from knnlab.methods.metrics import LOWEST_P, METRICS, DistanceFunction, MetricSpec, get_metric
from knnlab.preprocess.series import require_width
from knnlab.preprocess.whitening import fit_whitening, whiten
from knnlab.search.finite import find_largest_magnitude
from knnlab.search.index import estimate_numpy_seconds, find_neighbours
from knnlab.text.phrases import format_count, shorten, suggest_spelling

_REAL_KINDS = "biufO"  # Booleans, integers, floats, and objects that may prove to be numbers.


def nearest(
    train: ArrayLike,
    queries: ArrayLike,
    k: int,
    metric: str | DistanceFunction = "euclidean",
    threads: int | None = None,
    *,
    p: float | None = None,
    window: float | None = None,
) -> tuple[Floats, Ints]:
    """Find the k nearest training rows of each query, exactly as float64 differences give them.

    Distances within a relative 1e-9 are a tie, and the rows of a tie are ordered by index.

    Parameters
    ----------
    train : array-like, data frame or sparse matrix of shape (n_rows, n_features)
        The rows to search. They must be finite real numbers. Time series are an array
        (series, channels, time), or for "dtw" also a list of any lengths or rows padded with NaN.
        "hamming" and "jaccard" also take strings of 0 and 1.
    queries : array-like, data frame or sparse matrix of shape (n_queries, n_features)
        The rows whose neighbours to find. The columns of two data frames are matched by name.
    k : int
        The number of neighbours, from 1 to n_rows.
    metric : str or callable, default="euclidean"
        The distance: "euclidean", "manhattan", "chebyshev", "cosine", "minkowski", "mahalanobis",
        "correlation", "spearman", "hamming", "jaccard", "dtw", "precomputed", or a function of two
        rows. MATLAB's and scikit-learn's names, such as "cityblock" and "l2", are accepted too.
        Under the cosine, a row of zeros is 1 from every row. With "precomputed", `train` and
        `queries` hold each row's distances to the training rows.
    threads : int, default=None
        The number of threads, or None for all cores. It cannot change the result.
    p : float, default=2
        The exponent of "minkowski".
    window : float, default=1
        How far "dtw" may warp, as a share of the length, where 1 is no limit.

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
    spec = _make_metric_spec(resolve_alias("model.metric", metric), p, window)
    if spec.name == "dtw" or is_collection_of_series(train):
        rows, query_rows, spec = _convert_series(train, queries, spec)
    else:
        is_comparing_values = get_metric(spec).compares == "values"
        rows, query_rows = _convert_rows(train, queries, threads, is_comparing_values)
    _check_counts(k, threads, len(rows))
    rows, query_rows = _prepare_for_metric(rows, query_rows, spec)
    numpy_seconds = estimate_numpy_seconds(len(rows), len(query_rows), rows.shape[1], spec)
    backend = choose_backend(int(threads or count_cores()), numpy_seconds)
    neighbours = find_neighbours(rows, query_rows, int(k), spec, backend)
    return neighbours.distances, neighbours.indices.astype(np.intp)


def _make_metric_spec(metric: Any, p: Any, window: Any) -> MetricSpec:
    """Check the metric and its parameters."""
    if not (callable(metric) or (isinstance(metric, str) and metric in METRICS)):
        raise KnnlabError(
            f"metric is {metric!r}; use one of {', '.join(METRICS)}."
            + suggest_spelling(str(metric), METRICS)
        )
    for name, value, owner in (("p", p, "minkowski"), ("window", window, "dtw")):
        if value is not None and metric != owner:
            raise KnnlabError(f'{name} is a parameter of metric="{owner}". Set that, or remove it.')
    p = 2 if p is None else p
    window = 1 if window is None else window
    if not (isinstance(p, Real) and float(p) >= LOWEST_P):
        raise KnnlabError(f"p is {p!r}, but must be a number from {LOWEST_P}.")
    if not (isinstance(window, Real) and 0 <= float(window) <= 1):
        raise KnnlabError(f"window is {window!r}, but must be a share of the length, from 0 to 1.")
    return MetricSpec(metric, float(p), (float(window),))


def _convert_series(
    train: Any, queries: Any, spec: MetricSpec
) -> tuple[Matrix, Matrix, MetricSpec]:
    """Return both as rows of series without gaps, and the metric with their number of channels."""
    if hasattr(train, "columns") or hasattr(queries, "columns"):
        from knnlab.io.frames import convert_frame  # It imports pandas, which is slow to load.

        train = convert_frame(train)
        queries = convert_frame(queries)
        # Matching by name would cut longer series short, and refuse shorter ones.
        name_pairs = list(zip(_get_column_names(train), _get_column_names(queries), strict=False))
        if not name_pairs or any(name != query_name for name, query_name in name_pairs):
            queries = _match_columns(train, queries)
    rows, n_channels = stack_series(train, "train")
    query_rows, n_query_channels = stack_series(queries, "queries")
    if n_channels != n_query_channels:
        raise KnnlabError(
            f"The series in train have {format_count(n_channels, 'channel')}, and those in queries "
            f"{n_query_channels:,}. Give both as (series, channels, time)."
        )
    rows, _ = complete_series(rows, n_channels, "train")
    query_rows, _ = complete_series(query_rows, n_channels, "queries")
    if not get_metric(spec).takes_any_length:
        rows = require_width(rows, rows.shape[1], n_channels)
        query_rows = require_width(query_rows, rows.shape[1], n_channels)
    return rows, query_rows, replace(spec, n_channels=n_channels)


def _prepare_for_metric(rows: Matrix, queries: Matrix, spec: MetricSpec) -> tuple[Matrix, Matrix]:
    """Return the rows and the queries as the metric's search takes them."""
    if spec.name == "precomputed":
        check_square(len(rows), rows.shape[1], "train")
        rows = encode_distances(rows, "train")
        zero_diagonal(rows, "train")
        return rows, encode_distances(queries, "queries")
    if spec.name == "mahalanobis":
        find_largest_magnitude(queries, "queries")  # This refuses NaN and infinite values.
        whitening = fit_whitening(rows)
        return whiten(rows, whitening), whiten(queries, whitening)
    if spec.name == "jaccard" and not is_sparse(rows):
        from knnlab.search.mismatches import is_binary  # It loads numba.

        if not is_binary(rows) and 2 * np.count_nonzero(rows) >= rows.size:
            raise KnnlabError(
                'The metric "jaccard" needs 0 and 1, or counts that are mostly 0, and train holds '
                "other numbers. Convert them, as by train > 0."
            )
    return rows, queries


def _convert_rows(
    train: Any, queries: Any, threads: int | None, keeps_bytes: bool
) -> tuple[Matrix, Matrix]:
    """Return both as arrays with the same columns, or both as `SparseRows`.

    The arrays are float64, unless they hold bytes or booleans and the metric `keeps_bytes`.
    """
    if hasattr(train, "columns") or hasattr(queries, "columns"):
        from knnlab.io.frames import convert_frame  # It imports pandas, which is slow to load.

        train = convert_frame(train)
        queries = _match_columns(train, convert_frame(queries))
    rows = _convert_matrix(train, "train", keeps_bytes)
    query_rows = _convert_matrix(queries, "queries", keeps_bytes)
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


def _convert_matrix(values: Any, name: str, keeps_bytes: bool) -> Matrix:
    """Return a sparse matrix as it is, and anything else as a 2-D array."""
    try:
        matrix = values if is_sparse(values) else np.asarray(values)
        if keeps_bytes and matrix.dtype.kind in "OU":
            matrix = _unpack_bit_strings(matrix)
        is_real = matrix.dtype.kind in _REAL_KINDS and not np.ma.is_masked(values)
        if is_real and not is_sparse(matrix):
            dtype = None if keeps_bytes and matrix.itemsize == 1 else np.float64
            matrix = np.asarray(matrix, dtype, order="C")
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


def _unpack_bit_strings(cells: Any) -> Any:
    """Return cells that are strings of 0 and 1 as a column for each bit, and others as they are."""
    strings = cells.ravel().tolist()
    is_text = all(isinstance(string, str) for string in strings)
    if not (is_text and are_bit_strings(strings, get_lengths(expects_bits=True))):
        return cells
    rows = ["".join(row) for row in cells.reshape(len(cells), -1)]
    return np.array([np.frombuffer(row.encode(), np.uint8) for row in rows]) == ord("1")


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


def _check_counts(k: int, threads: int | None, n_rows: int) -> None:
    if not _is_count(k) or k > n_rows:
        raise KnnlabError(
            f"k is {k!r}, but must be a whole number from 1 to the {n_rows} training rows."
        )
    if threads is not None and not _is_count(threads):
        raise KnnlabError(f"threads is {threads!r}, but must be None or a whole number from 1.")
