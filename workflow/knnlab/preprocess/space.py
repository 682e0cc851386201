"""A space: all the settings that decide which rows are neighbours."""

from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Ints, Matrix, Numbers, is_sparse
from knnlab.preprocess.editing import EDITINGS, Sample
from knnlab.preprocess.maps import Dimensions, Map
from knnlab.preprocess.scaling import Scaler, is_text
from knnlab.search.engine import SearchOptions

_CELLS_AT_ONCE = 2**22


def for_transform(scaler: Scaler, rows: Matrix, levels: Ints) -> Matrix:
    """The rows as a transform sees them, whatever the metric. Only text stays sparse."""
    if is_sparse(rows) and not is_text(levels):
        from knnlab.arrays.sparse import densify

        rows = densify(rows, "A transform centres them. Do without model.transform and --auto.")
    return scaler.encode(rows, levels, "euclidean")


@dataclass(frozen=True)
class Preprocessor:
    """What a space has learnt from some training rows."""

    scaler: Scaler
    levels: Ints
    metric: str
    map: Map | None = None

    def apply(self, rows: Matrix, threads: int = 1) -> Matrix:
        """Any rows (rows, features) as the search sees them."""
        if self.map is None:
            return self.scaler.for_search(rows, self.levels, self.metric, threads)
        if is_text(self.levels):
            return self.map.apply(for_transform(self.scaler, rows, self.levels))
        step = max(1, _CELLS_AT_ONCE // int(self.levels.clip(1).sum()))
        pieces = (rows[start : start + step] for start in range(0, len(rows) or 1, step))
        return np.vstack(
            [self.map.apply(for_transform(self.scaler, p, self.levels)) for p in pieces]
        )


@dataclass(frozen=True)
class Space:
    scaling: str = "none"
    metric: str = "euclidean"
    editing: str = "none"
    editing_k: int = 3
    transform: str = "none"
    dimensions: Dimensions = None
    terms: str | None = None

    @property
    def method(self) -> str:
        """As `scaling.fit` takes it."""
        return self.terms or self.scaling

    @property
    def only_scales(self) -> bool:
        """Whether scaling is all that it learns. A field that is added later counts by itself."""
        return self == Space(self.scaling, self.metric, editing_k=self.editing_k)

    def kept(self, own: Preprocessor, rows: Numbers, labels: Ints, options: SearchOptions) -> Ints:
        """The numbers of the training rows that editing keeps, rising."""
        if self.editing == "none":
            return np.arange(len(labels))
        sample = Sample(own.apply(rows), labels, self.metric, self.editing_k, options)
        return EDITINGS[self.editing].keep(sample)
