"""The warping path between two series, which the report draws."""

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.backend.numba_kernels import compile_kernel
from knnlab.search.dtw.band import find_band


def find_warping_path(query: Floats, row: Floats, window: float) -> Ints:
    """Return the matches (n_matches, 2) of a cheapest path, as positions in `query` and `row`.

    Both series are (points, channels). It holds the whole cost matrix in memory.
    """
    unit = max(np.abs(query).max(), np.abs(row).max()) or 1.0  # So that no square overflows.
    costs = _fill_costs(query / unit, row / unit, *find_band(window, len(query), len(row)))
    path = [(len(query), len(row))]
    while path[-1] != (1, 1):
        i, j = path[-1]
        path.append(min([(i - 1, j - 1), (i - 1, j), (i, j - 1)], key=costs.__getitem__))
    return np.asarray(np.array(path[::-1]) - 1)


@compile_kernel
def _fill_costs(query: Floats, row: Floats, before: int, after: int) -> Floats:
    """Return the least cost of matching the first i points of one with the other's first j."""
    costs = np.full((len(query) + 1, len(row) + 1), np.inf)
    costs[0, 0] = 0
    for i in range(len(query)):
        for j in range(max(0, i - before), min(len(row), i + after + 1)):
            cost = min(costs[i, j], costs[i, j + 1], costs[i + 1, j])
            for channel in range(query.shape[1]):
                cost += (query[i, channel] - row[j, channel]) ** 2
            costs[i + 1, j + 1] = cost
    return costs
