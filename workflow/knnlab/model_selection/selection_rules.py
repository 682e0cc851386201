"""The rules for choosing a candidate that `methods.selection_rules` lists."""

from dataclasses import replace

import numpy as np

from knnlab.arrays.types import Floats
from knnlab.constants import TOLERANCE
from knnlab.methods.candidates import Candidate


def choose_best(candidates: list[Candidate], mean: Floats, se: Floats) -> int:
    """Return the first of the best candidates, since they come in the order that breaks ties."""
    return _find_close(mean, float(np.nanmax(mean)), margin=0)[0]


def choose_within_one_se(candidates: list[Candidate], mean: Floats, se: Floats) -> int:
    """Return the largest k within one standard error of the best, keeping its other settings.

    That is the smoothest model that cross-validation cannot tell from the best (Breiman's rule).
    """
    best = choose_best(candidates, mean, se)
    return max(
        position
        for position in _find_close(mean, mean[best], margin=se[best])
        if replace(candidates[position], k=candidates[best].k) == candidates[best]
    )


def _find_close(mean: Floats, top: float, margin: float) -> list[int]:
    """Return the positions of the means that are no more than `margin` below `top`."""
    lowest = top - abs(top) * TOLERANCE - margin
    return [int(position) for position in np.flatnonzero(mean >= lowest)]
