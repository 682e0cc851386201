"""A score as a mean of success rates, and how much each test row or group sways it.

Accuracy is one rate. Balanced accuracy has a rate for each class. So has macro F1, since a
class's F1 is 2J / (1 + J), where J is its rate of hits among its hits, misses and false alarms.
Sensitivity and its like are one rate among some of the rows.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knnlab.arrays.types import Bools, Floats, Ints
from knnlab.methods.scores import SCORES


@dataclass(frozen=True)
class Trials:
    """Each trial's `prediction`, the `rate` that it counts for, and whether it is a `hit`."""

    prediction: Ints
    rate: Ints
    hit: Bools
    is_f1: bool

    @classmethod
    def from_predictions(
        cls, score: str, actual: Ints, predicted: Ints, positive: int | None = None
    ) -> "Trials":
        right, everyone, rates = actual == predicted, np.arange(len(actual)), SCORES[score].rates
        is_f1 = rates == "f1"
        if SCORES[score].of == "table" and positive is not None:
            has, is_flagged = actual == positive, predicted == positive
            among = {
                "positives": has,
                "negatives": ~has,
                "flagged": is_flagged,
                "cleared": ~is_flagged,
            }
            some = everyone[among.get(str(rates), has | is_flagged)]
            return cls(some, np.zeros_like(some), right[some], is_f1)
        alarms = everyone[~right & is_f1]
        classes = np.concatenate([actual * SCORES[score].averages_classes, predicted[alarms]])
        prediction = np.concatenate([everyone, alarms])
        rate = np.unique(classes, return_inverse=True)[1]
        return cls(prediction, rate, right[prediction], is_f1)

    @property
    def classes_a_mistake_costs(self) -> int:
        return 1 + (self.is_f1 and len(self.counts) > 1)

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.rate)

    @cached_property
    def rates(self) -> Floats:
        return np.bincount(self.rate, self.hit) / self.counts

    def compute_terms(self, rates: Floats) -> Floats:
        """What each rate adds to the score."""
        return (2 * rates / (1 + rates) if self.is_f1 else rates) / len(rates)

    @cached_property
    def weights(self) -> Floats:
        """(trials,): how far the score moves if the trial goes the other way."""
        slopes = 2 / (1 + self.rates) ** 2 if self.is_f1 else 1
        weights: Floats = (slopes / len(self.counts) / self.counts)[self.rate]
        return weights

    def sum_weights(self, units: Ints) -> Floats:
        """`units` (predictions,) numbers the rows or groups from 0."""
        return np.asarray(
            np.bincount(units[self.prediction], self.weights, units.max() + 1), dtype=np.float64
        )

    def sum_residuals(self, units: Ints | None) -> Floats:
        """Each unit's, or each trial's. Their squares add up to the variance.

        A unit pulls a rate towards itself, the more so the larger its share of the trials, and
        its residual is enlarged to make up for that (Bell and McCaffrey, 2002). One that has all
        of a rate's trials is measured against the mean rate instead.
        """
        own = np.arange(len(self.rate)) if units is None else units[self.prediction]
        cells = own.astype(np.int64) * len(self.counts) + self.rate
        _, cell, sizes = np.unique(cells, return_inverse=True, return_counts=True)
        others = 1 - sizes[cell] / self.counts[self.rate]
        centres = np.where(others > 0, self.rates[self.rate], self.rates.mean())
        enlarged = self.weights * (self.hit - centres) / np.sqrt(np.where(others > 0, others, 1))
        count = 0 if units is None else units.max() + 1
        return np.asarray(np.bincount(own, enlarged, count), dtype=np.float64)


def compute_effective_count(sizes: Floats) -> float:
    """How many equal terms a sum of the squares of `sizes` is worth (Satterthwaite)."""
    squares = np.square(sizes / (np.abs(sizes).max() or 1))
    return float(squares.sum() ** 2 / (np.square(squares).sum() or 1))
