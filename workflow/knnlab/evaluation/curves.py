"""How well a probability ranks the rows of one class, at every cut-off.

An *influence* is what each row adds to a score's error. Their squares add up to its variance.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knnlab.arrays.types import Bools, Floats, Ints


@dataclass(frozen=True)
class Curve:
    """The distinct probabilities, highest first, and the positives and negatives that have each.

    Rows with one probability are never told apart.
    """

    levels: Floats
    hits: Ints
    misses: Ints

    @cached_property
    def table(self) -> Floats:
        """(4, levels): true positives, false negatives, false positives and true negatives, if
        the rows down to each level are flagged.
        """
        hits, misses = np.cumsum(self.hits, dtype=float), np.cumsum(self.misses, dtype=float)
        return np.array([hits, hits[-1] - hits, misses, misses[-1] - misses])

    @property
    def precision(self) -> Floats:
        return np.asarray(self.table[0] / (self.table[0] + self.table[2]))

    @property
    def recall(self) -> Floats:
        return np.asarray(self.table[0] / self.hits.sum())

    @property
    def false_positive_rate(self) -> Floats:
        """The share of the negatives that are flagged."""
        return np.asarray(self.table[2] / self.misses.sum())

    @property
    def cutoffs(self) -> Floats:
        """Midway between each level and the next. The last is the lowest level itself."""
        return np.append((self.levels[:-1] + self.levels[1:]) / 2, self.levels[-1])

    @property
    def roc_auc(self) -> float:
        """The chance that a positive row outranks a negative one; a tie counts half."""
        return float(
            self.misses @ (self.table[0] - self.hits / 2) / self.hits.sum() / self.misses.sum()
        )

    @property
    def average_precision(self) -> float:
        return float(self.precision @ self.hits / self.hits.sum())

    def auc_influence(self) -> Floats:
        """(2, levels): of a negative row and of a positive one (DeLong and others, 1988)."""
        counts = np.array([[self.misses.sum()], [self.hits.sum()]], dtype=float)
        places = np.array([self.table[0] - self.hits / 2, self.table[3] + self.misses / 2])
        return np.asarray(
            (places / counts[::-1] - self.roc_auc) / np.sqrt(counts * (counts - 1).clip(1))
        )

    def precision_influence(self) -> Floats:
        """(2, levels): likewise for the average precision. A row sways every level below it."""
        precision, shares = self.precision, self.hits / (self.table[0] + self.table[2])
        harm, help_ = (np.cumsum((own * shares)[::-1])[::-1] for own in (precision, 1 - precision))
        return np.asarray(
            np.array([-harm, precision - self.average_precision + help_]) / self.hits.sum()
        )


def build_curve(positive: Bools, probability: Floats) -> tuple[Curve, Ints]:
    """The curve, and each row's level on it."""
    levels, level = np.unique(-probability, return_inverse=True)
    hits, misses = (np.bincount(level[rows], None, len(levels)) for rows in (positive, ~positive))
    return Curve(0 - levels, hits, misses), level
