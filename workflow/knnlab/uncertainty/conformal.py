"""Conformal sets of classes and intervals of numbers, calibrated on out-of-fold predictions.

A label's *nonconformity* says how badly it fits a row's prediction. A row's set holds every label
whose nonconformity is at most a threshold, which is a quantile of the true labels' nonconformity in
cross-validation (Vovk, 2015, "Cross-conformal predictors").
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Bools, Floats, Ints, Matrix, Numbers, to_dense
from knnlab.constants import TOLERANCE
from knnlab.records.uncertainty import ConformalRule, CoverageSettings
from knnlab.search.neighbours import Neighbours

DEPTH = 32  # The number of neighbours that sets and intervals look at, whatever k is.
_NEIGHBOURS_FOR_SPREAD = 10
_CLASS_WITHOUT_NEIGHBOUR = 3.0  # No other nonconformity of a class is as large.
_TIE_BREAKING_WEIGHT = 1e-5
# The predictions that selected a model are optimistic, so the level is raised by this many standard
# errors. Without that, simulated studies of 100 rows covered 88% at a level of 90%.
_MARGIN_FOR_TUNING = 0.5
_CELLS_AT_ONCE = 2**21


@dataclass(frozen=True)
class Evidence:
    """All that the nonconformity of some predicted rows is computed from.

    `y_pred` is (rows,) and `probabilities` is (rows, classes), without columns in a regression.
    The indices of the rows' `neighbours` point into `y`, the labels of the training rows.
    """

    y_pred: Numbers
    probabilities: Matrix
    neighbours: Neighbours
    y: Numbers

    def iter_chunks(self, n_columns: int) -> Iterator[tuple[slice, Floats, Numbers]]:
        """Yield each slice of the rows, with its neighbours' distances and labels (rows, depth).

        The slices are short enough for the caller to make an array (rows, `n_columns`).
        """
        step = max(1, _CELLS_AT_ONCE // max(n_columns, self.neighbours.depth))
        for start in range(0, len(self.neighbours), step):
            chunk = self.neighbours.take_range(start, start + step)
            labels = self.y[chunk.indices[:, :DEPTH]]
            yield slice(start, start + step), chunk.distances[:, :DEPTH], labels


def calibrate_sets(
    evidence: Evidence, y_true: Ints, groups: Ints, settings: CoverageSettings
) -> ConformalRule:
    """Return the thresholds for sets of classes. Independent rows have different `groups`."""
    scores = np.empty(len(y_true))
    for rows, nonconformity in _iter_class_nonconformity(evidence):
        scores[rows] = np.take_along_axis(nonconformity, y_true[rows, None], axis=1)[:, 0]
    if not settings.per_class:
        return ConformalRule(settings, [_find_threshold(scores, groups, settings)])
    masks = (y_true == label for label in range(evidence.probabilities.shape[1]))
    thresholds = [_find_threshold(scores[mask], groups[mask], settings) for mask in masks]
    return ConformalRule(settings, thresholds)


def predict_sets(evidence: Evidence, rule: ConformalRule) -> Bools:
    """Return a mask (rows, classes) of the classes in each row's set."""
    thresholds = np.array([math.inf if each is None else each for each in rule.thresholds])
    sets = np.zeros(evidence.probabilities.shape, dtype=bool)
    for rows, nonconformity in _iter_class_nonconformity(evidence):
        sets[rows] = nonconformity <= thresholds + TOLERANCE
    return sets


def calibrate_intervals(
    evidence: Evidence, y_true: Floats, groups: Ints, settings: CoverageSettings
) -> ConformalRule:
    """Return the threshold for intervals. Independent rows have different `groups`.

    The nonconformity is the error over the neighbours' spread. Their mean spread is added to that,
    or a row whose neighbours happen to agree would get an interval of no width.
    """
    spreads = _measure_spreads(evidence)
    added_spread = float(spreads.mean()) or 1.0
    scores = np.abs(y_true - evidence.y_pred) / (spreads + added_spread)
    return ConformalRule(settings, [_find_threshold(scores, groups, settings)], added_spread)


def predict_intervals(evidence: Evidence, rule: ConformalRule) -> Floats:
    """Return each row's lower and upper bound, as (rows, 2)."""
    (threshold,) = rule.thresholds
    factor = math.inf if threshold is None else threshold
    half_widths = factor * (_measure_spreads(evidence) + rule.added_spread)
    return np.column_stack([evidence.y_pred - half_widths, evidence.y_pred + half_widths])


def count_rows_needed(level: float) -> int:
    """Return the fewest independent rows, or groups, from which a level can be calibrated."""
    return math.ceil(level / (1 - level) - TOLERANCE)


def _find_threshold(scores: Floats, groups: Ints, settings: CoverageSettings) -> float | None:
    """Return the quantile that a new row's score stays within, or None if there are too few.

    A new row is one more among n independent ones, so the level is raised by the factor 1 + 1/n.
    """
    n_groups = len(np.unique(groups))
    level = settings.level
    if n_groups < max(1, count_rows_needed(level)):
        return None
    margin = _MARGIN_FOR_TUNING * math.sqrt(level * (1 - level) / n_groups)
    share = level * (1 + 1 / n_groups) + (margin if settings.is_tuned else 0)
    rank = math.ceil(len(scores) * share - TOLERANCE)
    return float(np.sort(scores)[min(rank, len(scores)) - 1])


def _iter_class_nonconformity(evidence: Evidence) -> Iterator[tuple[slice, Floats]]:
    """Yield each slice of the rows, with each class's nonconformity (rows, classes).

    It is 0 for the predicted class, and 1 minus the probability for another class that has votes.
    With a small k most classes have none, and would all enter a set at once. So such a class gets
    2 - d / d_class, where d is the distance to the nearest row, and d_class to the nearest row of
    that class. A tiny multiple of the same term breaks ties between classes with equal votes.
    """
    for rows, distances, labels in evidence.iter_chunks(evidence.probabilities.shape[1]):
        probabilities = to_dense(evidence.probabilities[rows])
        positions = np.arange(len(probabilities))
        distance_ratios = np.ones(distances.shape)
        np.divide(distances[:, :1], distances, out=distance_ratios, where=distances > 0)
        by_distance = np.where(
            np.isfinite(distances), 2 - distance_ratios, _CLASS_WITHOUT_NEIGHBOUR
        )
        nonconformity = np.full(probabilities.shape, _CLASS_WITHOUT_NEIGHBOUR)
        np.minimum.at(nonconformity, (positions[:, None], labels), by_distance)
        by_votes = 1 - probabilities + _TIE_BREAKING_WEIGHT * (nonconformity - 1)
        nonconformity = np.where(probabilities > 0, by_votes, nonconformity)
        nonconformity[positions, evidence.y_pred[rows]] = 0
        yield rows, nonconformity


def _measure_spreads(evidence: Evidence) -> Floats:
    """Return the root mean square difference between each prediction and its nearest labels."""
    spreads = np.empty(len(evidence.y_pred))
    for rows, distances, labels in evidence.iter_chunks(1):
        nearest = slice(_NEIGHBOURS_FOR_SPREAD)
        squares = np.square(labels[:, nearest] - evidence.y_pred[rows, None])
        spreads[rows] = np.sqrt(np.mean(squares, axis=1, where=np.isfinite(distances[:, nearest])))
    return spreads
