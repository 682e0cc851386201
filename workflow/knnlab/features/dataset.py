"""The labelled rows as later steps see them: those of `data.path`, then those of `test_path`."""

from dataclasses import dataclass
from typing import ClassVar

from knnlab.arrays.column_types import ColumnTypes
from knnlab.arrays.types import Bools, Ints, Numbers


@dataclass(frozen=True)
class Features:
    """The feature matrix `values` (rows, features), and the fields of its `ColumnTypes`."""

    values: Numbers
    n_categories: Ints
    term_kinds: Ints
    n_channels: int = 0
    holds_distances: bool = False

    @classmethod
    def from_types(cls, values: Numbers, column_types: ColumnTypes) -> "Features":
        """Return the features of a matrix whose columns have those types."""
        return cls(values, **vars(column_types))

    @property
    def column_types(self) -> ColumnTypes:
        """The type of each column of `values`."""
        # Loaded from a file, a single value is an array without axes.
        return ColumnTypes(
            self.n_categories, self.term_kinds, int(self.n_channels), bool(self.holds_distances)
        )

    def take(self, columns: Ints) -> "Features":
        """Return those columns of dense features."""
        return self.from_types(self.values.take(columns, axis=1), self.column_types.take(columns))


@dataclass(frozen=True)
class RowMetadata:
    """What is known of each row beside its features. Each array is (rows,)."""

    FILE_STEM: ClassVar[str] = "rows"

    labels: Numbers  # Positions in the schema's classes or in the `LabelSets`, or else floats.
    numbers: Ints  # Counted from 1 in the row's file.
    from_test_file: Bools
    duplicate_ids: Ints  # Equal for rows with equal features.
    groups: Ints  # Empty without a `Grouping`.

    def get_groups(self, rows: Ints | slice) -> Ints | None:
        """Return the groups of those rows, or None if the rows are not grouped."""
        return self.groups[rows] if len(self.groups) else None
