"""Shortlisting each query's possible neighbours, by comparing all pairs in low precision.

The *depth* is the number of neighbours wanted. The compiled kernel compares a *group* of rows with
a *panel* of queries in vector registers, and a *tile* is as many groups as fit in the cache. Each
pair is compared first in a cheap *coarse* form, if there is one, and then in the *fine* form. One
coarse form is the *sketch*, which holds a row's leading principal components.

`packing` defines a quantity D that orders rows as the distance does, and gives each row an offset
and an error. For a query q and a row t the kernel computes the value

    v = f(q, t) + offset(t) - error(t),

so that

    v + offset(q) - error(q)  <=  D  <=  v + 2 error(t) + offset(q) + error(q).

Let b be the depth-th smallest of the rows' v + 2 error(t). Then the last neighbour's D is at most
b + offset(q) + error(q).

A row must be kept while its lower bound is within a factor s of that, where s allows for ties and
for weights. Solving for v gives the query's limit:

    v  <=  s b + (s - 1) offset(q) + (s + 1) error(q).

A row that must be kept thus has D <= limit + offset(q). Its coarse form has no larger a D, so its
coarse value is at most limit + offset(q) - coarse offset(q) + coarse error(q).
"""

import math
from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Floats, Ints, Numbers
from knnlab.search.dense.choice import FilterOverrides, ScanPrecision
from knnlab.search.dense.filter import Shortlist
from knnlab.search.dense.inputs import DividedRows, FilterInputs
from knnlab.search.dense.ordering import argsort_z_order
from knnlab.search.parallel import ParallelMap, map_row_chunks, split_into_blocks
from knnlab.search.scan.comparison import LARGEST_DIFFERENCE, PRODUCT, SUM_OF_MAXIMA, ScanOperands
from knnlab.search.scan.encoder import EncodedRows, RowEncoder
from knnlab.search.scan.kernel import Int16Rows, ScanBounds, ScanState, TileSchedule, scan_rows
from knnlab.search.scan.packing import PackedRows
from knnlab.search.scan.processor import PANEL_BYTES, ROWS_PER_GROUP

# How the kernel accumulates f(q, t) over the features, for each p of a p-norm.
_REDUCTION_OF_NORM = {2: PRODUCT, 1: SUM_OF_MAXIMA, np.inf: LARGEST_DIFFERENCE}
_TILE_BYTES = 2**17  # A tile should stay in the processor's cache.
_FEWEST_GROUPS_PER_TILE = 4
# After each tile, the kernel guesses a query's final limit from the rows seen so far. If a guess is
# too low, the query goes to the next filter. This is minus the log of that chance, about 1e-5.
_GUESS_LOG_ODDS = 11.5

# A query's shortlist has room for twice the depth, plus this many rows. The float64 scan has the
# most room, because no other scan follows it.
_SPARE_CANDIDATES = {"int16": 96, "float32": 96, "float64": 1024}
_BOUNDS_PER_VECTOR = 8

# There must be enough blocks to keep all threads busy, and each short enough to interrupt.
_BLOCKS_PER_THREAD = 8
_MOST_QUERIES_PER_BLOCK = 512
_MOST_CANDIDATES_PER_BLOCK = 2**18
_MOST_PRODUCTS_PER_BLOCK = 2**34
_FEWEST_PANELS_PER_BLOCK = 2

_NO_INT16_ROWS = Int16Rows(np.empty((0, 0), np.int16), np.empty((0, 0), np.int16))


@dataclass(frozen=True)
class _RowOperands:
    """The training rows' share of `ScanOperands`, which all blocks of queries use."""

    lanes: Numbers
    units: Numbers
    biases: Numbers
    first_totals: Numbers

    @classmethod
    def from_packed(cls, rows: PackedRows) -> "_RowOperands":
        """Return the operands of packed training rows."""
        return cls(rows.lanes, rows.units, rows.compute_biases(), rows.compute_first_totals())

    def pair_with(
        self, queries: PackedRows, n_queries: int, values: Numbers, masks: Ints
    ) -> ScanOperands:
        """Return the operands for comparing these rows with packed queries."""
        panels, query_units = queries.arrange_panels()
        limits = np.full_like(query_units, -np.inf)  # No row is near to the padding queries.
        limits[:n_queries] = np.finfo(limits.dtype).max  # The padding rows, at inf, are over this.
        return ScanOperands(
            rows=self.lanes,
            row_units=self.units,
            row_biases=self.biases,
            row_first_totals=self.first_totals,
            panels=panels,
            query_units=query_units,
            limits=limits,
            values=values,
            masks=masks,
        )


class ScanFilter:
    """Shortlists rows with the compiled scan.

    It gives up on a query if more rows are within its error than the list has room for.
    """

    def __init__(
        self,
        inputs: FilterInputs,
        precision: ScanPrecision,
        overrides: FilterOverrides,
        parallel_map: ParallelMap = map,
    ) -> None:
        self._precision = precision
        self._encoder = RowEncoder(inputs, precision, overrides.use_sketch)
        self.largest_allowed = self._encoder.largest_allowed
        self._float_type = self._encoder.fine_format.float_type
        self._n_lanes = PANEL_BYTES // np.dtype(self._float_type).itemsize

        encoded = self._encoder.allocate(inputs.n_rows, ROWS_PER_GROUP)
        groups_that_fit = _TILE_BYTES // encoded.fine.lanes[0].nbytes // ROWS_PER_GROUP
        n_groups = overrides.groups_per_tile or max(_FEWEST_GROUPS_PER_TILE, groups_that_fit)
        self._rows_per_tile = n_groups * ROWS_PER_GROUP
        self._tile_starts = np.arange(0, inputs.n_rows, self._rows_per_tile)

        if self._encoder.has_sketch:
            # A group is skipped only if all its pairs are far, so similar rows must sit together.
            points = self._project(inputs.rows, parallel_map)
            self._row_order = argsort_z_order(points)
            tile_sums = np.add.reduceat(points[self._row_order], self._tile_starts)
            tile_sizes = np.diff(self._tile_starts, append=inputs.n_rows)
            self._tile_centres = tile_sums / tile_sizes[:, None]
        else:
            # In random order a query's limit tightens early, however the file was sorted.
            self._row_order = np.random.default_rng(0).permutation(inputs.n_rows)

        def encode_chunk(chunk: slice) -> None:
            self._encoder.encode(inputs.rows, self._row_order[chunk], encoded, chunk.start)

        map_row_chunks(parallel_map, encode_chunk, inputs.n_rows, inputs.n_features)
        self._fine = _RowOperands.from_packed(encoded.fine)
        self._coarse = _RowOperands.from_packed(encoded.coarse)
        self._row_errors = encoded.fine.compute_errors()

    def split_queries(
        self, inputs: FilterInputs, pending: Ints, parallel_map: ParallelMap, threads: int
    ) -> list[Ints]:
        """Cut the queries into blocks of whole panels. With a sketch, similar ones go together."""
        if self._encoder.has_sketch:
            points = self._project(DividedRows(inputs.queries), parallel_map)
            pending = pending[argsort_z_order(points[pending])]
        size = min(
            _MOST_QUERIES_PER_BLOCK,
            _MOST_CANDIDATES_PER_BLOCK // self._compute_shortlist_capacity(inputs.depth),
            _MOST_PRODUCTS_PER_BLOCK // self._fine.lanes.size,
            math.ceil(len(pending) / (_BLOCKS_PER_THREAD * threads)),
        )
        n_panels = max(_FEWEST_PANELS_PER_BLOCK, size // self._n_lanes)
        return split_into_blocks(pending, n_panels * self._n_lanes)

    def shortlist(self, inputs: FilterInputs, block: Ints) -> Shortlist:
        """Return the rows that may be neighbours of the queries in `block`."""
        queries = self._encoder.allocate(len(block), self._n_lanes)
        self._encoder.encode(DividedRows(inputs.queries), block, queries, start=0)
        values = np.empty((ROWS_PER_GROUP, self._n_lanes), self._float_type)
        masks = np.empty(ROWS_PER_GROUP, np.int64)
        int16 = _NO_INT16_ROWS
        if self._precision == "int16":
            int16 = Int16Rows(self._fine.lanes.view(np.int16), queries.fine.values)

        state = self._make_initial_state(len(block), inputs.depth)
        scan_rows(
            _REDUCTION_OF_NORM[inputs.norm.p],
            self._fine.pair_with(queries.fine, len(block), values, masks),
            self._coarse.pair_with(queries.coarse, len(block), values, masks),
            int16,
            self._compute_bounds(inputs, block, queries),
            self._schedule_tiles(inputs, block),
            state,
        )
        counts = np.where(state.is_resolved, state.counts, 0)
        width = counts.max()
        is_listed = np.arange(width) < counts[:, None]
        rows = np.where(is_listed, self._row_order[state.rows[:, :width]], -1)
        return Shortlist(rows, state.is_resolved)

    def _project(self, rows: DividedRows, parallel_map: ParallelMap) -> Floats:
        def project_chunk(chunk: slice) -> Floats:
            return self._encoder.project(rows[chunk])

        return np.concatenate(map_row_chunks(parallel_map, project_chunk, *rows.values.shape))

    def _compute_shortlist_capacity(self, depth: int) -> int:
        return 2 * depth + _SPARE_CANDIDATES[self._precision]

    def _make_initial_state(self, n_queries: int, depth: int) -> ScanState:
        capacity = self._compute_shortlist_capacity(depth)
        width = math.ceil(depth / _BOUNDS_PER_VECTOR) * _BOUNDS_PER_VECTOR + 1
        upper_bounds = np.full((n_queries, width), -np.inf)
        upper_bounds[:, :depth] = np.inf
        return ScanState(
            upper_bounds=upper_bounds,
            rows=np.zeros((n_queries, capacity), dtype=np.int32),
            values=np.empty((n_queries, capacity)),
            counts=np.zeros(n_queries, dtype=np.int64),
            ceilings=np.full(n_queries, np.inf),
            is_resolved=np.zeros(n_queries, dtype=bool),
        )

    def _compute_bounds(
        self, inputs: FilterInputs, block: Ints, queries: EncodedRows
    ) -> ScanBounds:
        """Return the terms of the two limits that the module's docstring derives."""
        unpadded = slice(len(block))
        absolute_error = self._encoder.absolute_error
        offsets = queries.fine.compute_offsets()[unpadded]
        errors = queries.fine.compute_errors()[unpadded] + absolute_error
        coarse_offsets = queries.coarse.compute_offsets()[unpadded]
        coarse_errors = queries.coarse.compute_errors()[unpadded] + 2 * absolute_error
        stretch = inputs.compute_stretch(block)
        if inputs.norm.p == 2:
            stretch = stretch**2  # D is a squared distance.
        return ScanBounds(
            row_errors=self._row_errors,
            stretch=stretch,
            shift=offsets * (stretch - 1) + errors * (stretch + 1),
            coarse_shift=offsets - coarse_offsets + coarse_errors,
        )

    def _schedule_tiles(self, inputs: FilterInputs, block: Ints) -> TileSchedule:
        if not self._encoder.has_sketch:
            seen = np.minimum((self._tile_starts + self._rows_per_tile) / inputs.n_rows, 1)
            ranks = _bound_neighbours_seen(inputs.depth, seen)
            return TileSchedule(self._tile_starts, ranks, self._rows_per_tile)
        # The nearest tiles come first. That order is not random, so the kernel must not guess.
        first_of_each_panel = self._encoder.project(inputs.queries[block[:: self._n_lanes]])
        differences = self._tile_centres[:, None] - first_of_each_panel
        nearest_first = np.argsort(np.square(differences).sum(axis=2).min(axis=1))
        ranks = np.full(len(self._tile_starts), inputs.depth)
        return TileSchedule(self._tile_starts[nearest_first], ranks, self._rows_per_tile)


def _bound_neighbours_seen(depth: int, share_seen: Floats) -> Ints:
    """Return a likely upper bound on how many of the `depth` neighbours are in a share of the rows.

    In a random order their number is about binomial, and this is Bernstein's bound on it.
    """
    mean = depth * share_seen
    variance = mean * (1 - share_seen)
    bound = mean + np.sqrt(2 * _GUESS_LOG_ODDS * variance) + _GUESS_LOG_ODDS * 2 / 3
    return np.asarray(np.minimum(np.ceil(bound), depth), np.int64)
