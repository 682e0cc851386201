"""The loss of neighbourhood components analysis, and its gradient, for some rows of a block.

Row i chooses row j as its neighbour with a probability proportional to exp(-sqrt(d² + 0.01)), where
d is their distance, and never chooses a row of its own group. Its loss is -log(p + 0.01), where p
is the probability that it chooses a row of its own class.
"""

import math

import numba
import numpy as np

from knnlab.arrays.types import Floats, Ints

_SOFTENING = 0.01  # Added to d², it gives the distance a slope at 0.
_PROBABILITY_FLOOR = 0.01  # Added to p, it limits the loss of an outlier.
_NEGLIGIBLE_GAP = 60.0  # A row this much farther than the nearest has too little weight to count.
_HUGE = 1e300  # It stands in for infinity.
_N_SQUARINGS = 7
_TAYLOR_COEFFICIENTS = tuple(1 / math.factorial(power) for power in range(6, -1, -1))


@numba.njit(inline="always")  # type: ignore[untyped-decorator]
def _exp_of_negative(x: float) -> float:
    """Return exp(-x) within 1e-13, for x from 0 to `_NEGLIGIBLE_GAP`.

    It is Taylor's series of exp(-x / 128), squared 7 times. Unlike exp, that can be vectorised.
    """
    exponent = x * (-1 / 128)
    value = 0.0
    for coefficient in _TAYLOR_COEFFICIENTS:
        value = value * exponent + coefficient
    for _ in range(_N_SQUARINGS):
        value *= value
    return value


# Sums may be reordered for the processor's vectors, but in a way that no thread count changes.
@numba.njit(
    nogil=True, cache=True, error_model="numpy", fastmath={"reassoc", "contract", "nnan", "nsz"}
)  # type: ignore[untyped-decorator]
def compute_loss_and_slopes(
    points: Floats, rows: Floats, labels: Ints, groups: Ints, start: int, stop: int
) -> tuple[float, Floats, Floats]:
    """Compute the loss of the queries `start:stop` among the `rows`, which map to the `points`.

    The *slope* of a pair of a query and a row is the derivative of the loss by half their squared
    distance. Comparisons are used as factors of 0 or 1, so that the loops have no branches.

    Returns
    -------
    loss : float
        The sum of the queries' losses.
    slope_sums : (rows,)
        For each row, the sum of the slopes of the pairs that it is in, on either side.
    weighted_rows : (queries, columns)
        For each query, the sum of the rows, each weighted by its slope.
    """
    n_rows = len(points)
    # To save memory, each entry holds first a dot product, then a distance, and then a slope.
    pairs = np.dot(points[start:stop], points.T)
    squared_norms = np.empty(n_rows)
    for j in range(n_rows):
        point = points[j]
        squared_norm = 0.0
        for axis in range(len(point)):
            squared_norm += point[axis] * point[axis]
        squared_norms[j] = squared_norm

    weights = np.empty(n_rows)
    slope_sums = np.zeros(n_rows)
    loss = 0.0
    for i in range(start, stop):
        entries = pairs[i - start]
        label = labels[i]
        group = groups[i]
        squared_norm = squared_norms[i]
        for j in range(n_rows):
            squared_distance = max(squared_norm + squared_norms[j] - 2 * entries[j], 0.0)
            entries[j] = math.sqrt(squared_distance + _SOFTENING)

        # The weights are taken relative to the nearest row's, so that they cannot all underflow.
        nearest = _HUGE
        for j in range(n_rows):
            nearest = min(nearest, entries[j] if groups[j] != group else _HUGE)
        total_weight = 0.0
        same_class_weight = 0.0
        for j in range(n_rows):
            gap = min(abs(entries[j] - nearest), _NEGLIGIBLE_GAP)
            weight = _exp_of_negative(gap) * (groups[j] != group)
            weights[j] = weight
            total_weight += weight
            same_class_weight += weight * (labels[j] == label)
        probability = same_class_weight / total_weight if total_weight else 0.0
        loss -= math.log(probability + _PROBABILITY_FLOOR)

        factor = 1 / (total_weight * (probability + _PROBABILITY_FLOOR)) if total_weight else 0.0
        query_slope_sum = 0.0
        for j in range(n_rows):
            slope = weights[j] * ((labels[j] == label) - probability) * factor / entries[j]
            entries[j] = slope
            slope_sums[j] += slope
            query_slope_sum += slope
        slope_sums[i] += query_slope_sum
    return loss, slope_sums, np.dot(pairs, rows)
