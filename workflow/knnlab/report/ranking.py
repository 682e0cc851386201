"""The variants' ranks and tests over several data sets, after Demšar (2006)."""

import math
from dataclasses import dataclass, replace

import numpy as np

from knnlab.arrays.types import Floats
from knnlab.constants import BASE, LEVEL
from knnlab.evaluation import ranks
from knnlab.evaluation.significance import holm
from knnlab.methods.scores import SCORES
from knnlab.report.comparison import Comparison, ExperimentRow, Verdict
from knnlab.store.files import Json

_TINY_ERROR = 1e-300  # It stands for 0, which has no logarithm.
_LARGEST_EXPONENT = 700  # A larger power of e would overflow.


@dataclass(frozen=True)
class RankedVariant:
    """A variant's mean rank, and Wilcoxon's test against the base, whose own p-values are None.

    The fields are the columns of `ranks.csv`. `mean_gain` is how much better than the base's its
    score is on average. Of errors in the labels' units, it is the share by which their geometric
    mean is lower. If only some of the scores have units, it is None.
    """

    variant: str
    mean_rank: float
    wins: int
    ties: int
    losses: int
    p: float | None
    p_holm: float | None
    signed_rank: float
    mean_gain: float | None


@dataclass(frozen=True)
class FriedmanTest:
    """Friedman's test of whether the ranks of three or more variants differ at all."""

    statistic: float
    p: float


@dataclass(frozen=True)
class ConditionRanks:
    """The `variants` under one condition, with the base first. `values` are its crossed keys'."""

    name: str
    values: Json
    variants: list[RankedVariant]
    friedman: FriedmanTest | None
    critical_difference: float | None

    @property
    def leaders(self) -> list[str]:
        """The names of the variants that have the best mean rank."""
        best = min(ranked.mean_rank for ranked in self.variants)
        return [ranked.variant for ranked in self.variants if ranked.mean_rank == best]


@dataclass(frozen=True)
class Ranking:
    """The ranks under each condition. Holm's correction runs over the tests of them all.

    If it `has_relative_gains`, the scores are errors in the labels' units.
    """

    n_datasets: int
    conditions: list[ConditionRanks]
    has_relative_gains: bool = False

    @property
    def tested(self) -> list[RankedVariant]:
        """The variants that were tested against their base."""
        return [
            ranked
            for condition in self.conditions
            for ranked in condition.variants
            if ranked.p is not None
        ]

    @property
    def n_datasets_needed(self) -> int:
        """The fewest data sets with which any of the tests could be significant."""
        return ranks.fewest_datasets(len(self.tested))

    def judge(self, ranked: RankedVariant) -> Verdict | None:
        """Return the verdict on a variant, or None for a base."""
        if ranked.p_holm is None:
            return None
        if ranked.p_holm < LEVEL:
            return Verdict.BETTER if ranked.signed_rank > 0 else Verdict.WORSE
        if self.n_datasets < self.n_datasets_needed:
            return Verdict.TOO_FEW_DATASETS
        return Verdict.NOT_SIGNIFICANT

    def list_rows(self) -> list[Json]:
        """Return the rows of `ranks.csv`, each of which starts with its condition's values."""
        return [
            condition.values | vars(ranked)
            for condition in self.conditions
            for ranked in condition.variants
        ]


def rank_variants(comparison: Comparison) -> Ranking:
    """Rank and test the variants under each condition. One data set gives no ranks."""
    n_datasets = len(comparison.datasets)
    if n_datasets < 2:
        return Ranking(n_datasets, [])
    rows_by_condition: dict[int, list[ExperimentRow]] = {}
    for row in comparison.rows:
        rows_by_condition.setdefault(row.condition, []).append(row)
    conditions = []
    for rows in rows_by_condition.values():
        scores = _collect_comparable_scores(rows, n_datasets)
        if BASE in scores:
            conditions.append(_rank_condition(comparison, rows[0], scores))
    return Ranking(n_datasets, _correct_p_values(conditions), SCORES[comparison.score].has_units)


def _collect_comparable_scores(
    rows: list[ExperimentRow], n_datasets: int
) -> dict[str, list[float]]:
    """Return the merits of the variants that every data set measured as it measured its base."""
    bases = {row.dataset: row for row in rows if row.variant == BASE}
    scores: dict[str, list[float]] = {}
    for row in rows:
        if row.score is not None and row.measured_on == bases[row.dataset].measured_on:
            scores.setdefault(row.variant, []).append(_compute_merit(row.score_name, row.score))
    return {name: values for name, values in scores.items() if len(values) == n_datasets}


def _compute_merit(score_name: str, value: float) -> float:
    """Return a score in a form in which higher is better, and differences have no units.

    Errors in the units of different labels are compared by their ratios.
    """
    score = SCORES[score_name]
    return score.sign * (math.log(max(value, _TINY_ERROR)) if score.has_units else value)


def _rank_condition(
    comparison: Comparison, base: ExperimentRow, scores: dict[str, list[float]]
) -> ConditionRanks:
    # These are (data sets, variants) with the base first, and higher is better.
    merits = np.array(list(scores.values())).T
    mean_ranks = ranks.mean_ranks(merits).tolist()
    variants = []
    for column, name in enumerate(scores):
        test = ranks.run_signed_rank_test(merits[:, column], merits[:, 0])
        ranked = RankedVariant(
            variant=name,
            mean_rank=mean_ranks[column],
            wins=test.wins,
            ties=test.ties,
            losses=test.losses,
            p=None if name == BASE else test.p,
            p_holm=None,
            signed_rank=test.signed_rank,
            mean_gain=_measure_mean_gain(comparison, merits[:, column] - merits[:, 0]),
        )
        variants.append(ranked)
    return ConditionRanks(
        name=comparison.name_condition(base),
        values={key: base.values[key] for key in comparison.crossed},
        variants=variants,
        friedman=FriedmanTest(*ranks.friedman(merits)) if len(variants) > 2 else None,
        critical_difference=ranks.critical_difference(*merits.shape) if len(variants) > 1 else None,
    )


def _measure_mean_gain(comparison: Comparison, merit_differences: Floats) -> float | None:
    have_units = {SCORES[name].has_units for name in comparison.score_names}
    if len(have_units) > 1:
        return None
    mean = float(merit_differences.mean())
    return 1 - math.exp(min(-mean, _LARGEST_EXPONENT)) if have_units.pop() else mean


def _correct_p_values(conditions: list[ConditionRanks]) -> list[ConditionRanks]:
    """Return the conditions with Holm's correction over all their tests."""
    p_values = [
        ranked.p
        for condition in conditions
        for ranked in condition.variants
        if ranked.p is not None
    ]
    adjusted = iter(holm(p_values))
    corrected = []
    for condition in conditions:
        variants = [
            ranked if ranked.p is None else replace(ranked, p_holm=next(adjusted))
            for ranked in condition.variants
        ]
        corrected.append(replace(condition, variants=variants))
    return corrected
