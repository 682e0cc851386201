"""Comparing methods over several data sets, after Demšar (2006).

`merits` is (data sets, methods), and higher is better.
"""

import math

import numpy as np
from scipy import stats

from knnlab.common.conventions import LEVEL
from knnlab.common.types import Floats

_DIGITS = 12  # Scores that differ beyond these are equal in exact arithmetic.


def mean_ranks(merits: Floats) -> Floats:
    """(methods,): 1 is best, and equals share their ranks."""
    return np.asarray(stats.rankdata(-merits.round(_DIGITS), axis=1).mean(axis=0))


def against(own: Floats, other: Floats) -> tuple[int, int, int, float]:
    """Wins, ties, losses, and the p of Wilcoxon's signed-rank test, which drops the ties."""
    gaps = (own - other).round(_DIGITS)
    p = float(stats.wilcoxon(gaps[gaps != 0]).pvalue) if np.count_nonzero(gaps) > 1 else 1.0
    return int((gaps > 0).sum()), int((gaps == 0).sum()), int((gaps < 0).sum()), p


def friedman(merits: Floats) -> tuple[float, float]:
    """The statistic and its p, for three methods or more."""
    merits = merits.round(_DIGITS)
    if (merits == merits[:, :1]).all():
        return 0.0, 1.0
    result = stats.friedmanchisquare(*merits.T)
    return float(result.statistic), float(result.pvalue)


def critical_difference(datasets: int, methods: int) -> float:
    """The least gap between two mean ranks that Nemenyi's test calls a difference."""
    spread = float(stats.studentized_range.ppf(1 - LEVEL, methods, np.inf))
    return spread * math.sqrt(methods * (methods + 1) / (12 * datasets))


def fewest_datasets(tests: int) -> int:
    """With fewer, even a win on each leaves Wilcoxon's p over the level after Holm's correction."""
    return math.floor(math.log2(2 * tests / LEVEL)) + 1
