"""The distances. Each is a norm of the differences, taken after an optional change of the rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Floats
from knnlab.common.choices import definer

_COSINE_ZERO = 1e-24


@dataclass(frozen=True)
class Metric:
    distance: Callable[[Floats], Floats]  # (..., features) -> (...); may overwrite its argument
    words: str
    norm: float  # The p of the p-norm that orders rows as the metric does: 1, 2 or inf.
    one_hot: float  # The value in a category's column that puts two categories 1 apart.
    floor: float = 1e-150  # Norms below this may give equal distances (squares underflow).
    unit_rows: bool = False


METRICS: dict[str, Metric] = {}
define = definer(METRICS, Metric)


@define("Euclidean", norm=2, one_hot=0.5**0.5)
def euclidean(differences: Floats) -> Floats:
    distances: Floats = np.sqrt(np.square(differences, out=differences).sum(axis=-1))
    return distances


@define("Manhattan", norm=1, one_hot=0.5)
def manhattan(differences: Floats) -> Floats:
    distances: Floats = np.abs(differences, out=differences).sum(axis=-1)
    return distances


@define("Chebyshev", norm=np.inf, one_hot=1)
def chebyshev(differences: Floats) -> Floats:
    distances: Floats = np.abs(differences, out=differences).max(axis=-1)
    return distances


@define("cosine", norm=2, one_hot=1, floor=2 * _COSINE_ZERO**0.5, unit_rows=True)
def cosine(differences: Floats) -> Floats:
    """1 - cos, from the differences of unit vectors, which loses nothing near 0."""
    distances = np.square(differences, out=differences).sum(axis=-1) / 2
    return np.where(distances < _COSINE_ZERO, 0.0, distances)
