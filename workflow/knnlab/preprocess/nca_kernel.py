"""The loss of neighbourhood components analysis, and its gradient, for some rows of a block.

Row i chooses row j as its neighbour with a probability proportional to exp(-sqrt(d² + 0.01)), where
d is their distance, and never chooses a row of its own group. Its loss is -log(p + 0.01), where p
is the probability that it chooses a row of its own class.
"""

import math
from typing import Any

import numba
import numpy as np

from knnlab.arrays.types import Floats, Ints

_SOFTENING = 0.01  # Added to d², it gives the distance a slope at 0.
_PROBABILITY_FLOOR = 0.01  # Added to p, it limits the loss of an outlier.
# A row this much farther than the nearest has too little weight to count. In float32, products of
# smaller weights would be subnormal, and so slow.
NEGLIGIBLE_GAPS = {"float64": 60.0, "float32": 30.0}
_HUGE = 1e30  # It stands in for infinity.
_N_SQUARINGS = 7
_TAYLOR_COEFFICIENTS = tuple(1 / math.factorial(power) for power in range(6, -1, -1))


@numba.njit(inline="always")  # type: ignore[untyped-decorator]
def _exp_of_negative(x: float, real: Any) -> float:
    """Return exp(-x) for x up to 60, in the type `real`. In float64 the error is within 1e-13.

    It is Taylor's series of exp(-x / 128), squared 7 times. Unlike exp, that can be vectorised.
    """
    exponent = x * real(-1 / 128)
    value: float = real(0)
    for coefficient in _TAYLOR_COEFFICIENTS:
        value = value * exponent + real(coefficient)
    for _ in range(_N_SQUARINGS):
        value *= value
    return value


# Sums may be reordered for the processor's vectors, but in a way that no thread count changes.
@numba.njit(
    nogil=True, cache=True, error_model="numpy", fastmath={"reassoc", "contract", "nnan", "nsz"}
)  # type: ignore[untyped-decorator]
def compute_loss_and_slopes(
    points: Floats,
    rows: Floats,
    labels: Ints,
    groups: Ints,
    start: int,
    stop: int,
    negligible_gap: float,
) -> tuple[float, Floats, Floats]:
    """Compute the loss of the queries `start:stop` among the `rows`, which map to the `points`.

    The *slope* of a pair of a query and a row is the derivative of the loss by half their squared
    distance. Comparisons are used as factors of 0 or 1, so that the loops have no branches. Every
    constant is converted to the points' type, or float32 would be widened.

    Returns
    -------
    loss : float
        The sum of the queries' losses.
    slope_sums : (rows,)
        For each row, the sum of the slopes of the pairs that it is in, on either side.
    weighted_rows : (queries, columns)
        For each query, the sum of the rows, each weighted by its slope.
    """
    real = points.dtype.type
    zero = real(0)
    n_rows = len(points)
    # To save memory, each entry holds first a dot product, then a distance, and then a slope.
    pairs = np.dot(points[start:stop], points.T)
    squared_norms = np.empty(n_rows, points.dtype)
    for j in range(n_rows):
        point = points[j]
        squared_norm = zero
        for axis in range(len(point)):
            squared_norm += point[axis] * point[axis]
        squared_norms[j] = squared_norm

    weights = np.empty(n_rows, points.dtype)
    slope_sums = np.zeros(n_rows, points.dtype)
    loss = 0.0
    for i in range(start, stop):
        entries = pairs[i - start]
        label = labels[i]
        group = groups[i]
        squared_norm = squared_norms[i]
        for j in range(n_rows):
            squared_distance = max(squared_norm + squared_norms[j] - real(2) * entries[j], zero)
            entries[j] = math.sqrt(squared_distance + real(_SOFTENING))

        # The weights are taken relative to the nearest row's, so that they cannot all underflow.
        nearest = real(_HUGE)
        for j in range(n_rows):
            nearest = min(nearest, entries[j] if groups[j] != group else real(_HUGE))

        total_weight = zero
        same_class_weight = zero
        for j in range(n_rows):
            gap = min(abs(entries[j] - nearest), real(negligible_gap))
            weight = _exp_of_negative(gap, real) * real(groups[j] != group)
            weights[j] = weight
            total_weight += weight
            same_class_weight += weight * real(labels[j] == label)
        probability = same_class_weight / total_weight if total_weight else zero
        floored = probability + real(_PROBABILITY_FLOOR)
        loss -= math.log(floored)

        factor = real(1) / (total_weight * floored) if total_weight else zero
        query_slope_sum = zero
        for j in range(n_rows):
            slope = weights[j] * (real(labels[j] == label) - probability) * factor / entries[j]
            entries[j] = slope
            slope_sums[j] += slope
            query_slope_sum += slope
        slope_sums[i] += query_slope_sum
    return loss, slope_sums, np.dot(pairs, rows)
