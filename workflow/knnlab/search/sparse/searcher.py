"""The neighbours of sparse rows: those of the same rows dense, under the same tie rules."""

from dataclasses import replace
from typing import Any

import numpy as np

from knnlab.arrays.sparse import find_row_of_entries, normalize_rows, replace_values
from knnlab.arrays.types import Floats
from knnlab.constants import TOLERANCE
from knnlab.search.finite import find_largest_magnitude
from knnlab.search.interface import Progress, SearchRequest
from knnlab.search.neighbours import Neighbours, RowValues, TieTotals
from knnlab.search.norms import Norm, choose_exponent, undo_exponent
from knnlab.search.parallel import FEW_QUERIES, ParallelMap, open_thread_pool
from knnlab.search.sparse.kernel import (
    CompressedMatrix,
    GapRule,
    InvertedIndex,
    KernelOutput,
    search_queries,
)

_DENSE_COLUMN_RATIO = 3  # A column is also stored dense if more than one row in so many has it.
_PAIRS_PER_BLOCK = 2**21  # So that threads share evenly, and Ctrl-C need not wait.
_MOST_QUERIES_PER_BLOCK = 128


class SparseSearcher:
    """Searches `SparseRows` (n_rows, n_features) under a norm.

    A tie past the depth is summed as it is met, and takes no memory however long it is.
    """

    def __init__(self, rows: Any, norm: Norm, row_values: RowValues | None) -> None:
        self._largest = find_largest_magnitude(rows, "train")
        self._norm = norm
        self._rows = normalize_rows(rows) if norm.unit_rows else rows
        self._index = _build_inverted_index(self._rows, norm)
        self._rule = _make_gap_rule(norm)
        self._row_values = row_values or RowValues.one_hot(np.empty(0, np.int64))
        self._values_to_sum = _compress(
            self._row_values.starts, self._row_values.columns, self._row_values.values
        )

    def search(self, request: SearchRequest) -> Neighbours:
        """Return the neighbours of the request's queries, which are `SparseRows` too."""
        if request.feature_weights is not None:
            raise ValueError("The search of sparse rows takes no feature weights.")
        threads = request.backend.threads if len(request.queries) > FEW_QUERIES else 1
        with open_thread_pool(threads, uses_blas=False) as parallel_map:
            return self.search_with_map(
                request.queries, request.depth, parallel_map, request.progress
            )

    def search_with_map(
        self, queries: Any, depth: int, parallel_map: ParallelMap, progress: Progress | None = None
    ) -> Neighbours:
        """Return the `depth` nearest rows of each query, on threads that are already running."""
        largest = max(self._largest, find_largest_magnitude(queries, "queries"))
        if self._norm.unit_rows:
            return self._search_blocks(normalize_rows(queries), depth, parallel_map, progress)
        exponent = choose_exponent(largest)
        if not exponent:
            return self._search_blocks(queries, depth, parallel_map, progress)

        rows = replace_values(self._rows, np.ldexp(self._rows.data, -exponent))
        queries = replace_values(queries, np.ldexp(queries.data, -exponent))
        rescaled = SparseSearcher(rows, self._norm, self._row_values)
        neighbours = rescaled._search_blocks(queries, depth, parallel_map, progress)
        return replace(neighbours, distances=undo_exponent(neighbours.distances, exponent))

    def _search_blocks(
        self, queries: Any, depth: int, parallel_map: ParallelMap, progress: Progress | None
    ) -> Neighbours:
        """Search for queries that are on the same safe scale as the rows."""
        if not len(queries):
            return Neighbours.empty(depth)
        compressed = _compress(queries.indptr, queries.indices, queries.data)
        sizes = _compute_sizes(queries, self._norm)
        step = max(FEW_QUERIES, min(_MOST_QUERIES_PER_BLOCK, _PAIRS_PER_BLOCK // len(self._rows)))

        def search_block(start: int) -> Neighbours:
            n_queries = min(step, len(queries) - start)
            output = KernelOutput(
                gaps=np.empty((n_queries, depth)),
                indices=np.empty((n_queries, depth), np.int32),
                tie_totals=np.zeros((n_queries, self._row_values.n_columns)),
            )
            search_queries(
                self._index, compressed, sizes, start, self._rule, self._values_to_sum, output
            )
            if progress:
                progress(n_queries)
            query, column = np.nonzero(output.tie_totals)
            tie_totals = TieTotals(query, column, output.tie_totals[query, column])
            return Neighbours(_convert_gaps(output.gaps, self._norm), output.indices, tie_totals)

        blocks = parallel_map(search_block, range(0, len(queries), step))
        return Neighbours.concatenate(list(blocks))


def _compress(starts: Any, indices: Any, values: Any) -> CompressedMatrix:
    """Give the arrays fixed types, so that the kernel is compiled only once."""
    return CompressedMatrix(
        np.ascontiguousarray(starts, np.int64),
        np.ascontiguousarray(indices, np.int32),
        np.ascontiguousarray(values, np.float64),
    )


def _build_inverted_index(rows: Any, norm: Norm) -> InvertedIndex:
    columns = rows.tocsc()
    frequent = np.flatnonzero(_DENSE_COLUMN_RATIO * np.diff(columns.indptr) > len(rows))
    dense_position = np.full(rows.shape[1], -1, np.int32)
    dense_position[frequent] = np.arange(len(frequent))
    with np.errstate(over="ignore"):  # Rows that overflow are rescaled before any search.
        sizes = _compute_sizes(rows, norm)
    return InvertedIndex(
        rows=_compress(rows.indptr, rows.indices, rows.data),
        columns=_compress(columns.indptr, columns.indices, columns.data),
        dense_position=dense_position,
        dense_columns=columns[:, frequent].T.toarray(),
        sizes=sizes,
    )


def _compute_sizes(rows: Any, norm: Norm) -> Floats:
    """Return each row's gap from a row of zeros: the sum of its squares or of its magnitudes."""
    if norm.unit_rows:
        return np.ones(len(rows))  # A row of zeros too, which puts it at right angles to all.
    if norm.p == np.inf:
        return np.zeros(len(rows))  # The kernel has no use for them.
    terms = np.abs(rows.data) ** norm.p
    return np.bincount(find_row_of_entries(rows), terms, len(rows)).astype(np.float64)


def _make_gap_rule(norm: Norm) -> GapRule:
    if norm.unit_rows:
        return GapRule(float(norm.p), tie_factor=1 + TOLERANCE, zero_below=norm.resolution**2 / 2)
    tie_factor = (1 + TOLERANCE) ** 2 if norm.p == 2 else 1 + TOLERANCE
    return GapRule(float(norm.p), tie_factor, zero_below=0.0)


def _convert_gaps(gaps: Floats, norm: Norm) -> Floats:
    """Return the distances that the kernel's gaps stand for."""
    if norm.unit_rows:
        return gaps / 2
    return np.sqrt(gaps) if norm.p == 2 else gaps
