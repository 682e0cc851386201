"""What a vote at each distance is worth.

A weighting takes `distances` (queries, depth), nearest first, and gives the nearest a positive
weight. One that `uses_k` takes k too, and finds the next distance, or inf, at `[:, k]`. One
that `uses_temperature` is given the distances divided by `model.temperature`.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Floats
from knnlab.common.choices import definer


@dataclass(frozen=True)
class Weighting:
    weigh: Callable[..., Floats]
    words: str
    uses_k: bool = False
    uses_temperature: bool = False


WEIGHTS: dict[str, Weighting] = {}
define = definer(WEIGHTS, Weighting)


@define("equal votes")
def uniform(distances: Floats) -> Floats:
    return np.ones_like(distances)


@define("votes weighted by 1/d")
def inverse(distances: Floats) -> Floats:
    """Relative to the nearest, which cannot overflow, and leaves only it a vote if it is at 0."""
    return np.divide(distances[:, :1], distances, out=np.ones_like(distances), where=distances > 0)


@define("votes weighted by 1/d²")
def inverse_square(distances: Floats) -> Floats:
    return np.square(inverse(distances))


@define("votes that fall in a line to 0 at the next row's distance", uses_k=True)
def triangular(distances: Floats, k: int) -> Floats:
    """They count equally where there is no next row, or all are as far as it."""
    edge = distances[:, k : k + 1]
    slopes = np.isfinite(edge) & (edge > distances[:, :1])
    return np.maximum(np.subtract(edge, distances, out=np.ones_like(distances), where=slopes), 0)


@define("votes weighted by exp(-d / temperature)", uses_temperature=True)
def softmax(distances: Floats) -> Floats:
    """Relative to the nearest, which cannot underflow."""
    return np.exp(distances[:, :1] - distances)
