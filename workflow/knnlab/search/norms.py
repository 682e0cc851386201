"""The built-in metrics, each as a p-norm of the differences between two rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Floats

# A cosine distance under this is the rounding of two parallel unit vectors, and is reported as 0.
_COSINE_ZERO = 1e-24
# If the largest value is in this range, sums of squares do not overflow, and seldom underflow.
_SAFE_RANGE = (1e-100, 1e140)
SAFE_EXPONENT = 450  # Other rows are scaled to just under 2 to this power, which is about 3e135.


@dataclass(frozen=True)
class Norm:
    """A metric that orders rows as a p-norm of their differences does.

    Attributes
    ----------
    p
        1, 2 or inf.
    reduce
        A function from differences (n_pairs, n_features) to distances (n_pairs,). It may overwrite
        its argument.
    resolution
        Norms under this may be reported as equal distances, for example because their squares
        underflow. A search must therefore keep the rows within this much of the last neighbour.
    unit_rows
        Whether the rows are scaled to a length of 1 before they are subtracted.
    """

    p: float
    reduce: Callable[[Floats], Floats]
    resolution: float = 1e-150
    unit_rows: bool = False


def _reduce_euclidean(differences: Floats) -> Floats:
    distances: Floats = np.sqrt(np.square(differences, out=differences).sum(axis=-1))
    return distances


def _reduce_manhattan(differences: Floats) -> Floats:
    distances: Floats = np.abs(differences, out=differences).sum(axis=-1)
    return distances


def _reduce_chebyshev(differences: Floats) -> Floats:
    distances: Floats = np.abs(differences, out=differences).max(axis=-1)
    return distances


def _reduce_cosine(differences: Floats) -> Floats:
    """Return 1 - cos as |u - v|² / 2 for unit vectors u and v, which loses no digits near 0."""
    distances = np.square(differences, out=differences).sum(axis=-1) / 2
    return np.where(distances < _COSINE_ZERO, 0.0, distances)


NORMS = {
    "euclidean": Norm(2, _reduce_euclidean),
    "manhattan": Norm(1, _reduce_manhattan),
    "chebyshev": Norm(np.inf, _reduce_chebyshev),
    "cosine": Norm(2, _reduce_cosine, resolution=2 * _COSINE_ZERO**0.5, unit_rows=True),
}


def choose_exponent(largest: float) -> int:
    """Return the e for which rows with this largest magnitude are safe once divided by 2**e.

    It is 0 for all but huge or tiny values. Dividing by a power of two changes no digit.
    """
    if largest == 0 or _SAFE_RANGE[0] < largest < _SAFE_RANGE[1]:
        return 0
    return math.frexp(largest)[1] - SAFE_EXPONENT


def undo_exponent(distances: Floats, exponent: int) -> Floats:
    """Return the true distances, given those between rows that were divided by 2**exponent."""
    if not exponent:
        return distances
    with np.errstate(over="ignore"):  # A distance past the range of a float is infinite.
        return np.ldexp(distances, exponent)
