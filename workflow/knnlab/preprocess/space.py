"""A space: all the settings that decide which rows are neighbours."""

from dataclasses import dataclass

import numpy as np

from knnlab.common.types import Floats, Ints, Numbers
from knnlab.preprocess.editing import EDITINGS, Sample
from knnlab.preprocess.maps import Dimensions, Map
from knnlab.preprocess.scaling import Scaler
from knnlab.search.engine import SearchOptions

_CELLS_AT_ONCE = 2**22


def for_transform(scaler: Scaler, rows: Numbers, levels: Ints) -> Floats:
    """The rows as a transform sees them, whatever the metric that follows it."""
    return scaler.encode(rows, levels, "euclidean")


@dataclass(frozen=True)
class Preprocessor:
    """What a space has learnt from some training rows."""

    scaler: Scaler
    levels: Ints
    metric: str
    map: Map | None = None

    def apply(self, rows: Numbers) -> Floats:
        """Any rows (rows, features) as the search sees them."""
        if self.map is None:
            return self.scaler.encode(rows, self.levels, self.metric)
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
