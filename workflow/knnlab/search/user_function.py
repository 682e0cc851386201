"""Measuring distances with a Python function that a caller gave."""

import numpy as np

from knnlab.arrays.series import get_points
from knnlab.arrays.types import Floats
from knnlab.methods.metrics import DistanceFunction


def apply_to_pairs(
    function: DistanceFunction, n_channels: int, queries: Floats, rows: Floats
) -> Floats:
    """Return `function(query, row)` for every pair, as (n_queries, n_rows).

    The function gets two read-only rows. If there are `n_channels`, it gets two series without
    their padding: (points,) for one channel, and otherwise (channels, points).
    """
    row_arguments = _list_arguments(rows, n_channels)
    distances = np.empty((len(queries), len(rows)))
    for position, query in enumerate(_list_arguments(queries, n_channels)):
        distances[position] = [function(query, row) for row in row_arguments]
    return distances


def _list_arguments(rows: Floats, n_channels: int) -> list[Floats]:
    read_only = rows.view()
    read_only.flags.writeable = False
    if not n_channels:
        return list(read_only)
    series = [get_points(row, n_channels).T for row in read_only]
    return series if n_channels > 1 else [channels[0] for channels in series]
