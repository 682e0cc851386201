"""What was decided about a table's columns, kept so that later files are read alike."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from knnlab.common.types import Ints

GROUP_WORDS = ("duplicates", "none")  # The values of `data.group` that name no column.


@dataclass(frozen=True)
class Archived:
    """What an archived run took as its label, features and `Grouping`."""

    label: list[str]
    features: list[str]
    group: dict[str, Any] | None


@dataclass(frozen=True)
class Choices:
    """The `data` keys that say what the columns mean. With `archived`, nothing is guessed."""

    names: list[str] | None = None
    label: list[str] = field(default_factory=list)
    features: list[str] = field(default_factory=list)
    drop: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    id: list[str] = field(default_factory=list)
    group: str | None = None
    letter_case: str | None = None
    archived: Archived | None = None

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Choices":
        if values.get("archived"):
            values = values | {"archived": Archived(**values["archived"])}
        return cls(**values)


@dataclass(frozen=True)
class Feature:
    """A category's code is its place in `categories`, where missing is "". Others come next.

    `decimal` is the mark with which the first file wrote a number's fractions, if it showed one.
    """

    name: str
    kind: Literal["number", "category", "date"]
    categories: list[str] = field(default_factory=list)
    day_first: bool | None = None
    decimal: str | None = None


@dataclass(frozen=True)
class Schema:
    """`columns` are all those of the first file. `label` is one of them, unless it was kept apart
    or is spread over the `one_hot` columns.
    """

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
    one_hot: list[str] = field(default_factory=list)
    separator: str | None = None

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Schema":
        values = values | {"features": [Feature(**feature) for feature in values["features"]]}
        return cls(**values)

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def label_columns(self) -> list[str]:
        return self.one_hot or [self.label]

    @property
    def decimal_marks(self) -> frozenset[str]:
        return frozenset(feature.decimal for feature in self.features if feature.decimal)

    @property
    def levels(self) -> Ints:
        """For each feature, 0 for a number or how many codes a category has."""
        return np.array(
            [len(f.categories) + 1 if f.kind == "category" else 0 for f in self.features]
        )
