"""Comparing methods over several data sets, after Demšar (2006).

A *merit* is a score, negated if lower scores are better, so that a higher merit always wins.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import stats

from knnlab.arrays.types import Floats
from knnlab.constants import LEVEL

_DIGITS = 12  # Scores that differ beyond these are equal in exact arithmetic.


def mean_ranks(merits: Floats) -> Floats:
    """Return each method's mean rank, given `merits` (data sets, methods).

    The best method on a data set has rank 1, and tied methods share their ranks.
    """
    return np.asarray(stats.rankdata(-merits.round(_DIGITS), axis=1).mean(axis=0))


@dataclass(frozen=True)
class SignedRankTest:
    """Wilcoxon's test of a method against the base. The data sets on which they tie are dropped.

    `signed_rank` sums the ranks of the differences' sizes, wins minus losses. Its sign is the
    direction that `p` speaks of, which need not be that of `wins` minus `losses`.
    """

    wins: int
    ties: int
    losses: int
    signed_rank: float
    p: float


def run_signed_rank_test(merits: Floats, base_merits: Floats) -> SignedRankTest:
    """Test a method against the base, given the merit of each on every data set."""
    differences = (merits - base_merits).round(_DIGITS)
    untied = differences[differences != 0]
    return SignedRankTest(
        wins=int((untied > 0).sum()),
        ties=len(differences) - len(untied),
        losses=int((untied < 0).sum()),
        signed_rank=float(stats.rankdata(np.abs(untied)) @ np.sign(untied)),
        p=float(stats.wilcoxon(untied).pvalue) if len(untied) > 1 else 1.0,
    )


def friedman(merits: Floats) -> tuple[float, float]:
    """Return Friedman's statistic and its p, given `merits` (data sets, three or more methods)."""
    merits = merits.round(_DIGITS)
    if (merits == merits[:, :1]).all():
        return 0.0, 1.0
    result = stats.friedmanchisquare(*merits.T)
    return float(result.statistic), float(result.pvalue)


def critical_difference(n_datasets: int, n_methods: int) -> float:
    """Return the least gap between two mean ranks that Nemenyi's test calls a difference."""
    critical_range = float(stats.studentized_range.ppf(1 - LEVEL, n_methods, np.inf))
    return critical_range * math.sqrt(n_methods * (n_methods + 1) / (12 * n_datasets))


def fewest_datasets(n_tests: int) -> int:
    """Return the fewest data sets on which one of `n_tests` signed-rank tests can be significant.

    With fewer, even a win on every data set leaves p above the level after Holm's correction.
    """
    return math.floor(math.log2(2 * n_tests / LEVEL)) + 1
