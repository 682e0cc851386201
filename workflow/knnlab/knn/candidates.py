"""Candidates: one value for each `model` key."""

import itertools
from dataclasses import dataclass, fields
from typing import Any


@dataclass(frozen=True)
class Candidate:
    k: int
    weights: str = "uniform"
    scaling: str = "none"
    metric: str = "euclidean"
    editing: str = "none"
    editing_k: int = 3
    priors: str = "data"
    max_distance: float | None = None
    distance_ties: str = "share"
    vote_ties: str = "nearest"

    @property
    def search(self) -> list[object]:
        """The settings that decide the neighbours. The others only decide the votes."""
        return [self.scaling, self.metric, self.editing, self.editing_k]


KEYS = [field.name for field in fields(Candidate)]


def grid(model: dict[str, list[Any]]) -> list[Candidate]:
    """Every combination, in the order that breaks ties: by k, then by each key's list."""
    return [Candidate(*values) for values in itertools.product(*(model[key] for key in KEYS))]
