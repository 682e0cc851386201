"""Whether two models that saw the same test rows really differ."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr, stdtr

from knnlab.knn import intervals
from knnlab.knn.bootstrap import resampled_scores
from knnlab.knn.outcomes import Outcomes
from knnlab.knn.types import Floats, Ints

_ROUNDING = 1e-12  # Scores that differ by less are equal in exact arithmetic.


@dataclass(frozen=True)
class Difference:
    """The variant's score minus the base's, with its 95% interval and two-sided p."""

    difference: float
    low: float
    high: float
    p: float
    test: str


def _snapped(differences: Floats) -> Floats:
    return np.where(np.abs(differences) < _ROUNDING, 0.0, differences)


def corrected_t(differences: Floats, test_to_train: float) -> Difference:
    mean, splits = float(differences.mean()), len(differences)
    if np.ptp(differences) < _ROUNDING:
        return Difference(
            mean, mean, mean, 1.0 if mean == 0 else 2.0 ** (1 - splits), "corrected_t"
        )
    t = mean / intervals.corrected_error(differences, test_to_train)
    p = 2 * float(stdtr(splits - 1, -abs(t)))
    return Difference(mean, *intervals.corrected_t(differences, test_to_train), p, "corrected_t")


def mcnemar(only_base: int, only_variant: int) -> float:
    """The exact p, from the rows that just one of the two gets right."""
    if only_base == only_variant:
        return 1.0
    return min(1.0, 2 * float(bdtr(min(only_base, only_variant), only_base + only_variant, 0.5)))


def compare(
    base: Outcomes, variant: Outcomes, name: str, groups: Ints | None, seed: int
) -> Difference:
    """Both have the same rows and actual classes. `groups` has an entry for each outcome."""
    differences = _snapped(variant.scores(name) - base.scores(name))
    if len(differences) > 1:
        return corrected_t(differences, base.test_to_train)
    before, after = resampled_scores(
        name, base.actual, [base.predicted, variant.predicted], groups, seed
    )
    draws = _snapped(after - before)
    if name == "accuracy" and groups is None:
        was, now = base.predicted == base.actual, variant.predicted == base.actual
        p, test = mcnemar(int((was & ~now).sum()), int((now & ~was).sum())), "mcnemar"
    else:
        rarer_side = int(min((draws <= 0).sum(), (draws >= 0).sum()))
        p, test = min(1.0, 2 * (rarer_side + 1) / (len(draws) + 1)), "bootstrap"
    return Difference(float(differences[0]), *intervals.percentile(draws), p, test)


def holm(p: list[float]) -> list[float]:
    """Holm (1979): adjusted so that the chance of any false finding stays at the level."""
    order = np.argsort(p, kind="stable")
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(np.array(p)[order] * np.arange(len(p), 0, -1))
    return [min(1.0, value) for value in adjusted.tolist()]
