"""What a model says of each row beside its prediction, and what it needs in order to say that."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from knnlab.arrays.types import Bools, Floats
from knnlab.methods.candidates import DistanceSpec
from knnlab.records.uncertainty import ConformalRule
from knnlab.uncertainty import conformal
from knnlab.uncertainty.conformal import Evidence
from knnlab.uncertainty.novelty import NoveltyReference


@dataclass(frozen=True)
class Assessment:
    """Each row's mean `distance` to its nearest training rows, and that distance's `novelty`.

    A row without any known feature is infinitely far. `sets` is a mask (rows, classes) and `bounds`
    is (rows, 2). Each has no columns unless a coverage was asked for, and suits the task.
    """

    distance: Floats
    novelty: Floats
    sets: Bools
    bounds: Floats

    @classmethod
    def concatenate(cls, parts: Sequence["Assessment"]) -> "Assessment":
        """Join the assessments of consecutive rows."""
        names = [field.name for field in fields(cls)]
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


@dataclass(frozen=True)
class Calibration:
    """What a model learnt from its training rows about its own predictions.

    The `reference` was measured under `distance`, which has no learnt transform. `reject` is the
    value of `select.reject`.
    """

    distance: DistanceSpec
    reference: NoveltyReference
    conformal: ConformalRule | None = None
    reject: float | None = None

    def assess(self, distances: Floats, is_blank: Bools, evidence: Evidence) -> Assessment:
        """Assess rows that are at those mean distances, given the evidence of their predictions."""
        distances = np.where(is_blank, np.inf, distances)
        sets = np.empty((len(distances), 0), dtype=bool)
        bounds = np.empty((len(distances), 0))
        has_classes = evidence.probabilities.shape[1] > 0
        if self.conformal and has_classes:
            sets = conformal.predict_sets(evidence, self.conformal)
        elif self.conformal:
            bounds = conformal.predict_intervals(evidence, self.conformal)
        return Assessment(distances, self.reference.rank(distances), sets, bounds)
