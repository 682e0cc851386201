"""The labelled rows that models are selected on."""

from dataclasses import dataclass, replace

from knnlab.arrays.column_types import ColumnTypes
from knnlab.arrays.types import Ints, Matrix, Numbers
from knnlab.targets.target import Target


@dataclass(frozen=True)
class LabelledData:
    """Unscaled `features` (rows, features) of these `types`, and a label `y` for each row.

    Rows with equal features have equal `duplicate_ids`. Rows with equal `groups` are not
    independent, so a learnt distance lets none of them rely on another.
    """

    features: Matrix
    types: ColumnTypes
    y: Numbers
    target: Target
    duplicate_ids: Ints
    groups: Ints | None = None

    def __len__(self) -> int:
        return len(self.y)

    def take_features(self, rows: Ints) -> Matrix:
        """Return the features of those sorted rows, without a copy if they are all the rows."""
        is_all = len(rows) == len(self) and bool((rows[1:] > rows[:-1]).all())
        return self.features if is_all else self.features[rows]

    def take(self, rows: Ints | slice) -> "LabelledData":
        """Return those rows."""
        return replace(
            self,
            features=self.features[rows],
            y=self.y[rows],
            duplicate_ids=self.duplicate_ids[rows],
            groups=None if self.groups is None else self.groups[rows],
        )
