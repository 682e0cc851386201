"""How the training file was read, kept with a model so that later files are read alike."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np

from knnlab.arrays.column_types import ColumnTypes
from knnlab.io.spelling import normalize_name
from knnlab.io.table import Picture
from knnlab.methods.tasks import LearningTask
from knnlab.schema.resolved import FeatureKind
from knnlab.schema.terms import find_term_kinds, format_term


@dataclass(frozen=True)
class Feature:
    """One column that is used as a feature.

    A category's code is its position in `categories`, where "" is missing. Categories that
    training lacks share the next code. `day_first` is the order in dates such as 03/04/2020, and
    `decimal` is the decimal mark of a number, each if the training file showed it.
    """

    name: str
    kind: FeatureKind
    categories: list[str] = field(default_factory=list)
    day_first: bool | None = None
    decimal: str | None = None


@dataclass(frozen=True)
class Schema:
    """The training file's columns, their roles, and the classes, categories and terms in them.

    Saved models hold these fields under these names.
    """

    columns: list[str]  # All those of the training file.
    has_header: bool
    label: str  # One of the columns, unless it is kept apart or one-hot.
    labels_apart: bool  # Whether the labels came from another file or array, or from subfolders.
    features: list[Feature]  # Those of the kind "text" are joined into one document.
    identifiers: list[str]
    left_out: dict[str, str]  # The reason, by column.
    group: str | None  # The column that `data.group` names.
    missing: list[str]  # `data.missing`.
    letter_case: str | None  # `data.letter_case`.
    classes: list[str] = field(default_factory=list)  # Or several labels. Numbers have none.
    one_hot: list[str] = field(default_factory=list)  # The 0/1 columns of the classes or labels.
    separator: str | None = None  # Of delimited text.
    is_sparse: bool = False
    terms: list[str] = field(default_factory=list)  # Of documents, what each column counts.
    cuts: list[str] = field(default_factory=list)  # Of documents, the values of `model.terms`.
    picture: Picture | None = None
    free_text: list[str] = field(default_factory=list)  # Columns of free text that are not used.
    # LIBSVM's indices. One without a column is a feature that is zero in all training rows.
    index_range: range | None = None
    tokenizer: int = 1  # Of documents, the version of the rules in `io.words`.
    task: LearningTask = "classification"
    label_separator: str | None = None  # `data.label_separator`.
    n_channels: int = 0  # Of time series, whose features are their points.
    holds_distances: bool = False  # Whether the features are distances to the training rows.
    bit_lengths: list[int] = field(default_factory=list)  # Of the columns of bit strings.

    def to_json(self) -> dict[str, Any]:
        """Return the schema as JSON values. A plain numeric feature is its name alone."""
        values = {attribute.name: getattr(self, attribute.name) for attribute in fields(self)}
        values["features"] = [
            feature.name if feature.kind == "number" and not feature.decimal else vars(feature)
            for feature in self.features
        ]
        values["picture"] = dict(vars(self.picture)) if self.picture else None
        # A key that belongs to a model's part is written only if the part is used.
        if self.picture and self.picture.is_float is None:
            del values["picture"]["is_float"]
        if self.tokenizer == 1:
            del values["tokenizer"]
        if self.task == "classification":
            del values["task"], values["label_separator"]
        for name in ("n_channels", "holds_distances", "bit_lengths"):
            if not values[name]:
                del values[name]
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
        """The kind of data that sets the defaults. Images in an array count as a table."""
        if self.cuts:
            return "text"
        if self.n_channels:
            return "series"
        if self.holds_distances:
            return "distances"
        if len(self.features) == sum(self.bit_lengths):
            return "bits"
        return "pictures" if self.picture and self.identifiers else "table"

    @property
    def column_names(self) -> list[str]:
        """The names of the feature matrix's columns: the features, or for documents the terms."""
        return list(map(format_term, self.terms)) if self.cuts else self.names

    @property
    def names(self) -> list[str]:
        """The names of the features."""
        return [feature.name for feature in self.features]

    @property
    def has_case_sensitive_names(self) -> bool:
        """Whether two columns' names differ only in letter case or blanks."""
        return len(set(map(normalize_name, self.columns))) < len(self.columns)

    @property
    def label_columns(self) -> list[str]:
        """The names of the column or columns that hold the label."""
        return self.one_hot or [self.label]

    @property
    def decimal_marks(self) -> frozenset[str]:
        """The decimal marks that the training file's features showed."""
        return frozenset(feature.decimal for feature in self.features if feature.decimal)

    @cached_property
    def column_types(self) -> ColumnTypes:
        """The type of each column of the feature matrix."""
        if self.cuts:
            return ColumnTypes(np.zeros(len(self.terms), np.int64), find_term_kinds(self.terms))
        if self.holds_distances:  # A further column holds the row's own position.
            return ColumnTypes(np.zeros(len(self.features) + 1, np.int64), holds_distances=True)
        n_codes = [
            len(feature.categories) + 1 if feature.kind == "category" else 0
            for feature in self.features
        ]
        return ColumnTypes(np.array(n_codes, dtype=np.int64), n_channels=self.n_channels)
