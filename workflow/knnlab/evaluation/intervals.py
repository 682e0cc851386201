"""95% confidence intervals for a score. `make bench ROWS=coverage` checks them by simulation.

The independent *units* are the groups if there are any, and otherwise the rows. Wherever `groups`
is an argument, it has an entry for each prediction.
"""

import math
from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.evaluation.split_predictions import SplitPredictions
from knnlab.evaluation.trials import Trials, compute_effective_count, renumber
from knnlab.methods.scores import SCORES
from knnlab.methods.selection import ScoringOptions
from knnlab.text.translation import Message, compose

Interval = tuple[float, float]

LEAST_GROUPS = 4
_LEAST_BLOCKS = 6  # More than of groups, since their length is itself an estimate.
TINY_CLASSES = compose("most classes have fewer rows than there are folds")
_LEAST_CLASS_ROWS = 5
_MOST_UNTESTED_SHARE = 0.1  # Of the classes, for a score that averages over them.
_Z = 1.959963984540054  # The normal distribution's 97.5th percentile.
# DeLong's interval holds if either of these pairs is reached: the number of rows of the rarer
# class, and how many rows' worth of them are ranked wrongly.
_LEAST_FOR_DELONG = ((75, 3), (30, 6))
# The share by which the variance grows if all the units both train and are tested. It could be up
# to 1; these values are what simulation calls for.
_SWAPPED_ROWS_VARIANCE = 0.5
_SWAPPED_GROUPS_VARIANCE = 0.75


def compute_interval(
    predictions: SplitPredictions,
    score: str,
    groups: Ints | None,
    options: ScoringOptions = ScoringOptions(),
) -> Interval:
    """Return the 95% interval of a score's mean over the splits. Call `find_obstacle` first."""
    if SCORES[score].rates is None:
        is_two_class_brier = score == "brier" and predictions.probabilities.shape[1] == 2
        bounds = (0, 1) if is_two_class_brier else SCORES[score].bounds
        interval = _compute_influence_interval(predictions, score, groups, options)
        low, high = np.clip(interval, *bounds)
        return float(low), float(high)
    value = predictions.mean(score, options)
    if score == "accuracy" and groups is None and predictions.n_splits == 1:
        return compute_wilson_interval(value, len(predictions.row))
    below, above = _compute_rate_margins(predictions, score, groups, options)
    return max(0.0, value - below), min(1.0, value + above)


def find_obstacle(
    predictions: SplitPredictions,
    score: str,
    groups: Ints | None,
    class_sizes: Ints,
    options: ScoringOptions = ScoringOptions(),
) -> Message | None:
    """Return why the test rows support no interval and no test of a score, or None if they do.

    `class_sizes` counts all the labelled rows, whether they are tested or not.
    """
    if math.isnan(predictions.mean(score, options)):
        return compose("no split's test rows have two classes")
    if groups is not None:
        n_groups = len(np.unique(groups))
        if n_groups < count_least_units(predictions):
            return compose(
                "the test rows are of only {units}", units=predictions.describe_units(n_groups)
            )
    n_folds = predictions.n_splits // predictions.n_repeats
    if np.median(class_sizes[class_sizes > 0]) < min(n_folds, _LEAST_CLASS_ROWS):
        # A tested row's class is then always short of training rows, which biases every score.
        return TINY_CLASSES

    if SCORES[score].rates is None:
        is_mean_over_rows = score in ("brier", "log_loss")
        return None if is_mean_over_rows else _find_small_class(predictions, groups, class_sizes)
    if SCORES[score].of == "table" and options.positive is not None:
        trials = _list_trials(predictions, score, options)
        return None if len(trials) else compose("no test row counts for it")
    if SCORES[score].averages_classes:
        return _find_untested_classes(predictions, score, class_sizes)
    return None


def count_least_units(predictions: SplitPredictions) -> int:
    """Return the fewest groups, or blocks, that support an interval."""
    return _LEAST_BLOCKS if predictions.has_blocks else LEAST_GROUPS


def _find_small_class(
    predictions: SplitPredictions, groups: Ints | None, class_sizes: Ints
) -> Message | None:
    """Return an obstacle if the rarer of two classes, or the median of more, has few test units."""
    n_classes = len(class_sizes)
    units = predictions.row if groups is None else groups
    unit_class_pairs = np.unique(units.astype(np.int64) * n_classes + predictions.y_true)
    n_units = np.bincount(unit_class_pairs % n_classes, minlength=n_classes)[class_sizes > 0]
    deciding_size = n_units.min() if len(n_units) == 2 else np.median(n_units)
    if deciding_size >= _LEAST_CLASS_ROWS:
        return None
    if predictions.has_blocks:
        return compose(
            "a class is in under {units}", units=predictions.describe_units(_LEAST_CLASS_ROWS)
        )
    if groups is None:
        return compose("a class has under {n} test rows", n=_LEAST_CLASS_ROWS)
    return compose("a class has under {n} test groups", n=_LEAST_CLASS_ROWS)


def _find_untested_classes(
    predictions: SplitPredictions, score: str, class_sizes: Ints
) -> Message | None:
    """Return an obstacle if too many classes lack the test rows that a mean over them needs."""
    n_tested = np.bincount(predictions.y_true, minlength=len(class_sizes))
    n_untested = int(((class_sizes > 1) & (n_tested[: len(class_sizes)] == 0)).sum())
    if n_untested >= _MOST_UNTESTED_SHARE * (n_untested + np.count_nonzero(n_tested)):
        return compose("the test rows lack {n} of the classes", n=n_untested)
    median_tested = np.median(n_tested[n_tested > 0])
    if SCORES[score].rates == "f1" and median_tested < 2 * predictions.n_repeats:
        return compose("most classes have a single test row, which biases the F1")
    return None


def compute_t_quantile(degrees_of_freedom: float) -> float:
    """Return the 97.5th percentile of Student's t distribution."""
    from scipy.special import stdtrit

    return float(stdtrit(max(1, degrees_of_freedom), 0.975))


def compute_wilson_interval(rate: float, n_trials: int) -> Interval:
    """Return Wilson's 95% interval for a success rate among independent trials."""
    low, high = _compute_wilson_limits(np.array([rate]), np.array([n_trials], dtype=float))
    return float(low[0]), float(high[0])


def _compute_wilson_limits(rates: Floats, n_trials: Floats) -> tuple[Floats, Floats]:
    shrinkage = _Z**2 / n_trials
    middle = (rates + shrinkage / 2) / (1 + shrinkage)
    half_width = np.sqrt(shrinkage * rates * (1 - rates) + shrinkage**2 / 4) / (1 + shrinkage)
    low = np.where(rates == 0, 0.0, middle - half_width)
    high = np.where(rates == 1, 1.0, middle + half_width)
    return low, high


def _list_trials(predictions: SplitPredictions, score: str, options: ScoringOptions) -> Trials:
    return Trials.from_predictions(score, predictions.y_true, predictions.y_pred, options.positive)


def compute_swap_factor(predictions: SplitPredictions, groups: Ints | None) -> float:
    """Return the factor by which the variance grows because units swap roles between splits.

    A row that trains as well as being tested adds to the error twice: it is misjudged by the
    neighbours that it misleads.
    """
    growth = _SWAPPED_ROWS_VARIANCE if groups is None else _SWAPPED_GROUPS_VARIANCE
    return 1 + predictions.role_swap_share * growth


def _compute_rate_margins(
    predictions: SplitPredictions, score: str, groups: Ints | None, options: ScoringOptions
) -> tuple[float, float]:
    """Return how far the interval of a mean of rates reaches below the score, and above it.

    Each rate has Wilson's interval, and those are joined as Zou and Donner (2008) do.
    """
    trials = _list_trials(predictions, score, options)
    rows = renumber(predictions.row)
    effect = _estimate_design_effect(trials, rows, None if groups is None else renumber(groups))
    effect *= compute_swap_factor(predictions, groups)
    lowest_rates, highest_rates = _compute_wilson_limits(trials.rates, trials.counts / effect)
    terms = trials.compute_terms(trials.rates)
    below = float(np.linalg.norm(trials.compute_terms(lowest_rates) - terms))
    above = float(np.linalg.norm(trials.compute_terms(highest_rates) - terms))
    if len(trials.rates) <= 2:
        return below, above
    # Over many small classes, the joined interval is shorter than the normal approximation's.
    normal_margin = _Z * math.sqrt(effect * np.square(trials.sum_residuals(None)).sum())
    return max(below, normal_margin), max(above, normal_margin)


def _estimate_design_effect(trials: Trials, rows: Ints, groups: Ints | None) -> float:
    """Estimate how many trials are worth one independent trial, erring on the high side.

    `rows` and `groups` have an entry for each prediction, and count from 0.
    """

    def compute_effect_if_alike(units: Ints) -> float:
        """Return the design effect if all the trials of a unit always went the same way."""
        return float(np.square(trials.sum_weights(units)).sum() / np.square(trials.weights).sum())

    units = rows if groups is None else groups
    lowest_effect = compute_effect_if_alike(rows)
    trial_residuals = trials.sum_residuals(None)
    variance_if_independent = np.square(trial_residuals).sum() or 1
    observed_effect = float(np.square(trials.sum_residuals(units)).sum() / variance_if_independent)
    n_mistakes = compute_effective_count(trial_residuals) / lowest_effect

    def add_worst_mistake(effect: float, effect_if_alike: float) -> float:
        """Average in one more mistake, of a whole unit, since few mistakes give a poor estimate."""
        worst_effect = effect_if_alike * trials.failures_per_mistake
        return (n_mistakes * effect + worst_effect) / (n_mistakes + 1)

    with_row_mistake = add_worst_mistake(max(observed_effect, lowest_effect), lowest_effect)
    effect = max(observed_effect, with_row_mistake)
    if groups is None:
        return effect
    # Few groups give a poor estimate too, so t takes the place of z (Korn and Graubard, 1998).
    n_groups = compute_effective_count(trials.sum_weights(groups))
    inflation = (compute_t_quantile(n_groups - 1) / _Z) ** 2
    highest_effect = compute_effect_if_alike(groups)
    return max(effect, add_worst_mistake(min(highest_effect, effect * inflation), highest_effect))


@dataclass(frozen=True)
class UnitVariance:
    """A score's `variance` over the test units, and the mean number of distinct rows in a unit."""

    variance: float
    degrees_of_freedom: float
    rows_per_unit: float


def estimate_unit_variance(
    predictions: SplitPredictions, influence: Floats, groups: Ints | None
) -> UnitVariance:
    """Estimate a score's variance from each prediction's influence, summed within each unit."""
    rows = renumber(predictions.row)
    n_rows = int(rows.max()) + 1
    units = rows if groups is None else renumber(groups)
    variance = float(np.square(np.bincount(units, influence)).sum())
    if groups is None:
        return UnitVariance(variance, degrees_of_freedom=n_rows - 1, rows_per_unit=1)
    group_sizes = np.bincount(units) * n_rows / len(rows)
    n_groups = compute_effective_count(group_sizes)
    unbiased_variance = variance * n_groups / max(1, n_groups - 1)
    return UnitVariance(unbiased_variance, n_groups - 1, float(group_sizes.mean()))


def uses_delong_interval(
    predictions: SplitPredictions, score: str, has_groups: bool, options: ScoringOptions
) -> bool:
    """Return whether a score's interval is DeLong's, which needs enough rows and mistakes."""
    if score != "roc_auc" or has_groups or predictions.n_splits > 1 or options.positive is None:
        return False
    rarer_size = int(np.bincount(predictions.y_true).min())
    auc = predictions.mean(score, options)
    n_mistakes = rarer_size * min(auc, 1 - auc)
    return any(
        rarer_size >= least_rows and n_mistakes >= least_mistakes
        for least_rows, least_mistakes in _LEAST_FOR_DELONG
    )


def _compute_influence_interval(
    predictions: SplitPredictions, score: str, groups: Ints | None, options: ScoringOptions
) -> Interval:
    """Return the interval of a score that is no mean of rates, from the predictions' influences."""
    estimate = predictions.estimate(score, options)
    value = estimate.value
    over_units = estimate_unit_variance(predictions, estimate.influence, groups)
    variance = over_units.variance * compute_swap_factor(predictions, groups)
    if uses_delong_interval(predictions, score, groups is not None, options):
        margin = _Z * math.sqrt(variance)
        return value - margin, value + margin

    # As in Wilson's interval, the variance is taken to grow with each further mistake, so the
    # interval reaches further on the worse side. The better side counts one more mistake.
    t = compute_t_quantile(over_units.degrees_of_freedom)
    mistake_size = estimate.mistake_size * math.sqrt(over_units.rows_per_unit)
    shift = _Z**2 * mistake_size / 2
    worse_margin = shift + math.sqrt(t**2 * variance + shift**2)
    better_margin = t * math.sqrt(variance + mistake_size**2)
    if SCORES[score].greater_is_better:
        return value - worse_margin, value + better_margin
    return value - better_margin, value + worse_margin
