"""What was decided about a table's columns, kept so that later files are read alike."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from knnlab.knn.types import Ints


@dataclass(frozen=True)
class Choices:
    """The `data` keys that say what the columns mean."""

    label: str | None = None
    features: list[str] = field(default_factory=list)
    drop: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    group: str | None = None
    letter_case: str | None = None


@dataclass(frozen=True)
class Feature:
    """A category's code is its place in `categories`, where missing is "". Others come next."""

    name: str
    kind: Literal["number", "category", "date"]
    categories: list[str] = field(default_factory=list)
    day_first: bool | None = None


@dataclass(frozen=True)
class Schema:
    """`columns` are all those of the first file. `label` is one, unless it was kept apart."""

    columns: list[str]
    has_header: bool
    label: str
    labels_apart: bool
    features: list[Feature]
    identifiers: list[str]
    left_out: dict[str, str]
    group: str | None
    missing: list[str]
    letter_case: str | None
    classes: list[str] = field(default_factory=list)

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Schema":
        values = values | {"features": [Feature(**feature) for feature in values["features"]]}
        return cls(**values)

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def levels(self) -> Ints:
        """For each feature, 0 for a number or how many codes a category has."""
        return np.array(
            [len(f.categories) + 1 if f.kind == "category" else 0 for f in self.features]
        )
