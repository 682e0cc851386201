"""A space: all the settings that decide which rows are neighbours."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from knnlab.common.types import Floats, Ints, Numbers
from knnlab.preprocess.editing import EDITINGS, Sample
from knnlab.preprocess.scaling import Scaler
from knnlab.search.engine import SearchOptions

Map = Callable[[Floats], Floats]
Transform = Callable[
    [Floats, Ints], Map
]  # Learns a map from scaled training rows and their labels.


@dataclass(frozen=True)
class Preprocessor:
    """What a space has learnt from some training rows."""

    scaler: Scaler
    levels: Ints
    metric: str
    map: Map | None = None

    def apply(self, rows: Numbers) -> Floats:
        """Any rows (rows, features) as the search sees them."""
        scaled = self.scaler.encode(rows, self.levels, self.metric)
        return self.map(scaled) if self.map else scaled


@dataclass(frozen=True)
class Space:
    scaling: str = "none"
    metric: str = "euclidean"
    editing: str = "none"
    editing_k: int = 3
    transform: Transform | None = None

    @property
    def only_scales(self) -> bool:
        """Whether scaling is all that it learns. A field that is added later counts by itself."""
        return self == Space(self.scaling, self.metric, editing_k=self.editing_k)

    def fit(self, scaler: Scaler, rows: Numbers, labels: Ints, levels: Ints) -> Preprocessor:
        """`scaler` is that of these training `rows`."""
        scaling = Preprocessor(scaler, levels, self.metric)
        if self.transform is None:
            return scaling
        return Preprocessor(
            scaler, levels, self.metric, self.transform(scaling.apply(rows), labels)
        )

    def kept(self, own: Preprocessor, rows: Numbers, labels: Ints, options: SearchOptions) -> Ints:
        """The numbers of the training rows that editing keeps, rising."""
        if self.editing == "none":
            return np.arange(len(labels))
        sample = Sample(own.apply(rows), labels, self.metric, self.editing_k, options)
        return EDITINGS[self.editing].keep(sample)
