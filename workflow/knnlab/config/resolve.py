"""The one place where `model` keys that the user left unset get their values."""

import math
from typing import Any

from knnlab.config.schema import Model

Grid = dict[str, Any]  # For each `model` key the values to try; k may still be "sqrt".

TEXTBOOK: Grid = {
    "k": [*range(1, 22, 2)],
    "weights": ["uniform", "inverse_square"],
    "scaling": ["zscore"],
    "metric": ["euclidean"],
    "editing": ["none"],
    "editing_k": [3],
    "priors": ["data"],
    "max_distance": [None],
    "distance_ties": ["share"],
    "vote_ties": ["nearest"],
}


def resolve(model: Model) -> Grid:
    """Every key's values, in the order that breaks ties between candidates."""
    return {key: list(TEXTBOOK[key]) if own is None else own for key, own in model}


def candidates(grid: Grid) -> int:
    """How many combinations there are, with `sqrt` counted as one k."""
    return math.prod(len(values) for values in grid.values() if values != "sqrt")


def ks_for(grid: Grid, rows: int) -> list[int]:
    """The values of k for that many training rows."""
    return list(range(1, math.isqrt(rows) + 1, 2)) if grid["k"] == "sqrt" else list(grid["k"])
