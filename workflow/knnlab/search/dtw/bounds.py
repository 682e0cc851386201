"""The lower bound on the cost of warping by Keogh and Ratanamahatana (2005), known as LB_Keogh.

Each point of a row is matched with some point of the query inside the band. So it costs at least
its squared distance from the query's *envelope*: the lowest and the highest value within reach.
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


@partial(compile_kernel, any_order=True, allocates=False)
def sum_squared_differences(rows: Floats, row: int, width: int, query: Floats) -> float:
    """Return a row's cost without warping, as far as the shorter of the two series goes."""
    total = 0.0
    for position in range(min(width, len(query))):
        difference = rows[row, position] - query[position]
        total += difference * difference
    return total
