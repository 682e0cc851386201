"""95% intervals for a score. `make bench ROWS=coverage` checks them by simulation."""

import math

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.evaluation.split_predictions import SplitPredictions
from knnlab.evaluation.trials import Trials, compute_effective_count
from knnlab.methods.scores import SCORES
from knnlab.methods.selection import ScoringOptions

Interval = tuple[float, float]
Z = 1.959963984540054  # The normal distribution's 97.5th percentile.
LEAST_GROUPS, LEAST_CLASS_ROWS = 4, 5
TINY_CLASSES = "most classes have fewer rows than there are folds"
# DeLong's interval holds from these rows of the rarer class, with these rows' worth of mistakes.
_DELONG_HOLDS = ((75, 3), (30, 6))
_MOST_UNTESTED = 0.1  # Of the classes, for a score that averages over them.


def compute_t_quantile(degrees_of_freedom: float) -> float:
    """The t distribution's 97.5th percentile."""
    from scipy.special import stdtrit

    return float(stdtrit(max(1, degrees_of_freedom), 0.975))


def _wilson(shares: Floats, rows: Floats) -> tuple[Floats, Floats]:
    pull = Z**2 / rows
    middle = (shares + pull / 2) / (1 + pull)
    half = np.sqrt(pull * shares * (1 - shares) + pull**2 / 4) / (1 + pull)
    return np.where(shares == 0, 0.0, middle - half), np.where(shares == 1, 1.0, middle + half)


def compute_wilson_interval(share: float, rows: int) -> Interval:
    low, high = _wilson(np.array([share]), np.array([rows], dtype=float))
    return float(low[0]), float(high[0])


def renumber(values: Ints) -> Ints:
    return np.unique(values, return_inverse=True)[1]


def _is_of_rare_class(score: str) -> bool:
    """Whether it rests on the rows of each class apart, however few they are."""
    return score not in ("accuracy", "brier", "log_loss") and SCORES[score].rates is None


def find_obstacle(
    predictions: SplitPredictions,
    score: str,
    groups: Ints | None,
    sizes: Ints,
    options: ScoringOptions = ScoringOptions(),
) -> str | None:
    """Why the test rows support no interval and no test, if so. `sizes` counts classes' rows."""
    if math.isnan(predictions.mean(score, options)):
        return "no split's test rows have two classes"
    if groups is not None and (tested := len(np.unique(groups))) < LEAST_GROUPS:
        return f"the test rows are of only {tested} group{'s' * (tested > 1)}"
    repeats, splits = int(predictions.repeat[-1]) + 1, len(predictions.repeat)
    # A tested row's class is then always short of training rows, which biases every score.
    if np.median(sizes[sizes > 0]) < min(splits // repeats, LEAST_CLASS_ROWS):
        return TINY_CLASSES
    if SCORES[score].of == "table" and SCORES[score].rates and options.positive is not None:
        trials = Trials.from_predictions(
            score, predictions.y_true, predictions.y_pred, options.positive
        )
        return None if len(trials.hit) else "no test row counts for it"
    if _is_of_rare_class(score):
        units = predictions.row if groups is None else groups
        pairs = np.unique(units.astype(np.int64) * len(sizes) + predictions.y_true)
        counts = np.bincount(pairs % len(sizes), minlength=len(sizes))[sizes > 0]
        if (counts.min() if len(counts) == 2 else np.median(counts)) < LEAST_CLASS_ROWS:
            unit = "rows" if groups is None else "groups"
            return f"a class has under {LEAST_CLASS_ROWS} test {unit}"
    if not SCORES[score].averages_classes:
        return None
    counts = np.bincount(predictions.y_true, minlength=len(sizes))
    untested = int(((sizes > 1) & (counts[: len(sizes)] == 0)).sum())
    if untested >= _MOST_UNTESTED * (untested + np.count_nonzero(counts)):
        return f"the test rows lack {untested} of the classes"
    if SCORES[score].rates == "f1" and np.median(counts[counts > 0]) < 2 * repeats:
        return "most classes have a single test row, which biases the F1"
    return None


def _design_effect(trials: Trials, rows: Ints, groups: Ints | None) -> float:
    """How many trials are worth one independent trial, with a margin for doubt about that."""

    def if_alike(units: Ints) -> float:
        return float(np.square(trials.sum_weights(units)).sum() / np.square(trials.weights).sum())

    units = rows if groups is None else groups
    least, most = if_alike(rows), if_alike(units)
    apart = trials.sum_residuals(None)
    together = np.square(trials.sum_residuals(units)).sum() / (np.square(apart).sum() or 1)
    # Few mistakes give a poor estimate, so one more is counted, of the worst kind. For the F1 it
    # falls on two classes at once; among groups it is a whole group's.
    mistakes = compute_effective_count(apart) / least
    worst = least * trials.classes_a_mistake_costs
    seen = max(float(together), (mistakes * max(float(together), least) + worst) / (mistakes + 1))
    if groups is None:
        return seen
    # Few groups give a rough estimate too (Korn and Graubard, 1998).
    doubt = (compute_t_quantile(compute_effective_count(trials.sum_weights(units)) - 1) / Z) ** 2
    unseen = most * trials.classes_a_mistake_costs
    return max(seen, (mistakes * min(most, seen * doubt) + unseen) / (mistakes + 1))


def _over_units(
    predictions: SplitPredictions, score: str, groups: Ints | None, options: ScoringOptions
) -> tuple[float, float]:
    """How far the interval reaches below the score, and above it.

    It is Wilson's for each rate, joined as Zou and Donner (2008) do. A row that trains as well as
    being tested adds to the error twice: it is misjudged by the neighbours that it misleads.
    That can at most double the variance; the factors below are what simulation calls for.
    """
    trials = Trials.from_predictions(
        score, predictions.y_true, predictions.y_pred, options.positive
    )
    rows = renumber(predictions.row)
    effect = _design_effect(trials, rows, None if groups is None else renumber(groups))
    effect *= 1 + predictions.role_swap_share * (0.5 if groups is None else 0.75)
    below, above = (
        float(np.linalg.norm(trials.compute_terms(end) - trials.compute_terms(trials.rates)))
        for end in _wilson(trials.rates, trials.counts / effect)
    )
    # Over many small classes the joined interval falls short of the usual one.
    usual = Z * math.sqrt(effect * np.square(trials.sum_residuals(None)).sum())
    usual *= len(trials.counts) > 2
    return max(below, usual), max(above, usual)


def estimate_unit_variance(
    predictions: SplitPredictions, influence: Floats, groups: Ints | None
) -> tuple[float, float, float]:
    """The variance over the rows or groups, its degrees of freedom, and the rows of a unit."""
    rows = renumber(predictions.row)
    units = rows if groups is None else renumber(groups)
    sizes = np.bincount(units) * (rows.max() + 1) / len(rows)
    count = (
        compute_effective_count(np.sqrt(sizes))
        if groups is None
        else compute_effective_count(sizes)
    )
    variance = float(np.square(np.bincount(units, influence)).sum())
    if groups is None:
        return variance, rows.max(), 1
    return variance * count / max(1, count - 1), count - 1, float(sizes.mean())


def uses_delong_interval(
    predictions: SplitPredictions, score: str, has_groups: bool, options: ScoringOptions
) -> bool:
    """Whether the interval is DeLong's as it is. With few rows or mistakes that is too short."""
    if score != "roc_auc" or has_groups or len(predictions.repeat) > 1 or options.positive is None:
        return False
    fewest, value = int(np.bincount(predictions.y_true).min()), predictions.mean(score, options)
    return any(fewest >= rows and fewest * min(value, 1 - value) >= n for rows, n in _DELONG_HOLDS)


def _from_influence(
    predictions: SplitPredictions, score: str, groups: Ints | None, options: ScoringOptions
) -> Interval:
    """As in Wilson's interval, the variance is taken to grow with each further mistake."""
    found = predictions.estimate(score, options)
    variance, degrees_of_freedom, rows = estimate_unit_variance(
        predictions, found.influence, groups
    )
    variance *= 1 + predictions.role_swap_share * (0.5 if groups is None else 0.75)
    if uses_delong_interval(predictions, score, groups is not None, options):
        return found.value - Z * math.sqrt(variance), found.value + Z * math.sqrt(variance)
    t, mistake_size = compute_t_quantile(degrees_of_freedom), found.mistake_size * math.sqrt(rows)
    pull = Z**2 * mistake_size / 2
    worse, better = (
        pull + math.sqrt(t**2 * variance + pull**2),
        t * math.sqrt(variance + mistake_size**2),
    )
    below, above = (worse, better) if SCORES[score].greater_is_better else (better, worse)
    return found.value - below, found.value + above


def compute_interval(
    predictions: SplitPredictions,
    score: str,
    groups: Ints | None,
    options: ScoringOptions = ScoringOptions(),
) -> Interval:
    """`groups` has an entry for each outcome."""
    if SCORES[score].rates is None:
        is_halved = score == "brier" and predictions.probabilities.shape[1] == 2
        bounds = (0, 1) if is_halved else SCORES[score].bounds
        low, high = np.clip(_from_influence(predictions, score, groups, options), *bounds)
        return float(low), float(high)
    value = predictions.mean(score, options)
    if score == "accuracy" and groups is None and len(predictions.repeat) == 1:
        return compute_wilson_interval(value, len(predictions.row))
    below, above = _over_units(predictions, score, groups, options)
    return max(0.0, value - below), min(1.0, value + above)
