"""The neighbours of sparse rows: those of the same rows dense, under the same tie rules."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from knnlab.common import sparse
from knnlab.common.errors import KnnlabError
from knnlab.common.types import Floats, Ints
from knnlab.search.metrics import Metric
from knnlab.search.neighbours import Neighbours, join, no_neighbours
from knnlab.search.problem import Map
from knnlab.search.sparse_kernel import search_block
from knnlab.search.ties import TOLERANCE

_COMMON = 5  # A column that more than one row in so many has.
_STEPS_A_BLOCK = 2**21  # Pairs of rows, so that threads share evenly and Ctrl-C need not wait.


def _largest(rows: Any, name: str) -> float:
    if not np.isfinite(largest := float(np.abs(rows.data).max(initial=0))):
        raise KnnlabError(f"{name} holds NaN or an infinite value. Distances need finite numbers.")
    return largest


def _arrays(matrix: Any) -> tuple[Ints, Ints, Floats]:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), matrix.data


def _index(train: Any) -> tuple[Any, ...]:
    """Each column's rows and values. A common column is quicker whole, so it has a place too."""
    columns = train.tocsc()
    common = np.flatnonzero(_COMMON * np.diff(columns.indptr) > len(train))
    places = np.full(train.shape[1], -1, np.int32)
    places[common] = np.arange(len(common))
    return *_arrays(columns), places, columns[:, common].T.toarray()


def _sizes(rows: Any, metric: Metric) -> Floats:
    """Under the cosine, a row of zeros counts as one at right angles to all."""
    if metric.unit_rows or metric.norm > 2:
        return np.full(len(rows), float(metric.unit_rows))
    terms = np.abs(rows.data) ** metric.norm
    return np.bincount(sparse.row_numbers(rows), terms, len(rows)).astype(np.float64)


def search(
    train: Any,
    queries: Any,
    depth: int,
    metric: Metric,
    labels: Ints | None,
    run: Map,
    progress: Callable[[int], None] | None,
) -> Neighbours:
    """Both are `SparseRows`. A tie past the depth is only counted, however many rows it holds."""
    largest, exponent = max(_largest(train, "train"), _largest(queries, "queries")), 0
    if metric.unit_rows:
        train, queries = sparse.unit_rows(train), sparse.unit_rows(queries)
    elif largest and not 1e-100 < largest < 1e140:
        exponent = math.frexp(largest)[1] - 450
        train, queries = (
            sparse.with_values(own, np.ldexp(own.data, -exponent)) for own in (train, queries)
        )
    is_root = metric.norm == 2 and not metric.unit_rows  # The gap is then the distance's square.
    rule = (
        float(metric.norm),
        (1 + TOLERANCE) ** (1 + is_root),
        metric.floor**2 / 2 * metric.unit_rows,
    )
    given = (
        _arrays(train),
        _index(train),
        _arrays(queries),
        (_sizes(train, metric), _sizes(queries, metric)),
    )
    classes = np.empty(0, np.int64) if labels is None else labels.astype(np.int64)
    width, step = int(classes.max(initial=-1)) + 1, max(8, min(128, _STEPS_A_BLOCK // len(train)))

    def block(start: int) -> Neighbours:
        count = min(step, len(queries) - start)
        gaps, rows = np.empty((count, depth)), np.empty((count, depth), np.int32)
        beyond = np.zeros((count, width), np.int64)
        search_block(*given, rule, classes, (start, start + count), (gaps, rows, beyond))
        if metric.unit_rows:
            distances = gaps / 2
        else:
            distances = metric.distance((np.sqrt(gaps) if is_root else gaps)[..., None])
        overflow = np.column_stack([*np.nonzero(beyond), beyond[beyond > 0]])
        if progress:
            progress(count)
        with np.errstate(over="ignore"):
            return Neighbours(np.ldexp(distances, exponent), rows, overflow)

    return join(list(run(block, range(0, len(queries), step))) or [no_neighbours(depth)])
