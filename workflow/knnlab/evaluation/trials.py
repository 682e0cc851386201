"""A score as a mean of success rates, and how much each test row or group influences it.

Accuracy is one rate. Balanced accuracy has a rate for each class. So has macro F1, since a class's
F1 is 2J / (1 + J), where J is the share of true positives among its true positives, false negatives
and false positives. Sensitivity and its like are one rate among some of the rows.

A *trial* is one prediction's success or failure in one rate. A *unit* is a row or a group, whose
trials are not independent of each other.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knnlab.arrays.types import Bools, Floats, Ints
from knnlab.methods.scores import SCORES, Rates


@dataclass(frozen=True)
class Trials:
    """The trials of a score, as three arrays with an entry for each.

    `prediction` is the position of the trial's prediction, and `rate` the number of the rate that
    it counts for. With `is_f1`, the score is the mean of 2J / (1 + J) over the rates J.
    """

    prediction: Ints
    rate: Ints
    is_success: Bools
    is_f1: bool

    @classmethod
    def from_predictions(
        cls, score: str, y_true: Ints, y_pred: Ints, positive: int | None = None
    ) -> "Trials":
        """Return the trials of a score that is a mean of rates."""
        is_correct = y_true == y_pred
        kind = SCORES[score].rates
        is_f1 = kind == "f1"
        if SCORES[score].of == "table" and positive is not None:
            counted = np.flatnonzero(_mark_counted(kind, y_true == positive, y_pred == positive))
            return cls(counted, np.zeros_like(counted), is_correct[counted], is_f1)

        prediction = np.arange(len(y_true))
        labels = y_true if SCORES[score].averages_classes else np.zeros_like(y_true)
        if is_f1:  # A mistake is also a failed trial of the class that was predicted.
            mistakes = np.flatnonzero(~is_correct)
            prediction = np.concatenate([prediction, mistakes])
            labels = np.concatenate([labels, y_pred[mistakes]])
        return cls(prediction, renumber(labels), is_correct[prediction], is_f1)

    def __len__(self) -> int:
        return len(self.rate)

    @property
    def failures_per_mistake(self) -> int:
        """The number of trials that one wrong prediction fails, which is 2 for macro F1."""
        return 2 if self.is_f1 and len(self.counts) > 1 else 1

    @cached_property
    def counts(self) -> Ints:
        """The number of trials of each rate."""
        return np.bincount(self.rate)

    @cached_property
    def rates(self) -> Floats:
        """The share of each rate's trials that are successes."""
        return np.bincount(self.rate, self.is_success) / self.counts

    @cached_property
    def weights(self) -> Floats:
        """For each trial, how far the score would move if it went the other way."""
        slopes = 2 / (1 + self.rates) ** 2 if self.is_f1 else 1
        weights: Floats = (slopes / len(self.counts) / self.counts)[self.rate]
        return weights

    def compute_terms(self, rates: Floats) -> Floats:
        """Return what each rate would add to the score, if the rates had these values."""
        scores = 2 * rates / (1 + rates) if self.is_f1 else rates
        return scores / len(rates)

    def sum_weights(self, units: Ints) -> Floats:
        """Sum the `weights` of each unit's trials. `units` (predictions,) counts from 0."""
        sums = np.bincount(units[self.prediction], self.weights, minlength=units.max() + 1)
        return np.asarray(sums, dtype=np.float64)

    def sum_residuals(self, units: Ints | None) -> Floats:
        """Sum the weighted residuals of each unit's trials. With None, each trial is a unit.

        The squares of the results add up to the score's variance. A unit pulls a rate towards
        itself, the more so the larger its share of the trials, and its residual is enlarged to make
        up for that (Bell and McCaffrey, 2002). A unit that has all of a rate's trials is measured
        against the mean rate instead.
        """
        if units is None:
            unit_of_trial: Ints = np.arange(len(self))
            n_units = len(self)
        else:
            unit_of_trial = units[self.prediction]
            n_units = int(units.max()) + 1
        cells = unit_of_trial.astype(np.int64) * len(self.counts) + self.rate
        _, cell_of_trial, cell_sizes = np.unique(cells, return_inverse=True, return_counts=True)
        share_of_others = 1 - cell_sizes[cell_of_trial] / self.counts[self.rate]
        has_others = share_of_others > 0
        expected = np.where(has_others, self.rates[self.rate], self.rates.mean())
        shrinkage = np.sqrt(np.where(has_others, share_of_others, 1))
        residuals = self.weights * (self.is_success - expected) / shrinkage
        return np.asarray(np.bincount(unit_of_trial, residuals, n_units), dtype=np.float64)


def _mark_counted(kind: Rates | None, is_positive: Bools, is_predicted_positive: Bools) -> Bools:
    """Return a mask of the predictions among which a rate of two classes is taken."""
    match kind:
        case "positives":
            return is_positive
        case "negatives":
            return ~is_positive
        case "predicted positives":
            return is_predicted_positive
        case "predicted negatives":
            return ~is_predicted_positive
        case _:  # "f1"
            return is_positive | is_predicted_positive


def renumber(values: Ints) -> Ints:
    """Replace each value by its position among the sorted distinct values."""
    _, positions = np.unique(values, return_inverse=True)
    return positions


def compute_effective_count(terms: Floats) -> float:
    """Return how many equal terms the sum of the squares of `terms` is worth (Satterthwaite)."""
    squares = np.square(terms / (np.abs(terms).max() or 1))
    return float(squares.sum() ** 2 / (np.square(squares).sum() or 1))
