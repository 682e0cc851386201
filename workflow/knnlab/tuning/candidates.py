"""Candidates: one value for each `model` key."""

import itertools
from dataclasses import dataclass, fields
from typing import Any

from knnlab.preprocess.maps import Dimensions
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
    transform: str = "none"
    dimensions: Dimensions = None
    temperature: float = 1.0
    terms: str | None = None

    @property
    def space(self) -> Space:
        """The settings that decide the neighbours."""
        return Space(*(getattr(self, key) for key in _OF_SPACE))

    @property
    def rule(self) -> Rule:
        """The settings that, with k, decide the votes."""
        return Rule(*(getattr(self, key) for key in _OF_RULE))


KEYS, _OF_SPACE, _OF_RULE = (
    [own.name for own in fields(kind)] for kind in (Candidate, Space, Rule)
)


def grid(axes: list[list[dict[str, Any]]]) -> list[Candidate]:
    """Every combination of one entry from each axis, in the order that breaks ties."""
    return [
        Candidate(**{key: value for entry in entries for key, value in entry.items()})
        for entries in itertools.product(*axes)
    ]


def by_space(candidates: list[Candidate]) -> dict[Space, list[int]]:
    """The numbers of each space's candidates. The spaces come in the order of their axis."""
    spaces: dict[Space, list[int]] = {}
    for number, candidate in enumerate(candidates):
        spaces.setdefault(candidate.space, []).append(number)
    return spaces
