"""Putting points that are near in space next to each other."""

import numpy as np

from knnlab.arrays.types import Floats, Ints

AXES = 6  # Only the first columns count.


def in_space_order(points: Floats) -> Ints:
    """Along a Z-order curve through the points (rows, features)."""
    points = points[:, :AXES]
    features, bits = points.shape[1], min(12, 30 // points.shape[1])
    low, high = np.quantile(points[:: max(1, len(points) // 1000)], [0.002, 0.998], axis=0)
    spread = sum(
        (np.arange(2**bits, dtype=np.int32) >> bit & 1) << bit * features for bit in range(bits)
    )
    codes = np.zeros(len(points), dtype=np.int32)
    for feature, column in enumerate(points.T):
        shares = (column.clip(low[feature], high[feature]) - low[feature]) / (
            high[feature] - low[feature] or 1
        )
        codes |= np.take(spread, (shares * (2**bits - 1)).astype(np.int32)) << feature
    return np.argsort(codes)
