"""When two distances or two scores count as equal."""

import numpy as np

from knnlab.arrays.types import Bools, Floats
from knnlab.constants import TOLERANCE


def is_top(scores: Floats) -> Bools:
    """Return which scores tie with the highest along the last axis. None may be negative."""
    top: Bools = scores >= scores.max(axis=-1, keepdims=True) * (1 - TOLERANCE)
    return top


def level_ties(distances: Floats) -> Floats:
    """Replace each distance by the smallest of its tie, so that `==` finds the ties.

    `distances` is (n_queries, n_neighbours), and sorted within each query. A tie starts at its
    smallest distance, and holds every distance within a relative `TOLERANCE` of that one.
    """
    starts_tie = np.ones(distances.shape, dtype=bool)
    starts_tie[:, 1:] = distances[:, 1:] > distances[:, :-1] * (1 + TOLERANCE)
    while True:
        smallest: Floats = np.maximum.accumulate(np.where(starts_tie, distances, 0), axis=1)
        # In a chain of near-equal distances, the first that is too far starts a new tie.
        too_far = distances > smallest * (1 + TOLERANCE)
        if not too_far.any():
            return smallest
        starts_tie[:, 1:] |= too_far[:, 1:] & ~too_far[:, :-1]
