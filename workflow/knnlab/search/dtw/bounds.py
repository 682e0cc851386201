"""Lower bounds on the cost of warping.

The first is LB_Keogh, by Keogh and Ratanamahatana (2005). Each point of a row is matched with some
point of the query inside the band. So it costs at least its squared distance from the query's
*envelope*: the lowest and the highest value within reach.

A wide window makes that envelope loose. `bound_corner` holds under any window, since every path
starts at both first points and ends at both last ones.
"""

from functools import partial

import numpy as np

from knnlab.arrays.types import Floats
from knnlab.backend.numba_kernels import compile_kernel


@compile_kernel
def make_envelope(query: Floats, n_channels: int, reach: int, width: int) -> Floats:
    """Return the lowest and highest values within `reach` points of each point.

    They are the two rows of the result, whose first `width` columns are valid.
    """
    margin = reach * n_channels
    size = max(width, len(query)) + 2 * margin
    envelope = np.empty((2, size))
    longer = np.empty((2, size))
    envelope[0].fill(np.inf)
    envelope[1].fill(-np.inf)
    for position, value in enumerate(query):
        envelope[0, margin + position] = envelope[1, margin + position] = value
    # Each element stands for a run of points that starts at it. A pass at most doubles the runs.
    run = 1
    while run < 2 * reach + 1:
        n_added = min(run, 2 * reach + 1 - run)
        shift = n_added * n_channels
        size -= shift
        later_lows = envelope[0, shift:]
        later_highs = envelope[1, shift:]
        for position in range(size):
            longer[0, position] = min(envelope[0, position], later_lows[position])
            longer[1, position] = max(envelope[1, position], later_highs[position])
        envelope, longer = longer, envelope
        run += n_added
    return envelope


@partial(compile_kernel, any_order=True, allocates=False)
def bound_cost(rows: Floats, row: int, width: int, envelope: Floats) -> float:
    """Return the lower bound for one of the rows, which has `width` values."""
    total = 0.0
    for position in range(width):
        value = rows[row, position]
        excess = value - min(max(value, envelope[0, position]), envelope[1, position])
        total += excess * excess
    return total


@partial(compile_kernel, allocates=False)
def bound_corner(
    rows: Floats, row: int, width: int, query: Floats, n_channels: int, is_end: bool
) -> tuple[float, int]:
    """Return a lower bound on the cost near a path's start or end, and how many points it covers.

    For each k, the path matches the k-th point of one series with one of the other's first k. That
    costs at least the gap between the point and their range, until the two ranges meet. The bound
    covers no more than half of either series, so those of the start and the end may be added.
    """
    most_points = min(width, len(query)) // n_channels // 2
    step = -n_channels if is_end else n_channels
    total = 0.0
    n_points = 0
    for channel in range(n_channels):
        i = channel + len(query) - n_channels if is_end else channel
        j = channel + width - n_channels if is_end else channel
        sign = 1.0 if query[i] > rows[row, j] else -1.0  # It puts the query above the row.
        query_low = np.inf
        row_high = -np.inf
        for k in range(most_points):
            query_value = sign * query[np.uint64(i + k * step)]
            row_value = sign * rows[row, np.uint64(j + k * step)]
            query_low = min(query_low, query_value)
            row_high = max(row_high, row_value)
            gap = min(query_value - row_high, query_low - row_value)
            if gap <= 0:
                break
            total += gap * gap
            n_points = max(n_points, k + 1)
    return total, n_points


@partial(compile_kernel, any_order=True, allocates=False)
def sum_squared_differences(rows: Floats, row: int, width: int, query: Floats) -> float:
    """Return a row's cost without warping, as far as the shorter of the two series goes."""
    total = 0.0
    for position in range(min(width, len(query))):
        difference = rows[row, position] - query[position]
        total += difference * difference
    return total
