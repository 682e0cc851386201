"""The weighting functions that `methods.weightings` lists.

Each takes the neighbours' distances (queries, k), nearest first, and returns their weights.
"""

import numpy as np

from knnlab.arrays.types import Floats
from knnlab.constants import TOLERANCE
from knnlab.methods.candidates import VoteSpec
from knnlab.methods.weightings import WEIGHTINGS


def compute_weights(distances: Floats, vote: VoteSpec, k: int) -> Floats:
    """Return the first k neighbours' weights (queries, k), given distances (queries, depth)."""
    weighting = WEIGHTINGS[vote.weights]
    nearest = distances[:, :k]
    if weighting.uses_next_distance:
        has_next = distances.shape[1] > k
        next_distance = distances[:, k : k + 1] if has_next else np.full((len(nearest), 1), np.inf)
        weights = weighting.weigh(np.hstack([nearest, next_distance]), k)[:, :k]
    elif weighting.uses_temperature:
        weights = weighting.weigh(nearest / vote.temperature)
    else:
        weights = weighting.weigh(nearest)
    if vote.max_distance is not None:
        # The nearest neighbour always votes, however far away it is.
        limit = np.maximum(vote.max_distance * (1 + TOLERANCE), nearest[:, :1])
        weights[nearest > limit] = 0
    return np.ascontiguousarray(weights)


def weigh_equally(distances: Floats) -> Floats:
    """Give every neighbour a weight of 1."""
    return np.ones_like(distances)


def weigh_by_inverse(distances: Floats) -> Floats:
    """Weigh by 1/d, relative to the nearest neighbour so that nothing overflows.

    If the nearest is at distance 0, only the neighbours at 0 have any weight.
    """
    return np.divide(distances[:, :1], distances, out=np.ones_like(distances), where=distances > 0)


def weigh_by_inverse_square(distances: Floats) -> Floats:
    """Weigh by 1/d², relative to the nearest neighbour."""
    return np.square(weigh_by_inverse(distances))


def weigh_by_triangle(distances: Floats, k: int) -> Floats:
    """Weigh by how much nearer a neighbour is than the row after the k-th.

    The neighbours count equally if there is no such row, or if all are as far away as it is.
    """
    next_distance = distances[:, k : k + 1]
    has_slope = np.isfinite(next_distance) & (next_distance > distances[:, :1])
    margins = np.subtract(next_distance, distances, out=np.ones_like(distances), where=has_slope)
    return np.maximum(margins, 0)


def weigh_by_softmax(distances: Floats) -> Floats:
    """Weigh by exp(-d), relative to the nearest neighbour so that its weight cannot underflow."""
    return np.exp(distances[:, :1] - distances)
