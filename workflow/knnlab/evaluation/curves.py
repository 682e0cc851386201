"""The ROC and precision-recall curves: how well a probability ranks the rows of one class.

A row's *influence* is what it adds to a score's error, so the squares of all the rows' influences
add up to the score's variance.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knnlab.arrays.types import Bools, Floats, Ints


@dataclass(frozen=True)
class Curve:
    """The numbers of positive and negative rows at each distinct probability.

    `levels` holds the probabilities, highest first. `hits` counts the positive rows at each level,
    and `misses` the negative ones. No cut-off separates two rows with the same probability.
    """

    levels: Floats
    hits: Ints
    misses: Ints

    @cached_property
    def table(self) -> Floats:
        """The confusion tables (4, levels) if the rows down to each level are predicted positive.

        The four are the true positives, false negatives, false positives and true negatives.
        """
        true_positives = np.cumsum(self.hits, dtype=float)
        false_positives = np.cumsum(self.misses, dtype=float)
        false_negatives = true_positives[-1] - true_positives
        true_negatives = false_positives[-1] - false_positives
        return np.array([true_positives, false_negatives, false_positives, true_negatives])

    @property
    def precision(self) -> Floats:
        """The share of the predicted positives that are positive, at each level."""
        true_positives, _, false_positives, _ = self.table
        return np.asarray(true_positives / (true_positives + false_positives))

    @property
    def recall(self) -> Floats:
        """The share of the positive rows that are predicted positive, at each level."""
        true_positives, _, _, _ = self.table
        return np.asarray(true_positives / self.hits.sum())

    @property
    def false_positive_rate(self) -> Floats:
        """The share of the negative rows that are predicted positive, at each level."""
        _, _, false_positives, _ = self.table
        return np.asarray(false_positives / self.misses.sum())

    @property
    def cutoffs(self) -> Floats:
        """The probability midway between each level and the next, or for the last its own."""
        return np.append((self.levels[:-1] + self.levels[1:]) / 2, self.levels[-1])

    @property
    def roc_auc(self) -> float:
        """The chance that a positive row outranks a negative one, with a tie counting half."""
        return float(self.misses @ self._positives_above / self.hits.sum() / self.misses.sum())

    @property
    def average_precision(self) -> float:
        """The mean of the precisions at the positive rows' levels."""
        return float(self.precision @ self.hits / self.hits.sum())

    @property
    def _positives_above(self) -> Floats:
        """The number of positive rows above each level, and half of those at it."""
        true_positives, _, _, _ = self.table
        return np.asarray(true_positives - self.hits / 2)

    def compute_auc_influence(self) -> Floats:
        """Return the influences (2, levels) on the ROC AUC of a negative row and a positive one.

        They give the variance of DeLong and others (1988).
        """
        _, _, _, true_negatives = self.table
        negatives_below = true_negatives + self.misses / 2
        class_sizes = np.array([[self.misses.sum()], [self.hits.sum()]], dtype=float)
        # A row's placement is the share of the other class that it is rightly ranked against.
        placements = np.array([self._positives_above, negatives_below]) / class_sizes[::-1]
        divisors = np.sqrt(class_sizes * (class_sizes - 1).clip(1))
        return np.asarray((placements - self.roc_auc) / divisors)

    def compute_precision_influence(self) -> Floats:
        """Return the influences (2, levels) on average precision of a negative and a positive row.

        A row changes the precision at its own level, and at every level below it.
        """
        true_positives, _, false_positives, _ = self.table
        precision = self.precision
        weights = self.hits / (true_positives + false_positives)
        loss = _sum_from_end(precision * weights)
        gain = _sum_from_end((1 - precision) * weights)
        of_positive = precision - self.average_precision + gain
        return np.asarray(np.array([-loss, of_positive]) / self.hits.sum())


def _sum_from_end(values: Floats) -> Floats:
    """Return the sum of each value and all those after it."""
    return np.cumsum(values[::-1])[::-1]


def build_curve(is_positive: Bools, probability: Floats) -> tuple[Curve, Ints]:
    """Return the curve of some rows, and the position of each row's probability in its `levels`."""
    negated_levels, level_of_row = np.unique(-probability, return_inverse=True)
    levels = 0 - negated_levels  # Unlike a minus sign, this never gives -0.
    n_positive = np.bincount(level_of_row[is_positive], minlength=len(levels))
    n_negative = np.bincount(level_of_row[~is_positive], minlength=len(levels))
    return Curve(levels, n_positive, n_negative), level_of_row
