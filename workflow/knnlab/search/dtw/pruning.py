"""Choosing which rows to warp against a query, and in which order.

The likeliest rows are warped first. They give a limit: the cost at the depth so far. Any other row
is warped only if its lower bound is within that limit. Of several windows the widest goes first,
since a row's cost under it is a lower bound under every narrower one.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.backend.numba_kernels import compile_kernel, digest_sources
from knnlab.search import heap as heap_module
from knnlab.search import lanes
from knnlab.search.dtw import band, bounds, warping
from knnlab.search.dtw.band import find_band
from knnlab.search.dtw.bounds import (
    bound_corner,
    bound_cost,
    make_envelope,
    sum_squared_differences,
)
from knnlab.search.dtw.warping import Workspace, warp_pack
from knnlab.search.heap import keep_smallest
from knnlab.search.lanes import N_LANES
from knnlab.search.ranking import TIE_REACH

# Narrower windows have higher limits. A row that is only known to be past a wider one's limit would
# be warped again, so it is followed until it is this many times past it.
_LOOKAHEAD = 1.5
# With a wide window most lower bounds are 0, and the cost without warping tells more. A row's
# priority adds this share of it to the bound.
_SHARE_OF_UNWARPED_COST = 0.1
# The rows are tried in rounds, each with this many times as many as all the earlier ones.
_GROWTH = 4
# Under a narrower window, a row is warped so quickly that bounding its corners does not pay.
_LEAST_WINDOW_FOR_CORNERS = 0.1

_compile = partial(
    compile_kernel, variant=digest_sources(band, bounds, heap_module, lanes, warping)
)


class PaddedSeries(NamedTuple):
    """Series in the layout of `arrays.series`, but padded with zeros."""

    rows: Floats
    lengths: Ints
    n_channels: int


class QueryState(NamedTuple):
    """What is known of the current query's costs. The first three arrays are (n_rows,)."""

    lower_bounds: Floats  # The best that are known, from this window or a wider one.
    envelope_bounds: Floats  # The lower bounds that this window's envelope gives, or 0.
    priorities: Floats  # Lower is sooner. It is inf once a row has had its turn.
    lowest_costs: Floats  # A heap (depth,).
    lowest_priorities: Floats  # Room for a heap of any size up to n_rows.
    tie_reach: float  # `TIE_REACH` for costs, which are squared distances.


def make_state(n_rows: int, depth: int) -> QueryState:
    """Return the arrays that `find_near_costs` reuses for one query after another."""
    sizes = (n_rows, n_rows, n_rows, depth, n_rows)
    lower, envelope, priorities, lowest_costs, lowest_priorities = map(np.zeros, sizes)
    return QueryState(lower, envelope, priorities, lowest_costs, lowest_priorities, TIE_REACH**2)


@_compile
def _select_next_rows(state: QueryState, count: int) -> float:
    """Return the highest priority among the next `count` rows, or inf if no more than that wait.

    Rows whose lower bounds are past the limit lose their turn.
    """
    heap = state.lowest_priorities[:count]
    heap.fill(np.inf)
    limit = state.lowest_costs[0] * state.tie_reach
    for row in range(len(state.priorities)):
        if state.lower_bounds[row] > limit:
            state.priorities[row] = np.inf
        elif state.priorities[row] < heap[0]:
            keep_smallest(heap, state.priorities[row])
    return float(heap[0])


@partial(_compile, allocates=False)
def _put_in_lane(
    query: Floats, series: PaddedSeries, row: int, window: float, lane: int, workspace: Workspace
) -> float:
    """Put a row in one lane of the next pack, and return the lower bound from its two corners."""
    rows, lengths, n_channels = series
    workspace.pack[lane] = row
    workspace.lengths[lane] = lengths[row]
    workspace.end_bounds[lane] = 0
    if window < _LEAST_WINDOW_FOR_CORNERS:
        return 0.0
    width = lengths[row] * n_channels
    start_bound, _ = bound_corner(rows, row, width, query, n_channels, False)
    end_bound, n_end_points = bound_corner(rows, row, width, query, n_channels, True)
    workspace.end_columns[lane] = lengths[row] - n_end_points
    workspace.end_bounds[lane] = end_bound
    return start_bound + end_bound


@_compile
def _warp_near_rows(
    query: Floats,
    series: PaddedSeries,
    window: float,
    envelope: Floats,
    lookahead: float,
    state: QueryState,
    workspace: Workspace,
    costs: Floats,
) -> None:
    """Set the `costs` of all the rows that may be within the depth under one window."""
    n_rows = len(series.rows)
    state.lowest_costs.fill(np.inf)
    count = math.ceil(len(state.lowest_costs) / N_LANES) * N_LANES
    size = 0
    last_priority = 0.0
    while last_priority < np.inf:
        last_priority = _select_next_rows(state, count) if count < n_rows else np.inf
        count *= _GROWTH
        for row in range(n_rows):
            limit = state.lowest_costs[0] * state.tie_reach
            priority = state.priorities[row]
            if priority <= last_priority and priority < np.inf:
                state.priorities[row] = np.inf
                if state.envelope_bounds[row] == 0 and state.lower_bounds[row] <= limit:
                    width = series.lengths[row] * series.n_channels
                    state.envelope_bounds[row] = bound_cost(series.rows, row, width, envelope)
                if max(state.lower_bounds[row], state.envelope_bounds[row]) <= limit:
                    corner_bound = _put_in_lane(query, series, row, window, size, workspace)
                    workspace.bounds[0, size] = state.envelope_bounds[row]
                    if corner_bound <= limit:
                        size += 1
            is_last = last_priority == np.inf and row == n_rows - 1
            if size == N_LANES or (size > 0 and is_last):
                limit *= lookahead
                warp_pack(
                    query, series.rows, series.n_channels, size, window, envelope, limit, workspace
                )
                for lane in range(size):
                    cost = workspace.costs[lane]
                    costs[workspace.pack[lane]] = cost
                    state.lower_bounds[workspace.pack[lane]] = min(cost, limit)
                    keep_smallest(state.lowest_costs, cost)
                size = 0


@_compile
def find_near_costs(
    queries: PaddedSeries,
    series: PaddedSeries,
    windows: Floats,
    widest_first: Ints,
    state: QueryState,
    workspace: Workspace,
    costs: Floats,
) -> None:
    """Fill in `costs` (n_queries, n_windows, n_rows) for the rows that may be within the depth."""
    rows, lengths, n_channels = series
    shortest = lengths.min()
    longest = lengths.max()
    for number, query_length in enumerate(queries.lengths):
        query = queries.rows[number, : query_length * n_channels]
        for turn, window_number in enumerate(widest_first):
            window = windows[window_number]
            before, _ = find_band(window, query_length, shortest)
            _, after = find_band(window, query_length, longest)
            reach = min(max(before, after), max(query_length, longest))
            envelope = make_envelope(query, n_channels, reach, longest * n_channels)
            for row in range(len(rows)):
                if turn == 0:
                    width = lengths[row] * n_channels
                    bound = bound_cost(rows, row, width, envelope)
                    state.lower_bounds[row] = state.envelope_bounds[row] = bound
                    unwarped_cost = sum_squared_differences(rows, row, width, query)
                    priority = bound + _SHARE_OF_UNWARPED_COST * unwarped_cost
                else:
                    state.envelope_bounds[row] = 0
                    priority = state.lower_bounds[row]
                state.priorities[row] = min(priority, 1e308)
            lookahead = _LOOKAHEAD if turn < len(windows) - 1 else 1.0
            of_window = costs[number, window_number]
            _warp_near_rows(query, series, window, envelope, lookahead, state, workspace, of_window)
