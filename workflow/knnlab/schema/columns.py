"""What was decided about a table's columns, kept so that later files are read alike."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Literal

import numpy as np

from knnlab.arrays.types import Ints
from knnlab.features import terms
from knnlab.io.table import Picture, fold

GROUP_WORDS = ("duplicates", "none")  # The values of `data.group` that name no column.


@dataclass(frozen=True)
class Archived:
    """What an archived run took as its label, features and `Grouping`."""

    label: list[str]
    features: list[str]
    group: dict[str, Any] | None
    is_text: bool = False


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
    text: list[str] = field(default_factory=list)
    terms: list[str] = field(default_factory=lambda: ["words"])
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
    kind: Literal["number", "category", "date", "text"]
    categories: list[str] = field(default_factory=list)
    day_first: bool | None = None
    decimal: str | None = None


@dataclass(frozen=True)
class Schema:
    """`columns` are all those of the first file. `label` is one of them, unless it was kept apart
    or is spread over the `one_hot` columns.

    Features of the kind "text" are joined into one document. The rows then count its `terms`, cut
    for the `cuts` of `model.terms`.

    With an `index_range`, each index in it that has no column is a feature too, which is zero in
    all the first file's rows (see `data.indices`).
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
    is_sparse: bool = False
    terms: list[str] = field(default_factory=list)
    cuts: list[str] = field(default_factory=list)
    picture: Picture | None = None
    free_text: list[str] = field(default_factory=list)  # Columns of it that were not used.
    index_range: range | None = None

    def to_json(self) -> dict[str, Any]:
        """Return the schema as JSON values. A plain numeric feature is its name alone."""
        values = {attribute.name: getattr(self, attribute.name) for attribute in fields(self)}
        values["features"] = [
            feature.name if feature.kind == "number" and not feature.decimal else vars(feature)
            for feature in self.features
        ]
        values["picture"] = vars(self.picture) if self.picture else None
        # A key that belongs to a model's part is written only if the part is used.
        if self.index_range is None:
            del values["index_range"]
        else:
            values["index_range"] = [self.index_range.start, self.index_range.stop]
        return values

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Schema":
        """Return the schema that `to_json` wrote."""
        values = dict(values)
        values["features"] = [
            Feature(feature, "number") if isinstance(feature, str) else Feature(**feature)
            for feature in values["features"]
        ]
        if values.get("picture"):
            values["picture"] = Picture(**values["picture"])
        if values.get("index_range"):
            values["index_range"] = range(*values["index_range"])
        return cls(**values)

    @property
    def kind(self) -> str:
        """What the defaults go by. Pictures in an array keep those of a table."""
        if self.cuts:
            return "text"
        return "pictures" if self.picture and self.identifiers else "table"

    @property
    def column_names(self) -> list[str]:
        """Of the rows' columns: the features, or the terms."""
        return list(map(terms.shown, self.terms)) if self.cuts else self.names

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def has_case_sensitive_names(self) -> bool:
        """Return whether two columns' names differ only in letter case or blanks."""
        return len(set(map(fold, self.columns))) < len(self.columns)

    @property
    def label_columns(self) -> list[str]:
        return self.one_hot or [self.label]

    @property
    def decimal_marks(self) -> frozenset[str]:
        return frozenset(feature.decimal for feature in self.features if feature.decimal)

    @cached_property
    def levels(self) -> Ints:
        """For a number 0, for a category how many codes it has, and for a term its kind."""
        if self.cuts:
            return terms.kinds_of(self.terms)
        return np.array(
            [len(f.categories) + 1 if f.kind == "category" else 0 for f in self.features]
        )
