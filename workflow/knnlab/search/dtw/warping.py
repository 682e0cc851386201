"""Warping one query against a *pack* of rows at once, with one row in each vector lane.

Cell (i, j) of the cost matrix is the least cost of a path that ends by matching the query's point
i with the row's point j. The matrix is filled in *strips* of a few columns, so that all it needs
stays in the fastest cache. A cell is *live* if it can still lead to a cost within the limit, in
some lane. A strip is only filled where the live cells at the end of the previous one lead, and the
pack is abandoned when there are none. No live cell's value depends on any of that.
"""

from typing import Any, NamedTuple

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.backend.numba_kernels import compile_kernel, digest_sources
from knnlab.search import lanes
from knnlab.search.dtw import band
from knnlab.search.dtw.band import find_band
from knnlab.search.lanes import N_LANES, broadcast, is_any_within, load, maximum, minimum, store

_STRIP_COLUMNS = 16
_ROUNDING_MARGIN = 1 + 1e-9  # Sums in another order differ by far less than this.
_DEAD = -1.0  # A lane with this limit has no live cell.


class Workspace(NamedTuple):
    """The arrays that `warp_pack` works in. The first five have an element for each lane."""

    pack: Ints  # The rows to warp.
    lengths: Ints  # Their numbers of points.
    end_columns: Ints  # The first column of each row's end.
    end_bounds: Floats  # A lower bound on the cost of the columns from there on.
    costs: Floats  # The result.
    points: Floats  # The rows' values in the strip's columns.
    above: Floats  # The strip's cells at the previous i.
    edge: Floats  # The cells in the previous strip's last column. That of i is at i + 1.
    penalties: Floats  # For each j - i, inf in the lanes whose band leaves it out, and else 0.
    limits: Floats  # One vector: the highest value that a live cell of the strip can have.
    bounds: Floats  # One vector: the lower bound on the cost of the columns still to come.


def make_workspace(longest: int, n_channels: int) -> Workspace:
    """Return the arrays for warping series of up to `longest` points."""

    def allocate(n_vectors: int) -> Floats:
        # A vector that straddles two cache lines takes twice as long to store.
        memory = np.zeros((n_vectors + 1) * N_LANES)
        start = -memory.ctypes.data % 64 // memory.itemsize
        return memory[start : start + n_vectors * N_LANES].reshape(n_vectors, N_LANES)

    pack, lengths, end_columns = np.zeros((3, N_LANES), dtype=np.int64)
    end_bounds, costs = np.zeros((2, N_LANES))
    sizes = (_STRIP_COLUMNS * n_channels, _STRIP_COLUMNS, longest + 1, 2 * longest + 1, 1, 1)
    return Workspace(pack, lengths, end_columns, end_bounds, costs, *map(allocate, sizes))


def _mark_bands(
    window: float, query_length: int, row_lengths: Ints, penalties: Floats
) -> tuple[int, int, bool]:
    """Return the reach of the lanes' bands before and after i, and whether some lane has less.

    If so, `penalties` is filled in, from j - i = -(query_length - 1).
    """
    longest = row_lengths.max()
    before = 0
    after = 0
    for length in row_lengths:
        lane_before, lane_after = find_band(window, query_length, length)
        before = max(before, min(lane_before, query_length - 1))
        after = max(after, min(lane_after, longest - 1))
    if window >= 1 or row_lengths.min() == longest:
        return before, after, False
    for lane, length in enumerate(row_lengths):
        lane_before, lane_after = find_band(window, query_length, length)
        for offset in range(-before, after + 1):
            is_inside = -lane_before <= offset <= lane_after
            penalties[offset + query_length - 1, lane] = 0 if is_inside else np.inf
    return before, after, True


def _load_strip(
    rows: Floats, pack: Ints, start: int, stop: int, envelope: Floats, workspace: Workspace
) -> None:
    """Copy the values from `start` to `stop` into lanes, and take their share off the bounds."""
    points = workspace.points
    for lane, row in enumerate(pack):
        values = rows[row, start:stop]
        for position in range(len(values)):
            points[position, lane] = values[position]
    bounds = load(workspace.bounds, 0)
    for position in range(stop - start):
        value = load(points, position)
        low = broadcast(envelope[0, start + position])
        high = broadcast(envelope[1, start + position])
        excess = value - minimum(maximum(value, low), high)
        bounds = bounds - excess * excess
    store(workspace.bounds, 0, maximum(bounds, broadcast(0.0)))


def _compute_match_cost(query: Floats, i: int, points: Floats, column: int, n_channels: int) -> Any:
    """Return the lanes' squared differences between the query's point i and a strip's column."""
    difference = load(points, column * n_channels) - broadcast(query[np.uint64(i * n_channels)])
    cost = difference * difference
    for channel in range(1, n_channels):
        value = broadcast(query[np.uint64(i * n_channels + channel)])
        difference = load(points, column * n_channels + channel) - value
        cost = cost + difference * difference
    return cost


def _has_live_cell(cells: Floats, start: int, stop: int, limits: Any) -> Any:
    lowest = load(cells, start)
    for column in range(start + 1, stop):
        lowest = minimum(lowest, load(cells, column))
    return is_any_within(lowest, limits)


def _fill_strip(
    query: Floats,
    n_channels: int,
    columns: tuple[int, int],
    bands: tuple[int, int, bool],
    live: tuple[int, int],
    workspace: Workspace,
) -> tuple[int, int, bool]:
    """Fill the strip of those `columns`, given the first and last i that are `live` at its edge.

    Return the first and last live i in its own last column, and whether it reached the query's end.
    """
    points, above, edge = workspace.points, workspace.above, workspace.edge
    first_column, end_column = columns
    before, after, has_penalties = bands
    first_live, last_live = live
    query_length = len(query) // n_channels
    n_columns = end_column - first_column
    infinite = broadcast(np.inf)
    limits = load(workspace.limits, 0)
    for column in range(n_columns):
        store(above, column, infinite)

    first_i = max(first_live, first_column - after, 0)
    end_i = min(query_length, end_column + before)
    previous_edge = load(edge, first_i) if first_live < first_i <= last_live + 1 else infinite
    new_first_live = query_length
    new_last_live = -1
    for i in range(first_i, end_i):
        start = max(0, i - before - first_column)
        stop = min(n_columns, i + after + 1 - first_column)
        diagonal = previous_edge
        previous_edge = load(edge, i + 1) if i <= last_live else infinite
        left = previous_edge
        if start > 0:
            diagonal = load(above, start - 1)
            left = infinite
        if n_channels == 1 and not has_penalties:  # The usual case gets a loop without branches.
            value = broadcast(query[np.uint64(i)])
            for column in range(start, stop):
                difference = load(points, column) - value
                up = load(above, column)
                left = minimum(minimum(up, diagonal), left) + difference * difference
                store(above, column, left)
                diagonal = up
        else:
            for column in range(start, stop):
                cost = _compute_match_cost(query, i, points, column, n_channels)
                if has_penalties:
                    offset = first_column + column - i
                    cost = cost + load(workspace.penalties, offset + query_length - 1)
                up = load(above, column)
                left = minimum(minimum(up, diagonal), left) + cost
                store(above, column, left)
                diagonal = up
        if stop < n_columns:
            left = infinite
        store(edge, i + 1, left)
        if is_any_within(left, limits):
            new_first_live = min(new_first_live, i)
            new_last_live = i
        elif i > last_live and not _has_live_cell(above, start, stop, limits):
            return new_first_live, new_last_live, False
    return new_first_live, new_last_live, end_i == query_length


def _warp_pack(
    query: Floats,
    rows: Floats,
    n_channels: int,
    size: int,
    window: float,
    envelope: Floats,
    limit: float,
    workspace: Workspace,
) -> None:
    """Find the cost of each row in the workspace's first `size` lanes, or inf if over `limit`.

    `workspace.bounds` must hold those rows' lower bounds under the query's `envelope`.
    """
    pack = workspace.pack[:size]
    row_lengths = workspace.lengths[:size]
    costs = workspace.costs
    bands = _mark_bands(window, len(query) // n_channels, row_lengths, workspace.penalties)
    longest = row_lengths.max()
    costs.fill(np.inf)
    store(workspace.limits, 0, broadcast(_DEAD))
    store(workspace.edge, 0, broadcast(0.0))  # Every path starts from the cell (-1, -1).
    live = (-1, -1)
    for first_column in range(0, longest, _STRIP_COLUMNS):
        end_column = min(first_column + _STRIP_COLUMNS, longest)
        start = first_column * n_channels
        _load_strip(rows, pack, start, end_column * n_channels, envelope, workspace)
        for lane, length in enumerate(row_lengths):
            bound = workspace.bounds[0, lane]
            if end_column <= workspace.end_columns[lane]:
                bound = max(bound, workspace.end_bounds[lane])
            lane_limit = limit * _ROUNDING_MARGIN - bound
            workspace.limits[0, lane] = lane_limit if length > first_column else _DEAD
        first_live, last_live, has_ended = _fill_strip(
            query, n_channels, (first_column, end_column), bands, live, workspace
        )
        if has_ended:
            for lane, length in enumerate(row_lengths):
                if first_column < length <= end_column:
                    cost = workspace.above[length - 1 - first_column, lane]
                    costs[lane] = cost if cost <= limit else np.inf
        if last_live < 0:
            return
        live = (first_live, last_live)


warp_pack = compile_kernel(
    _warp_pack,
    variant=digest_sources(band, lanes),
    helpers=(_mark_bands, _load_strip, _compute_match_cost, _has_live_cell, _fill_strip),
    allocates=False,
)
