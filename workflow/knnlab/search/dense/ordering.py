"""Sorting points so that those near in space are near in memory."""

import numpy as np

from knnlab.arrays.types import Floats, Ints

Z_ORDER_AXES = 6  # Only so many leading columns count.
_BITS_PER_CODE = 30
_MOST_BITS_PER_AXIS = 12
_SAMPLE_SIZE = 1000
_GRID_QUANTILES = (0.002, 0.998)  # Outliers would squeeze all other points into a few cells.


def argsort_z_order(points: Floats) -> Ints:
    """Return the order of `points` (n_points, n_features) along a Z-order (Morton) curve.

    Each axis is cut into equal cells. A point's code interleaves the bits of its cells' numbers.
    """
    points = points[:, :Z_ORDER_AXES]
    n_axes = points.shape[1]
    n_bits = min(_MOST_BITS_PER_AXIS, _BITS_PER_CODE // n_axes)
    sample = points[:: max(1, len(points) // _SAMPLE_SIZE)]
    lows, highs = np.quantile(sample, _GRID_QUANTILES, axis=0)

    # For each cell's number, the same bits at every `n_axes`-th place.
    cell_numbers = np.arange(2**n_bits, dtype=np.int32)
    spread_bits = np.zeros_like(cell_numbers)
    for bit in range(n_bits):
        spread_bits |= ((cell_numbers >> bit) & 1) << (bit * n_axes)

    codes = np.zeros(len(points), dtype=np.int32)
    for axis, (column, low, high) in enumerate(zip(points.T, lows, highs, strict=True)):
        fractions = (column.clip(low, high) - low) / (high - low or 1)
        cells = (fractions * (2**n_bits - 1)).astype(np.int32)
        codes |= spread_bits.take(cells) << axis
    return np.argsort(codes)
