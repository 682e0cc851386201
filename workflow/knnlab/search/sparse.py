"""The neighbours of sparse rows: those of the same rows dense, under the same tie rules."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from knnlab.arrays import sparse
from knnlab.arrays.types import Floats, Ints
from knnlab.constants import TOLERANCE
from knnlab.errors import KnnlabError
from knnlab.search.neighbours import Neighbours, RowValues, TieTotals
from knnlab.search.norms import Metric
from knnlab.search.problem import Map
from knnlab.search.sparse_kernel import search_block

_COMMON = 3  # A column that more than one row in so many has.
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
    return np.bincount(sparse.find_row_of_entries(rows), terms, len(rows)).astype(np.float64)


class Inverted:
    """An index of `SparseRows`. A tie past the depth is only counted, however long it is."""

    def __init__(self, train: Any, metric: Metric, labels: RowValues | None, run: Map) -> None:
        self._largest, self._metric, self._labels = _largest(train, "train"), metric, labels
        self._train = sparse.normalize_rows(train) if metric.unit_rows else train
        given = labels or RowValues.one_hot(np.empty(0, np.int64))
        self._classes = (
            given.starts.astype(np.int64),
            given.columns.astype(np.int64),
            given.values.astype(np.float64),
        )
        self._width = given.n_columns
        self._arrays, self._index = _arrays(self._train), _index(self._train)
        with np.errstate(over="ignore"):  # Such rows are scaled before they are searched.
            self._sizes = _sizes(self._train, metric)

    def search(
        self, queries: Any, depth: int, run: Map, progress: Callable[[int], None] | None
    ) -> Neighbours:
        largest, metric = max(self._largest, _largest(queries, "queries")), self._metric
        if metric.unit_rows:
            queries = sparse.normalize_rows(queries)
        elif largest and not 1e-100 < largest < 1e140:
            exponent = math.frexp(largest)[1] - 450
            train, queries = (
                sparse.replace_values(own, np.ldexp(own.data, -exponent))
                for own in (self._train, queries)
            )
            found = Inverted(train, metric, self._labels, run).search(queries, depth, run, progress)
            with np.errstate(over="ignore"):
                return replace(found, distances=np.ldexp(found.distances, exponent))
        is_root = metric.norm == 2 and not metric.unit_rows  # A gap is then the distance's square.
        floor = metric.floor**2 / 2 * metric.unit_rows
        rule = float(metric.norm), (1 + TOLERANCE) ** (1 + is_root), floor
        given = self._arrays, self._index, _arrays(queries), (self._sizes, _sizes(queries, metric))
        step = max(8, min(128, _STEPS_A_BLOCK // len(self._train)))

        def block(start: int) -> Neighbours:
            count = min(step, len(queries) - start)
            gaps, rows = np.empty((count, depth)), np.empty((count, depth), np.int32)
            beyond = np.zeros((count, self._width))
            search_block(*given, rule, self._classes, (start, start + count), (gaps, rows, beyond))
            if metric.unit_rows:
                distances = gaps / 2
            else:
                distances = metric.distance((np.sqrt(gaps) if is_root else gaps)[..., None])
            if progress:
                progress(count)
            return Neighbours(distances, rows, TieTotals(*np.nonzero(beyond), beyond[beyond != 0]))

        return Neighbours.concatenate(
            list(run(block, range(0, len(queries), step))) or [Neighbours.empty(depth)]
        )
