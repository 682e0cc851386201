"""The loss of neighbourhood components analysis, and its gradient, for some rows of a block.

Row i picks row j with a probability proportional to exp(-sqrt(d² + 0.01)), and never one of its
own group. The loss is -log(p + 0.01), where p is the chance that it picks its own class.
"""

import math

import numba
import numpy as np

from knnlab.arrays.types import Floats, Ints

_SOFTENING, _FLOOR = 0.01, 0.01
_FAR = 60.0  # A row that is this much farther than the nearest has no chance that a sum could show.
_TAYLOR = tuple(1 / math.factorial(power) for power in range(6, -1, -1))


@numba.njit(inline="always")  # type: ignore[untyped-decorator]
def _decay(x: float) -> float:
    """exp(-x) from 0 to _FAR, within 1e-13. Unlike a call of exp, it runs in vector registers."""
    small, value = x * (-1 / 128), 0.0
    for coefficient in _TAYLOR:
        value = value * small + coefficient
    for _ in range(7):
        value *= value
    return value


# Sums may be reordered for the processor's vectors, but in a way that no thread count changes.
@numba.njit(
    nogil=True, cache=True, error_model="numpy", fastmath={"reassoc", "contract", "nnan", "nsz"}
)  # type: ignore[untyped-decorator]
def loss_and_pulls(
    points: Floats, rows: Floats, labels: Ints, groups: Ints, start: int, stop: int
) -> tuple[float, Floats, Floats]:
    """Of the picks that `start:stop` make among the `rows`, which are mapped to `points`.

    A pair's pull is the slope of the loss by half its squared distance. Beside the loss come each
    row's sum of pulls, and for each picker the sum of the rows, weighted by its pulls.
    """
    own, count = points[start:stop], len(points)
    pulls, norms = np.dot(own, points.T), np.empty(count)
    for j in range(count):
        point, norm = points[j], 0.0
        for axis in range(len(point)):
            norm += point[axis] * point[axis]
        norms[j] = norm
    chances, totals, loss = np.empty(count), np.zeros(count), 0.0
    for i in range(start, stop):
        line, label, group, norm, nearest = pulls[i - start], labels[i], groups[i], norms[i], 1e300
        for j in range(count):
            line[j] = math.sqrt(max(norm + norms[j] - 2 * line[j], 0.0) + _SOFTENING)
        for j in range(count):
            nearest = min(nearest, line[j] if groups[j] != group else 1e300)
        total = alike = 0.0
        for j in range(count):
            chance = _decay(min(abs(line[j] - nearest), _FAR)) * (groups[j] != group)
            chances[j] = chance
            total += chance
            alike += chance * (labels[j] == label)
        share = alike / total if total else 0.0
        loss -= math.log(share + _FLOOR)
        factor, own_total = 1 / (total * (share + _FLOOR)) if total else 0.0, 0.0
        for j in range(count):
            pull = chances[j] * ((labels[j] == label) - share) * factor / line[j]
            line[j] = pull
            totals[j] += pull
            own_total += pull
        totals[i] += own_total
    return loss, totals, np.dot(pulls, rows)
