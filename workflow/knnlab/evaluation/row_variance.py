"""How much the difference between two models' scores depends on which rows were tested.

The independent *units* are the groups if there are any, and otherwise the rows. A prediction's
*influence* is what it adds to the difference's error, so the variance is the sum of the squares of
the units' influences.
"""

import math
from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.evaluation.intervals import estimate_unit_variance
from knnlab.evaluation.split_predictions import SplitPredictions
from knnlab.evaluation.trials import Trials, compute_effective_count, renumber
from knnlab.methods.scores import SCORES
from knnlab.methods.selection import ScoringOptions


@dataclass(frozen=True)
class RowVariance:
    """The `variance` of a difference over the test units, with its degrees of freedom.

    `influence` has an entry for each prediction. `one_disagreement` is the variance that one more
    disagreement between the models would add.
    """

    variance: float
    degrees_of_freedom: float
    influence: Floats
    one_disagreement: float


def estimate_row_variance(
    base: SplitPredictions,
    variant: SplitPredictions,
    score: str,
    groups: Ints | None,
    options: ScoringOptions,
) -> RowVariance:
    """Estimate the variance from two models' predictions for the same rows."""
    is_over_all_classes = SCORES[score].of == "classes" or options.positive is None
    if SCORES[score].rates and is_over_all_classes and base.task == "classification":
        return _estimate_for_mean_of_rates(base, variant, score, groups)
    return _estimate_from_influence(base, variant, score, groups, options)


def _estimate_for_mean_of_rates(
    base: SplitPredictions, variant: SplitPredictions, score: str, groups: Ints | None
) -> RowVariance:
    """Estimate the variance for accuracy, balanced accuracy or macro F1."""
    rows = renumber(base.row)
    units = rows if groups is None else renumber(groups)
    base_trials = Trials.from_predictions(score, base.y_true, base.y_pred)
    variant_trials = Trials.from_predictions(score, base.y_true, variant.y_pred)

    def sum_influence(unit_of_prediction: Ints) -> Floats:
        of_base = base_trials.sum_residuals(unit_of_prediction)
        return variant_trials.sum_residuals(unit_of_prediction) - of_base

    def compute_typical_squared_weight(unit_of_prediction: Ints) -> float:
        """Return the mean of the units' squared weights, each counted in proportion to itself."""
        base_weights = base_trials.sum_weights(unit_of_prediction)
        variant_weights = variant_trials.sum_weights(unit_of_prediction)
        squares = np.square((base_weights + variant_weights) / 2)
        return float(np.square(squares).sum() / squares.sum())

    # The fewer disagreements were seen, the likelier it is that the next is a whole group's.
    n_seen = len(np.unique(rows[base.y_pred != variant.y_pred]))
    of_row = compute_typical_squared_weight(rows)
    of_unit = compute_typical_squared_weight(units)
    one_disagreement = (n_seen * of_row + of_unit) / (n_seen + 1)
    if base_trials.is_f1:  # A mistake lowers the F1 of two classes.
        one_disagreement *= (1 + base_trials.rates.min()) ** 2
    if groups is None:
        n_units = float(rows.max() + 1)
    else:
        n_units = compute_effective_count(base_trials.sum_weights(units))
    return RowVariance(
        variance=float(np.square(sum_influence(units)).sum()),
        degrees_of_freedom=n_units - 1,
        influence=sum_influence(np.arange(len(rows))),
        one_disagreement=one_disagreement,
    )


def _estimate_from_influence(
    base: SplitPredictions,
    variant: SplitPredictions,
    score: str,
    groups: Ints | None,
    options: ScoringOptions,
) -> RowVariance:
    """Estimate the variance for any other score. For one split's AUC, it is DeLong's."""
    base_estimate = base.estimate(score, options)
    variant_estimate = variant.estimate(score, options)
    influence = variant_estimate.influence - base_estimate.influence
    over_units = estimate_unit_variance(base, influence, groups)
    variance = over_units.variance
    degrees_of_freedom = over_units.degrees_of_freedom
    rates = SCORES[score].rates
    if groups is not None and rates in ("positives", "negatives"):
        # Only the groups that hold a class say anything about its recall.
        is_positive = base.y_true == options.positive
        is_in_class = is_positive if rates == "positives" else ~is_positive
        n_groups = len(np.unique(groups[is_in_class]))
        degrees_of_freedom = max(1, min(degrees_of_freedom, n_groups - 1))
        variance *= 1 + 1 / degrees_of_freedom
    mistake_size = max(base_estimate.mistake_size, variant_estimate.mistake_size)
    one_disagreement = mistake_size**2 * math.sqrt(over_units.rows_per_unit)
    return RowVariance(variance, degrees_of_freedom, influence, one_disagreement)
