"""Candidates: one value for each `model` key."""

import itertools
from dataclasses import dataclass, fields
from typing import Any

from knnlab.preprocess.space import Space
from knnlab.voting.vote import Rule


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
    def space(self) -> Space:
        """The settings that decide the neighbours."""
        return Space(self.scaling, self.metric, self.editing, self.editing_k)

    @property
    def rule(self) -> Rule:
        """The settings that, with k, decide the votes."""
        return Rule(
            self.weights, self.priors, self.max_distance, self.distance_ties, self.vote_ties
        )


KEYS = [field.name for field in fields(Candidate)]


def grid(model: dict[str, list[Any]]) -> list[Candidate]:
    """Every combination, in the order that breaks ties: by k, then by each key's list."""
    return [Candidate(*values) for values in itertools.product(*(model[key] for key in KEYS))]


def by_space(candidates: list[Candidate]) -> dict[Space, list[int]]:
    """The numbers of each space's candidates. The spaces come in the order of the keys' lists."""
    spaces: dict[Space, list[int]] = {}
    for number, candidate in enumerate(candidates):
        spaces.setdefault(candidate.space, []).append(number)
    return spaces
