"""Tuning the cut-off: the probability from which a row is predicted positive."""

import numpy as np

from knnlab.arrays.types import Bools, Floats, Ints
from knnlab.constants import TOLERANCE
from knnlab.evaluation.curves import Curve, build_curve
from knnlab.evaluation.predictions import Predictions
from knnlab.evaluation.scoring import score_tables
from knnlab.methods.scores import SCORES
from knnlab.methods.selection import CutoffRule, ScoringOptions

_NEUTRAL_CUTOFF = 0.5


def rank_positives(predictions: Predictions, options: ScoringOptions) -> Curve:
    """Count the positive and negative rows at each probability of the positive class."""
    assert options.positive is not None
    is_positive = predictions.y_true == options.positive
    curve, _ = build_curve(is_positive, predictions.dense_probabilities[:, options.positive])
    return curve


def tune_cutoff(
    predictions: Predictions, rule: CutoffRule, options: ScoringOptions
) -> float | None:
    """Return the rule's cut-off for these predictions, or None if none meets its constraint."""
    if rule.fixed is not None:
        return rule.fixed
    curve = rank_positives(predictions, options)
    position, is_allowed = choose_cutoff(curve.table, rule, options)
    if is_allowed:
        return float(curve.cutoffs[position])
    if rule.constrained_rate:
        return None
    return _NEUTRAL_CUTOFF  # All rows have the same probability, so no cut-off separates them.


def choose_cutoff(tables: Floats, rule: CutoffRule, options: ScoringOptions) -> tuple[Ints, Bools]:
    """Choose among cut-offs, given their confusion tables (4, ..., cut-offs) as `Curve.table`.

    Return the position of the best, or of the middle one if several tie, and whether any cut-off is
    allowed. One is not allowed if it predicts one class for every row, or misses the constraint.
    """
    true_positives, false_negatives, false_positives, true_negatives = tables
    # This mask starts as the cut-offs that predict both classes, and each test below narrows it.
    is_best = (true_positives + false_positives > 0) & (false_negatives + true_negatives > 0)
    criteria = [rule.score]
    if rule.constrained_rate:
        is_best &= score_tables(rule.constrained_rate, tables, options) >= rule.minimum - TOLERANCE
        criteria.append(rule.constrained_rate)  # Of equal scores, the higher rate is better.
    for name in criteria:
        merit = np.where(is_best, SCORES[name].sign * score_tables(name, tables, options), -np.inf)
        top = merit.max(axis=-1, keepdims=True)
        is_best &= merit >= top - np.abs(top) * TOLERANCE
    n_best_so_far = is_best.cumsum(axis=-1)
    n_best = n_best_so_far[..., -1:]
    middle = np.argmax(n_best_so_far > n_best // 2, axis=-1)
    return middle, is_best.any(axis=-1)


def find_best_rate(predictions: Predictions, rule: CutoffRule, options: ScoringOptions) -> float:
    """Return the highest constrained rate of any cut-off that predicts both classes."""
    assert rule.constrained_rate
    tables = rank_positives(predictions, options).table
    tables = tables[:, :-1]  # The last cut-off predicts every row positive.
    return float(score_tables(rule.constrained_rate, tables, options).max(initial=0))
