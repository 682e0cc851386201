"""The distances. Each is a norm of the differences, taken after an optional change of the rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from knnlab.knn.types import Floats

_COSINE_ZERO = 1e-24


def euclidean(differences: Floats) -> Floats:
    distances: Floats = np.sqrt(np.square(differences, out=differences).sum(axis=-1))
    return distances


def manhattan(differences: Floats) -> Floats:
    distances: Floats = np.abs(differences, out=differences).sum(axis=-1)
    return distances


def chebyshev(differences: Floats) -> Floats:
    distances: Floats = np.abs(differences, out=differences).max(axis=-1)
    return distances


def cosine(differences: Floats) -> Floats:
    """1 - cos, from the differences of unit vectors, which loses nothing near 0."""
    distances = np.square(differences, out=differences).sum(axis=-1) / 2
    return np.where(distances < _COSINE_ZERO, 0.0, distances)


@dataclass(frozen=True)
class Metric:
    distance: Callable[[Floats], Floats]  # (..., features) -> (...); may overwrite its argument
    norm: float  # The p of the p-norm that orders rows as the metric does.
    one_hot: float  # The value in a category's column that puts two categories 1 apart.
    floor: float = 1e-150  # Norms below this may give equal distances (squares underflow).
    unit_rows: bool = False


METRICS = {
    "euclidean": Metric(euclidean, norm=2, one_hot=0.5**0.5),
    "cosine": Metric(cosine, norm=2, one_hot=1, floor=2 * _COSINE_ZERO**0.5, unit_rows=True),
    "manhattan": Metric(manhattan, norm=1, one_hot=0.5),
    "chebyshev": Metric(chebyshev, norm=np.inf, one_hot=1),
}
