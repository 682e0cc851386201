"""Choosing a candidate.

A rule takes the candidates, and their `mean` and `se` (candidates,). It sees a higher mean as
better, and NaN as the mean of a candidate that is out.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from knnlab.arrays.types import Floats
from knnlab.common.choices import definer
from knnlab.constants import TOLERANCE
from knnlab.evaluation.scores import SCORES
from knnlab.tuning.candidates import Candidate


@dataclass(frozen=True)
class SelectionRule:
    """`words` complete "that with the ... accuracy", with {} for highest or lowest."""

    pick: Callable[[list[Candidate], Floats, Floats], int]
    words: str


RULES: dict[str, SelectionRule] = {}
define = definer(RULES, SelectionRule)


def _within(mean: Floats, top: float, margin: float) -> list[int]:
    return [int(i) for i in np.flatnonzero(mean >= top - abs(top) * TOLERANCE - margin)]


@define("{}")
def best(candidates: list[Candidate], mean: Floats, se: Floats) -> int:
    """The first of the best, as the candidates come in the order that breaks ties."""
    return _within(mean, float(np.nanmax(mean)), 0)[0]


@define("largest k within one standard error of the {}")
def one_se(candidates: list[Candidate], mean: Floats, se: Floats) -> int:
    """The smoothest model that CV cannot tell from the best (Breiman's one-standard-error rule)."""
    top = best(candidates, mean, se)
    close = _within(mean, mean[top], se[top])
    return max(i for i in close if replace(candidates[i], k=candidates[top].k) == candidates[top])


def choose(candidates: list[Candidate], mean: Floats, se: Floats, score: str, rule: str) -> int:
    """The number of the candidate that the rule picks by that score. Some must have one."""
    return RULES[rule].pick(candidates, SCORES[score].sign * mean, se)
