"""When two distances or two scores count as equal."""

import numpy as np

from knnlab.arrays.types import Bools, Floats
from knnlab.constants import TOLERANCE


def at_top(scores: Floats) -> Bools:
    """Which scores equal the highest along the last axis."""
    top: Bools = scores >= scores.max(axis=-1, keepdims=True) * (1 - TOLERANCE)
    return top


def level(distances: Floats) -> Floats:
    """Rising distances (queries, width), each replaced by the smallest of its tie."""
    starts = np.ones(distances.shape, dtype=bool)
    starts[:, 1:] = distances[:, 1:] > distances[:, :-1] * (1 + TOLERANCE)
    while True:
        smallest: Floats = np.maximum.accumulate(np.where(starts, distances, 0), axis=1)
        # In a chain of near-equal distances, the first that is too far starts a new tie.
        too_far = distances > smallest * (1 + TOLERANCE)
        if not too_far.any():
            return smallest
        starts[:, 1:] |= too_far[:, 1:] & ~too_far[:, :-1]
