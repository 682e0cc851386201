"""Running a dense search: each filter in turn takes the queries that are still unresolved."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

import numpy as np

from knnlab.arrays.duplicates import factorize_rows
from knnlab.arrays.types import Floats, Ints
from knnlab.search.dense.choice import (
    SCANS,
    FilterName,
    FilterOverrides,
    choose_filters,
    repays_threads,
)
from knnlab.search.dense.distances import compute_listed_distances
from knnlab.search.dense.filter import Filter
from knnlab.search.dense.inputs import DividedRows, FilterInputs
from knnlab.search.dense.mostly_zero import MostlyZeroIndex, is_mostly_zero
from knnlab.search.dense.plain import PlainFilter
from knnlab.search.dense.product import ProductFilter
from knnlab.search.dense.rescaling import RowRescaler
from knnlab.search.interface import SearchRequest
from knnlab.search.neighbours import Neighbours, RowValues, TieTotals
from knnlab.search.norms import Norm
from knnlab.search.parallel import FEW_QUERIES, ParallelMap, open_thread_pool, split_into_blocks
from knnlab.search.ranking import rank_candidates

_QUERIES_PER_SPARSE_BLOCK = 4096


@dataclass(frozen=True)
class _ResolvedQueries:
    """The numbers of some queries, and their neighbours in the same order."""

    queries: Ints
    neighbours: Neighbours


@dataclass(frozen=True)
class _CachedFilter:
    """A filter from an earlier search, and the rescaled rows that it was built on."""

    name: FilterName
    rows: DividedRows
    filter: Filter | MostlyZeroIndex

    def can_serve(self, name: FilterName, inputs: FilterInputs) -> bool:
        """Return whether it can stand in for a new filter `name` for these inputs."""
        is_same = name == self.name and inputs.rows is self.rows and inputs.weights is None
        return is_same and inputs.largest <= self.filter.largest_allowed


class DenseSearcher:
    """Searches dense training `rows` (n_rows, n_features) under a norm.

    It keeps the rescaled rows and its first filter from one search to the next.
    """

    def __init__(
        self, rows: Floats, norm: Norm, row_values: RowValues | None, overrides: FilterOverrides
    ) -> None:
        self._rows = rows
        self._norm = norm
        self._row_values = row_values
        self._overrides = overrides
        self._rescaler: RowRescaler | None = None
        self._cached: _CachedFilter | None = None
        self._is_mostly_zero: bool | None = None
        self._n_earlier_queries = 0

    def search(self, request: SearchRequest) -> Neighbours:
        """Return the neighbours of the request's queries."""
        queries = request.queries
        weights = request.feature_weights
        with self._open_threads(request) as parallel_map:
            if self._rescaler is None:
                self._rescaler = RowRescaler(self._rows, self._norm, parallel_map)
            if not len(queries):
                return Neighbours.empty(request.depth)
            rescaled = self._rescaler.rescale(queries, parallel_map)
            inputs = FilterInputs(
                rescaled.rows,
                rescaled.queries,
                self._norm,
                request.depth,
                rescaled.largest,
                weights,
            )
            # Masses of equal rows defeat every filter. But then the queries repeat too, and each
            # distinct one is searched only once.
            keys = queries if weights is None else np.hstack([queries, weights])
            distinct, number_of_query = factorize_rows(keys)
            parts = self._run_filters(inputs, distinct, request, parallel_map)
            neighbours = _assemble(parts, len(queries), request.depth)
        if len(distinct) < len(queries):
            neighbours = neighbours.take(distinct[number_of_query])
            request.report_progress(len(queries) - len(distinct))
        distances = rescaled.restore_distances(neighbours.distances, neighbours.indices)
        return Neighbours(distances, neighbours.indices, neighbours.tie_totals)

    def _open_threads(self, request: SearchRequest) -> AbstractContextManager[ParallelMap]:
        n_rows, n_features = self._rows.shape
        n_queries = len(request.queries)
        # The first search also prepares the rows, which threads speed up even for a few queries.
        has_little_to_share = self._n_earlier_queries > 0 and n_queries <= FEW_QUERIES
        if has_little_to_share or not repays_threads(n_rows, n_queries, n_features):
            return nullcontext(map)
        return open_thread_pool(request.backend.threads, uses_blas=True)

    def _run_filters(
        self, inputs: FilterInputs, pending: Ints, request: SearchRequest, parallel_map: ParallelMap
    ) -> Iterator[_ResolvedQueries]:
        """Yield the neighbours of all the `pending` queries, in no particular order."""
        names = self._choose_filters(inputs, len(pending), request.backend.compiled)
        self._n_earlier_queries += len(pending)
        uses_numba = any(name in SCANS for name in names)
        is_resolved = np.zeros(len(inputs.queries), dtype=bool)
        for position, name in enumerate([*names, "plain"]):
            is_optional = 0 < position < len(names) and self._overrides.filters is None
            if is_optional and len(pending) <= FEW_QUERIES:
                continue  # Too few are left to repay another copy of the rows.
            cached = self._cached  # Read once, as a search on another thread may replace it.
            if cached and cached.can_serve(name, inputs):
                row_filter = cached.filter
            else:
                row_filter = self._build_filter(name, inputs, parallel_map)
            if position == 0 and name != "plain" and inputs.weights is None:
                self._cached = _CachedFilter(name, inputs.rows, row_filter)

            if isinstance(row_filter, MostlyZeroIndex):
                parts = _search_as_sparse(row_filter, inputs, pending, parallel_map)
            else:
                threads = request.backend.threads
                blocks = row_filter.split_queries(inputs, pending, parallel_map, threads)
                parts = self._search_blocks(row_filter, inputs, blocks, uses_numba, parallel_map)
            for part in parts:
                is_resolved[part.queries] = True
                request.report_progress(len(part.queries))
                yield part
            del row_filter, parts  # Free its copy of the rows before the next filter makes one.
            pending = pending[~is_resolved[pending]]
            if not len(pending):
                return

    def _choose_filters(
        self, inputs: FilterInputs, n_queries: int, compiled: bool
    ) -> tuple[FilterName, ...]:
        if self._overrides.filters is not None:
            return self._overrides.filters
        names = choose_filters(inputs, n_queries, self._n_earlier_queries, compiled)
        # The sparse search needs numba too, so it is only considered in place of a scan.
        if names and names[0] in SCANS and inputs.weights is None:
            if self._is_mostly_zero is None:
                self._is_mostly_zero = is_mostly_zero(inputs)
            if self._is_mostly_zero:
                return ("mostly_zero", *names)
        return names

    def _build_filter(
        self, name: FilterName, inputs: FilterInputs, parallel_map: ParallelMap
    ) -> Filter | MostlyZeroIndex:
        if name == "plain":
            return PlainFilter(inputs)
        if name == "product":
            return ProductFilter(inputs)
        if name == "mostly_zero":
            return MostlyZeroIndex(inputs, self._row_values, parallel_map)
        if name == "tree":
            from knnlab.search.dense.tree import TreeFilter  # It loads SciPy.

            return TreeFilter(inputs)
        from knnlab.search.scan import ScanFilter  # It loads numba.

        return ScanFilter(inputs, name, self._overrides, parallel_map)

    def _search_blocks(
        self,
        row_filter: Filter,
        inputs: FilterInputs,
        blocks: list[Ints],
        uses_numba: bool,
        parallel_map: ParallelMap,
    ) -> Iterable[_ResolvedQueries]:
        """Shortlist and rank each block, leaving out the queries that the filter gives up on."""

        def search_block(block: Ints) -> _ResolvedQueries:
            shortlist = row_filter.shortlist(inputs, block)
            queries = block[shortlist.is_resolved]
            if not len(queries):
                return _ResolvedQueries(queries, Neighbours.empty(inputs.depth))
            rows = shortlist.rows[shortlist.is_resolved]
            distances = compute_listed_distances(inputs, queries, rows, uses_numba)
            neighbours = rank_candidates(distances, rows, inputs.depth, self._row_values)
            return _ResolvedQueries(queries, neighbours)

        return parallel_map(search_block, blocks)


def _search_as_sparse(
    index: MostlyZeroIndex, inputs: FilterInputs, pending: Ints, parallel_map: ParallelMap
) -> Iterable[_ResolvedQueries]:
    """Search one large block after another. The index shares each among the threads itself."""
    for block in split_into_blocks(pending, _QUERIES_PER_SPARSE_BLOCK):
        neighbours = index.search_block(inputs, block, parallel_map)
        if neighbours is not None:
            yield _ResolvedQueries(block, neighbours)


def _assemble(parts: Iterable[_ResolvedQueries], n_queries: int, depth: int) -> Neighbours:
    """Put each part's neighbours in its queries' places. Any other places stay unfilled."""
    distances = np.empty((n_queries, depth))
    indices = np.empty((n_queries, depth), dtype=np.int32)
    entries = []
    for part in parts:
        distances[part.queries] = part.neighbours.distances
        indices[part.queries] = part.neighbours.indices
        totals = part.neighbours.tie_totals
        if len(totals):
            entries.append((part.queries[totals.query], totals.column, totals.total))
    if not entries:
        return Neighbours(distances, indices, TieTotals.empty())
    query, column, total = map(np.concatenate, zip(*entries, strict=True))
    return Neighbours(distances, indices, TieTotals.sum_entries(query, column, total))
