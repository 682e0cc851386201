"""Comparing methods over several data sets, after Demšar (2006).

`merits` is (data sets, methods), and higher is better.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import stats

from knnlab.arrays.types import Floats
from knnlab.constants import LEVEL

_DIGITS = 12  # Scores that differ beyond these are equal in exact arithmetic.


def mean_ranks(merits: Floats) -> Floats:
    """(methods,): 1 is best, and equals share their ranks."""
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
