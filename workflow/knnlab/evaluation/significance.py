"""Whether two models that saw the same test rows really differ."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import bdtr, stdtr

from knnlab.common.types import Floats, Ints
from knnlab.evaluation import intervals
from knnlab.evaluation.answers import Aim
from knnlab.evaluation.outcomes import Outcomes
from knnlab.evaluation.scores import SCORES
from knnlab.evaluation.trials import Trials, effective_count

_ROUNDING = 1e-12  # Scores that differ by less are equal in exact arithmetic.
_DRIFT = 2.5  # The relative variance of a class's false alarms, times its rows, by simulation.
_REUSE = 1.4  # The variance that test rows add by training other splits, as found by simulation.


@dataclass(frozen=True)
class Difference:
    """The variant's score minus the base's, with its 95% interval and two-sided p."""

    difference: float
    low: float
    high: float
    p: float
    test: str


def _t_test(
    difference: float, error: float, freedom: float, name: str, most: float = 1
) -> Difference:
    half = intervals.student(freedom) * error
    p = 2 * float(stdtr(max(1, freedom), -abs(difference) / error))
    return Difference(
        difference, max(-most, difference - half), min(most, difference + half), p, name
    )


def corrected_t(differences: Floats, test_to_train: float) -> Difference:
    error = intervals.corrected_error(differences, test_to_train)
    return _t_test(float(differences.mean()), error, len(differences) - 1, "corrected_t")


def _paired_t(
    base: Outcomes,
    variant: Outcomes,
    score: str,
    groups: Ints | None,
    difference: float,
    factor: float,
) -> Difference:
    """Over the test rows, or their groups, with their variance times `factor`."""
    rows = intervals.numbered(base.row)
    units = rows if groups is None else intervals.numbered(groups)
    before, after = (Trials.of(score, base.actual, own.predicted) for own in (base, variant))
    gaps = after.unit_residuals(units) - before.unit_residuals(units)

    def typical_square(these: Ints) -> float:
        squares = np.square(before.unit_weights(these) + after.unit_weights(these)) / 4
        return float(np.square(squares).sum() / squares.sum())

    # Models that agree on these rows may differ on others, so one more disagreement is counted
    # each way (Bonett and Price, 2012). The fewer were seen, the more it may be a whole group's.
    seen = len(np.unique(rows[base.predicted != variant.predicted]))
    unseen = (seen * typical_square(rows) + typical_square(units)) / (seen + 1)
    unseen *= (1 + before.is_f1 * before.rates.min()) ** 2  # A mistake costs two classes' F1.
    error = math.sqrt(factor * np.square(gaps).sum() + 2 * unseen)
    count = rows.max() + 1 if groups is None else effective_count(before.unit_weights(units))
    return _t_test(difference, error, count - 1, "paired_t")


def _drift(own: Outcomes, other: Outcomes, influence: Floats) -> float:
    """The variance that a model's training rows give a score, which its test rows do not show.

    The fewer rows of a class it learns from, the more it varies how often it wrongly gives that
    class. Mistakes that the `other` makes too cancel out.
    """
    alone = (own.predicted != own.actual) & (own.predicted != other.predicted)
    trained = (
        np.bincount(own.actual, None, own.predicted.max() + 1)
        / len(own.row)
        * own.train_rows.mean()
    )
    pulls = np.bincount(own.predicted[alone], influence[alone], len(trained))
    return float(_DRIFT * (np.square(pulls) / trained.clip(1)).sum())


def _by_influence(
    base: Outcomes, variant: Outcomes, score: str, groups: Ints | None, aim: Aim
) -> Difference:
    """For the AUC on one split, this is DeLong's test with one more disagreement each way."""
    before, after = base.estimate(score, aim), variant.estimate(score, aim)
    gap = after.value - before.value
    variance, freedom, rows = intervals.by_units(base, after.influence - before.influence, groups)
    if groups is not None and (rates := SCORES[score].rates) in ("positives", "negatives"):
        # Only the groups that hold that class say anything of its rate.
        held = len(np.unique(groups[(base.actual == aim.positive) == (rates == "positives")]))
        freedom = max(1, min(freedom, held - 1))
        variance *= 1 + 1 / freedom
    unseen = max(before.sway, after.sway) ** 2 * math.sqrt(rows)
    if SCORES[score].of == "table":
        drifts = _drift(base, variant, before.influence) + _drift(variant, base, after.influence)
        unseen += drifts / 2 * math.sqrt(rows)  # A group's rows teach less than as many others.
    error, (low, high) = (
        math.sqrt((1 + _REUSE * base.reuse) * variance + 2 * unseen),
        SCORES[score].bounds,
    )
    return _t_test(
        gap * (abs(gap) >= _ROUNDING), error or _ROUNDING, freedom, "paired_t", high - low
    )


def mcnemar(only_base: int, only_variant: int) -> float:
    """The exact p, from the rows that just one of the two gets right."""
    if only_base == only_variant:
        return 1.0
    return min(1.0, 2 * float(bdtr(min(only_base, only_variant), only_base + only_variant, 0.5)))


def compare(
    base: Outcomes, variant: Outcomes, score: str, groups: Ints | None, aim: Aim = Aim()
) -> Difference:
    """Both have the same rows and actual classes. `groups` has an entry for each outcome."""
    if SCORES[score].of != "classes" and (aim.positive is not None or not SCORES[score].rates):
        return _by_influence(base, variant, score, groups, aim)
    differences = variant.scores(score) - base.scores(score)
    differences[np.abs(differences) < _ROUNDING] = 0
    difference = float(differences.mean())
    if score != "accuracy" or groups is not None:
        return _paired_t(base, variant, score, groups, difference, 1 + _REUSE * base.reuse)
    if np.ptp(differences) >= _ROUNDING:
        # Splits that happen to agree prove no more than their distinct test rows can.
        found = corrected_t(differences, base.test_to_train)
        least = _paired_t(base, variant, score, None, difference, 1)
        return replace(found, low=min(found.low, least.low), high=max(found.high, least.high))
    paired = _paired_t(base, variant, score, None, difference, 1 + _REUSE * base.reuse)
    if len(differences) > 1:
        return paired
    was, now = base.predicted == base.actual, variant.predicted == base.actual
    return replace(
        paired, p=mcnemar(int((was & ~now).sum()), int((now & ~was).sum())), test="mcnemar"
    )


def holm(p: list[float]) -> list[float]:
    """Holm (1979): adjusted so that the chance of any false finding stays at the level."""
    order = np.argsort(p, kind="stable")
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(np.array(p)[order] * np.arange(len(p), 0, -1))
    return [min(1.0, value) for value in adjusted.tolist()]
