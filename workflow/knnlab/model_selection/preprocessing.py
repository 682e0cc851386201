"""The fitted preprocessing of many splits: scaling, then any transform, then any editing.

Cross-validation, testing and the final model all go through `FittedPreprocessing`. The workflow
saves its stages one by one, and the estimator has `PreprocessingCache` fit them in memory.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from knnlab.arrays.types import Floats, Ints, Numbers
from knnlab.backend.choice import Backend
from knnlab.methods.candidates import DistanceSpec, list_dimensions
from knnlab.methods.editings import EDITINGS
from knnlab.methods.metrics import get_metric
from knnlab.model_selection.data import LabelledData
from knnlab.model_selection.split_maps import SplitMaps, fit_split_maps
from knnlab.model_selection.split_scalers import SplitScalers, fit_split_scalers
from knnlab.model_selection.splits import Split, Splits, sum_row_values
from knnlab.preprocess.editing import EditingSet
from knnlab.preprocess.preprocessor import Preprocessor
from knnlab.preprocess.whitening import fit_whitening
from knnlab.search.neighbours import RowValues


@dataclass(frozen=True)
class KeptRows:
    """Which of each split's training rows editing kept, as packed bits (splits, bytes)."""

    FILE_STEM: ClassVar[str] = "kept"

    bits: Numbers

    def get_rows(self, split: Split) -> Ints:
        """Return the numbers of one split's kept rows."""
        return split.train[np.flatnonzero(np.unpackbits(self.bits[split.number]))]

    def count_rows(self) -> Ints:
        """Return how many rows each split kept."""
        return np.asarray(np.bitwise_count(self.bits).sum(axis=1))


@dataclass(frozen=True)
class TrainingTotals:
    """Each split's number of rows that can be neighbours, and the sum of their encoded labels.

    `totals` is (splits, columns), as `Target.encode` has them.
    """

    FILE_STEM: ClassVar[str] = "totals"

    n_rows: Ints
    totals: Floats


@dataclass(frozen=True)
class FittedPreprocessing:
    """All that each of some `splits` has learnt from its training rows, under one `distance`."""

    data: LabelledData
    splits: Splits
    distance: DistanceSpec
    scalers: SplitScalers
    maps: SplitMaps | None = None
    kept: KeptRows | None = None

    def get_preprocessor(self, split: Split) -> Preprocessor:
        """Return what turns features into points in one split. Any whitening is fitted here."""
        linear_map = (
            self.maps.get_map(split.number, self.distance.dimensions) if self.maps else None
        )
        scaler = self.scalers.get_scaler(split)
        preprocessor = Preprocessor(self.data.types, scaler, self.distance, linear_map)
        if not get_metric(self.distance.metric).whitens:
            return preprocessor
        points = preprocessor.transform(self.data.take_features(split.train))
        return replace(preprocessor, whitening=fit_whitening(points))

    def get_training_rows(self, split: Split) -> Ints:
        """Return the rows that can be neighbours in one split, which editing may have thinned."""
        return self.kept.get_rows(split) if self.kept else split.train

    def fit_editing(
        self, backend: Backend, progress: Callable[[int], None] | None = None
    ) -> KeptRows:
        """Apply the distance's editing rule to each split. `progress` is told as each is done."""
        edit = EDITINGS[self.distance.editing].edit
        most_rows = int(self.splits.train_sizes.max())
        bits = []
        for split in self.splits:
            preprocessor = self.get_preprocessor(split)
            points = preprocessor.transform(self.data.take_features(split.train))
            labels = split.get_labels(self.data.y)[split.train]
            rows = EditingSet(points, labels, preprocessor.metric, self.distance.editing_k, backend)
            is_kept = np.zeros(most_rows, dtype=bool)
            is_kept[edit(rows)] = True
            bits.append(np.packbits(is_kept))
            if progress:
                progress(1)
        return KeptRows(np.array(bits))


def sum_training_labels(
    encode: Callable[[Numbers], RowValues], y: Numbers, splits: Splits, kept: KeptRows | None
) -> TrainingTotals:
    """Count each split's training rows after any editing, and sum their encoded labels."""
    totals = []
    for repeat in splits.repeats:
        values = encode(repeat.get_labels(y))
        if kept is None:
            totals.append(repeat.sum_training_values(values))
        else:
            totals.append(
                np.array([sum_row_values(values, kept.get_rows(split)) for split in repeat])
            )
    n_rows = splits.train_sizes if kept is None else kept.count_rows()
    return TrainingTotals(n_rows, np.concatenate(totals))


class PreprocessingCache:
    """Fits the preprocessing of several `distances` in memory, sharing their scalers and maps.

    `always_fill` is as in `fit_split_scalers`, and `is_quick` as in `TrainingSet`.
    """

    def __init__(
        self,
        data: LabelledData,
        splits: Splits,
        distances: list[DistanceSpec],
        backend: Backend,
        always_fill: bool = False,
        is_quick: bool = False,
    ) -> None:
        self._data = data
        self._splits = splits
        self._distances = distances
        self._backend = backend
        self._always_fill = always_fill
        self._is_quick = is_quick
        self._scalers: dict[tuple[str | None, str], SplitScalers] = {}
        self._maps: dict[tuple[str | None, str, str], SplitMaps] = {}

    def fit(self, distance: DistanceSpec) -> FittedPreprocessing:
        """Return the fitted preprocessing of one of the distances."""
        scalers = self._fit_scalers(distance)
        maps = self._fit_maps(distance, scalers) if distance.learns_map else None
        fitted = FittedPreprocessing(scalers.data, self._splits, distance, scalers, maps)
        if distance.editing == "none":
            return fitted
        return replace(fitted, kept=fitted.fit_editing(self._backend))

    def _fit_scalers(self, distance: DistanceSpec) -> SplitScalers:
        key = (distance.encoder, distance.normalization)
        if key not in self._scalers:
            data = self._data.encoded_by(distance.encoder)
            self._scalers[key] = fit_split_scalers(
                data, self._splits, distance.normalization, self._backend.threads, self._always_fill
            )
        return self._scalers[key]

    def _fit_maps(self, distance: DistanceSpec, scalers: SplitScalers) -> SplitMaps:
        key = (distance.encoder, distance.normalization, distance.transform)
        if key not in self._maps:
            dimensions = list_dimensions(self._distances, distance.transform)
            self._maps[key] = fit_split_maps(
                scalers.data,
                self._splits,
                scalers,
                distance.transform,
                dimensions,
                self._backend.threads,
                self._is_quick,
            )
        return self._maps[key]
