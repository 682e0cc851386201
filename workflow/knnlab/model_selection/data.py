"""The labelled rows that models are selected on."""

from dataclasses import dataclass, field, replace

from knnlab.arrays.column_types import ColumnTypes
from knnlab.arrays.types import Ints, Matrix, Numbers
from knnlab.targets.target import Target


@dataclass(frozen=True)
class LabelledData:
    """Unscaled `features` (rows, features) of these `types`, and a label `y` for each row.

    Rows with equal features have equal `duplicate_ids`. Rows with equal `groups` are not
    independent, so a learnt distance lets none of them rely on another. `embeddings` has the
    rows' vectors (rows, dimensions) by the name of each pretrained encoder.
    """

    features: Matrix
    types: ColumnTypes
    y: Numbers
    target: Target
    duplicate_ids: Ints
    groups: Ints | None = None
    embeddings: dict[str, Numbers] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.y)

    def encoded_by(self, encoder: str | None) -> "LabelledData":
        """Return the data with an encoder's vectors as its features, or as it is if it has none."""
        if encoder not in self.embeddings:
            return self
        vectors = self.embeddings[encoder]
        types = ColumnTypes.for_numbers(vectors.shape[1])
        return replace(self, features=vectors, types=types, embeddings={})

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
            embeddings={name: vectors[rows] for name, vectors in self.embeddings.items()},
        )
