"""Tests of whether two settings that were scored on the same test rows really differ.

In every test, p is under 0.05 exactly when the 95% interval excludes 0.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from knnlab.arrays.types import Ints
from knnlab.evaluation import intervals, mcnemar
from knnlab.evaluation.row_variance import estimate_row_variance
from knnlab.evaluation.split_predictions import SplitPredictions
from knnlab.evaluation.training_variance import Tuning, estimate_training_variance
from knnlab.methods.scores import SCORES
from knnlab.methods.selection import ScoringOptions

_ROUNDING = 1e-12  # Scores that differ by less are equal in exact arithmetic.
_MOST_TEST_TO_TRAIN = 2 / 3  # The most test rows for each training row that McNemar's test allows.


@dataclass(frozen=True)
class Difference:
    """The variant's score minus the base's, with its 95% interval and two-sided p.

    `test` names the test that was used: "mcnemar" or "paired_t".
    """

    difference: float
    low: float
    high: float
    p: float
    test: str


def compare(
    base: SplitPredictions,
    variant: SplitPredictions,
    score: str,
    groups: Ints | None,
    options: ScoringOptions = ScoringOptions(),
    tunings: tuple[Tuning, Tuning] = (Tuning(), Tuning()),
) -> Difference:
    """Test the difference in a score between two models' predictions for the same rows.

    `groups` has an entry for each prediction. `tunings` are the base's and the variant's.
    """
    difference = variant.mean(score, options) - base.mean(score, options)
    rounding = _ROUNDING * (base.mean(score, options) if SCORES[score].has_units else 1)
    if abs(difference) < rounding:
        difference = 0.0
    base_tuning, variant_tuning = tunings
    models_suit = _suits_mcnemar(base, base_tuning) and _suits_mcnemar(variant, variant_tuning)
    if score == "accuracy" and groups is None and models_suit:
        return _run_mcnemar_test(base, variant, difference)

    over_rows = estimate_row_variance(base, variant, score, groups, options)
    # A row that trains in one split and is tested in another counts twice: it is misjudged by the
    # neighbours that it misleads. Models that agree on these rows may disagree on others, so one
    # more disagreement is counted each way, after Bonett and Price.
    test_variance = over_rows.variance * (1 + base.role_swap_share) + 2 * over_rows.one_disagreement
    training_variance = estimate_training_variance(
        base, variant, tunings, over_rows.influence, score, groups, options
    )
    least_variance = _estimate_repeat_variance(base, variant, score, options)
    variance = max(test_variance + training_variance, least_variance)
    standard_error = math.sqrt(variance) or rounding or _ROUNDING
    return _run_t_test(difference, standard_error, over_rows.degrees_of_freedom, score)


def _suits_mcnemar(model: SplitPredictions, tuning: Tuning) -> bool:
    """Return whether the training rows' variance, which McNemar's test ignores, is small."""
    return (
        model.n_splits == 1
        and len(model.row) <= _MOST_TEST_TO_TRAIN * model.fitted_rows[0]
        and not model.flipped_rows.any()
        and tuning.is_plain_vote
    )


def _estimate_repeat_variance(
    base: SplitPredictions, variant: SplitPredictions, score: str, options: ScoringOptions
) -> float:
    """Return the variance that the mean difference would have if the repeats were independent.

    They are not, so this is a lower bound, which guards against models that vary unusually much.
    """
    differences = variant.scores(score, options) - base.scores(score, options)
    differences = differences.reshape(base.n_repeats, -1)
    differences = differences[~np.isnan(differences).all(axis=1)]
    if len(differences) < 2:
        return 0.0
    return float(np.nanmean(differences, axis=1).var(ddof=1) / len(differences))


def _run_mcnemar_test(
    base: SplitPredictions, variant: SplitPredictions, difference: float
) -> Difference:
    base_is_right = base.y_pred == base.y_true
    variant_is_right = variant.y_pred == base.y_true
    n_losses = int((base_is_right & ~variant_is_right).sum())
    n_wins = int((variant_is_right & ~base_is_right).sum())
    low, high = mcnemar.compute_interval(n_losses, n_wins, len(base.row))
    return Difference(difference, low, high, mcnemar.compute_p_value(n_losses, n_wins), "mcnemar")


def _run_t_test(
    difference: float, standard_error: float, degrees_of_freedom: float, score: str
) -> Difference:
    half_width = intervals.compute_t_quantile(degrees_of_freedom) * standard_error
    lowest_score, highest_score = SCORES[score].bounds
    largest_difference = highest_score - lowest_score
    return Difference(
        difference,
        low=max(-largest_difference, difference - half_width),
        high=min(largest_difference, difference + half_width),
        p=2 * float(stdtr(max(1, degrees_of_freedom), -abs(difference) / standard_error)),
        test="paired_t",
    )


def holm(p_values: list[float]) -> list[float]:
    """Adjust p-values so that the chance of any false positive stays at the level (Holm, 1979)."""
    order = np.argsort(p_values, kind="stable")
    n_tests_left = np.arange(len(p_values), 0, -1)
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(np.array(p_values)[order] * n_tests_left)
    return [min(1.0, value) for value in adjusted.tolist()]
