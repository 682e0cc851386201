"""The labelled rows as later steps see them: those of `data.path`, then those of `test_path`."""

from dataclasses import dataclass
from typing import ClassVar

from knnlab.arrays.types import Bools, Ints, Numbers


@dataclass(frozen=True)
class Features:
    """`values` (rows, features) and `levels` (features,), as `preprocess.scaling` takes them."""

    values: Numbers
    levels: Ints


@dataclass(frozen=True)
class Grouping:
    """What keeps rows together: their value in `column`, or without one, equal features.

    An `automatic` one was not asked for, and moves no row of a fixed test set. An `inherited`
    one is that of an ablation's base.
    """

    column: str | None = None
    automatic: bool = False
    inherited: bool = False


@dataclass(frozen=True)
class RowMetadata:
    """Each is (rows,). `numbers` count from 1 in the row's file, and `twins` are equal for rows
    with equal features. `groups` is empty without a `Grouping`.
    """

    FILE_STEM: ClassVar[str] = "rows"

    labels: Ints
    numbers: Ints
    from_test_file: Bools
    duplicate_ids: Ints
    groups: Ints

    def get_groups(self, rows: Ints | slice) -> Ints | None:
        return self.groups[rows] if len(self.groups) else None
