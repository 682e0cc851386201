"""The compiled loop of the scan, which collects each query's candidate rows.

Comparing a row with a query gives a *value*. Up to a term of the query alone, the value is a lower
bound on their distance, and the value plus twice the row's error is an upper bound. Each query
keeps its smallest upper bounds, as many as the depth. The largest of those, times the query's
`stretch` plus its `shift`, is its *limit*: no row with a value over that can be a neighbour.

Early in a scan the limit is loose, so the kernel works with a *ceiling* that may be lower:

- It guesses the final limit from a smaller upper bound, of the rank that `TileSchedule` gives.
- If a query's list of candidates is crowded, it lowers the ceiling until there is room.

The invariant is that every row seen so far whose value is within the ceiling is in the list. So if
the final limit is within the ceiling, the list is complete. If not, the query is unresolved.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from knnlab.arrays.types import Bools, Floats, Ints, Numbers
from knnlab.backend.numba_kernels import compile_kernel, digest_sources
from knnlab.search.scan import comparison, processor, vectors
from knnlab.search.scan.comparison import (
    PRODUCT,
    SUM_OF_MAXIMA,
    ScanOperands,
    compare_by_largest_difference,
    compare_by_product,
    compare_by_sum_of_maxima,
    count_bits,
)
from knnlab.search.scan.processor import ROWS_PER_GROUP

_PAIR_OVERHEAD = 600  # Starting on a single pair costs as much as multiplying so many features.
_MOST_FILL = 0.75  # A full list of candidates is cut to this share of its room.


class ScanBounds(NamedTuple):
    """What turns values into limits. The first is (n_rows,), and the others are (n_queries,)."""

    row_errors: Floats
    stretch: Floats
    shift: Floats
    coarse_shift: Floats  # Added to a limit, it gives the limit for the coarse values.


class TileSchedule(NamedTuple):
    """The order of work. A *tile* is a run of rows that stays in the cache for all panels."""

    starts: Ints  # (n_tiles,): the first row of each tile
    ranks: Ints  # (n_tiles,): the rank of the upper bound to guess from. The last is the depth.
    rows_per_tile: int


class Int16Rows(NamedTuple):
    """The 16-bit rows and queries, for multiplying single pairs. Other scans leave them empty."""

    rows: Numbers
    queries: Numbers


class ScanState(NamedTuple):
    """What the scan knows of each query. The first axis of every array is the query."""

    upper_bounds: Floats  # The `depth` smallest in falling order, then at least one -inf.
    rows: Ints  # (n_queries, capacity): the candidates
    values: Floats  # (n_queries, capacity): their values
    counts: Ints  # The number of candidates.
    ceilings: Floats
    is_resolved: Bools


@compile_kernel
def _insert_upper_bound(upper_bounds: Floats, query: int, bound: float) -> None:
    """Insert `bound` into the query's falling `upper_bounds`, and drop the largest of them all.

    This has no branch and so vectorises, where a heap's branches would often be mispredicted.
    """
    for place in range(np.uint64(upper_bounds.shape[1] - 1)):
        current = upper_bounds[query, place]
        following = upper_bounds[query, place + np.uint64(1)]
        smaller = bound if bound < current else current
        upper_bounds[query, place] = following if following > smaller else smaller


@compile_kernel
def _keep_within(rows: Ints, values: Floats, query: int, count: int, limit: float) -> int:
    """Drop the query's candidates whose values are over `limit`, and return how many are left."""
    n_kept = 0
    for place in range(count):
        rows[query, n_kept] = rows[query, place]
        values[query, n_kept] = values[query, place]
        n_kept += values[query, place] <= limit
    return n_kept


@compile_kernel
def _make_room(rows: Ints, values: Floats, query: int, ceiling: float) -> tuple[int, float]:
    """Shorten a full list of candidates. Return its count, and the ceiling, which may be lower."""
    capacity = rows.shape[1]
    count = _keep_within(rows, values, query, capacity, ceiling)
    while count > _MOST_FILL * capacity:
        mean = 0.0
        for place in range(count):
            mean += values[query, place] / count
        # Go just under the mean, so that the list shrinks even if all its values are equal.
        ceiling = min(mean, ceiling)
        ceiling = ceiling - abs(ceiling) * 1e-12 - 1e-300
        count = _keep_within(rows, values, query, count, ceiling)
    return count, ceiling


@compile_kernel
def _multiply_pair(rows: Numbers, row: int, queries: Numbers, query: int) -> np.int32:
    total = np.int32(0)
    for feature in range(rows.shape[1]):
        total = np.int32(total + np.int32(rows[row, feature]) * queries[query, feature])
    return total


def _scan_rows(
    fold: int,
    fine: ScanOperands,
    coarse: ScanOperands,
    int16: Int16Rows,
    bounds: ScanBounds,
    schedule: TileSchedule,
    state: ScanState,
) -> None:
    """Collect each query's candidates in `state`.

    `fine` holds the rows and queries. `coarse` holds a cheaper form of them, or has a width of 0.
    The two share their outputs, `values` and `masks`, and their `limits` follow the ceilings. A
    group of rows whose coarse values are all over their limits is skipped.

    The loop is one function because numba counts references to the arrays that a helper is passed,
    which costs too much for each group of rows.
    """
    rows, row_units, row_biases, _, panels, query_units, limits, values, masks = fine
    row_errors, stretch, shift, coarse_shift = bounds
    upper_bounds, candidate_rows, candidate_values, counts, ceilings, is_resolved = state
    int16_rows, int16_queries = int16
    coarse_limits = coarse.limits
    has_coarse = coarse.rows.shape[1] > 0
    n_panels, _, n_lanes = panels.shape
    capacity = candidate_rows.shape[1]
    # So many single pairs cost about as much as comparing a whole group with a whole panel.
    most_single_pairs = n_lanes * int16_rows.shape[1] // (_PAIR_OVERHEAD + int16_rows.shape[1])

    for tile, tile_start in enumerate(schedule.starts):
        tile_stop = min(tile_start + schedule.rows_per_tile, len(rows))
        guessed_place = schedule.ranks[-1] - schedule.ranks[tile]
        for panel in range(n_panels):
            for first_row in range(tile_start, tile_stop, ROWS_PER_GROUP):
                by_single_pairs = False
                if has_coarse:
                    if not compare_by_product(first_row, panel, coarse):
                        continue
                    n_pairs = 0
                    for i in range(ROWS_PER_GROUP):
                        n_pairs += count_bits(masks[i])
                    by_single_pairs = n_pairs <= most_single_pairs
                if by_single_pairs:
                    has_hit = True
                elif fold == PRODUCT:
                    has_hit = compare_by_product(first_row, panel, fine)
                elif fold == SUM_OF_MAXIMA:
                    has_hit = compare_by_sum_of_maxima(first_row, panel, fine)
                else:
                    has_hit = compare_by_largest_difference(first_row, panel, fine)
                if not has_hit:
                    continue

                # Visit the set bits of `masks`. Testing each row in turn would mispredict often.
                rows_left = 0
                for i in range(ROWS_PER_GROUP):
                    rows_left |= (masks[i] != 0) << i
                while rows_left:
                    i = trailing_zeros(rows_left)
                    rows_left &= rows_left - 1
                    row = first_row + i
                    lanes_left = masks[i]
                    while lanes_left:
                        lane = trailing_zeros(lanes_left)
                        lanes_left &= lanes_left - 1
                        query = panel * n_lanes + lane
                        if by_single_pairs:
                            total = _multiply_pair(int16_rows, row, int16_queries, query)
                            product = total * query_units[query] * row_units[row]
                            values[i, lane] = product + row_biases[row]
                        if values[i, lane] > limits[query]:
                            continue

                        value = np.float64(values[i, lane])
                        _insert_upper_bound(upper_bounds, query, value + 2 * row_errors[row])
                        guess = upper_bounds[query, guessed_place] * stretch[query] + shift[query]
                        ceiling = min(guess, ceilings[query])
                        count = counts[query]
                        candidate_rows[query, count] = row
                        candidate_values[query, count] = value
                        count += 1
                        if count == capacity:
                            count, ceiling = _make_room(
                                candidate_rows, candidate_values, query, ceiling
                            )
                        counts[query] = count
                        ceilings[query] = ceiling
                        if ceiling < limits[query]:
                            # This may round to float32. Rounding is monotonic and the values are
                            # float32 too, so no value within the ceiling is lost.
                            limits[query] = ceiling
                            coarse_limits[query] = ceiling + coarse_shift[query]

    for query in range(len(counts)):
        limit = upper_bounds[query, 0] * stretch[query] + shift[query]
        is_resolved[query] = limit <= ceilings[query]
        counts[query] = _keep_within(candidate_rows, candidate_values, query, counts[query], limit)


# Machines with different vectors may share one install, and so one cache.
_INSTRUCTIONS = "vnni" if processor.HAS_VNNI else "plain"
_SOURCES = digest_sources(comparison, processor, vectors)
scan_rows = compile_kernel(
    _scan_rows,
    variant=f"_{processor.PANEL_BYTES}_{_INSTRUCTIONS}_{_SOURCES}",
)
