"""The finding that new rows are unlike the training rows.

Ordinary rows are now and then far away too, and a large file has many such. So each rule allows
for the sizes of the file and of the reference.
"""

import math

import numpy as np

from knnlab.arrays.column_types import ColumnTypes
from knnlab.arrays.types import Floats, Ints, Numbers
from knnlab.constants import TOLERANCE
from knnlab.finding import Finding
from knnlab.text.phrases import compose_count, compose_list
from knnlab.text.translation import Message, compose, compose_joined
from knnlab.uncertainty.novelty import NoveltyReference

CODE = "unfamiliar_rows"
_FALSE_ALARM_RATE = 0.005  # Of each of the two rules about distances.
_LEAST_FACTOR = 3  # A far row is at least this many times as far as any training row.
_UNUSUAL_RANK = 0.95
_LEAST_EXCESS = 2  # This many times the expected number of rows must be unusually far.
_MOST_TAIL_ROWS = 100
_LEAST_TAIL_EXPONENT = 0.1  # Tied distances would give 0.
_MOST_ROWS_FOR_RANGES = 10_000
_USUAL_PERCENTILES = (1, 99)


def describe_unfamiliarity(distances: Floats, reference: NoveltyReference) -> list[Message]:
    """Return a clause for each way in which rows at these distances are unfamiliar."""
    clauses = []
    known = distances[np.isfinite(distances)]
    if len(known) < len(distances):
        rows = compose_count(len(distances) - len(known), "row")
        clauses.append(compose("no feature is known in {rows}", rows=rows))
    if not (len(known) and len(reference.distances)):
        return clauses
    if known.max() <= reference.distances[int(_UNUSUAL_RANK * (len(reference.distances) - 1))]:
        return clauses  # No row is unusually far, so neither rule below can apply.

    factor = _choose_far_factor(len(known), reference)
    n_far = int((known > factor * reference.distances[-1]).sum()) if factor else 0
    if n_far:
        template = (
            "{n:,} row is over {factor:,} times as far from the training rows as any of those is"
            if n_far == 1
            else "{n:,} rows are over {factor:,} times as far from the training rows as any of "
            "those is"
        )
        clauses.append(compose(template, n=n_far, factor=math.floor(factor or 0)))
    n_unusual = _count_excess_unusual(known, reference)
    if n_unusual > n_far:
        template = (
            "{n:,} rows are farther away than {share:.0%} of the training rows, which is too many "
            "for chance"
        )
        clauses.append(compose(template, n=n_unusual, share=_UNUSUAL_RANK))
    return clauses


def make_finding(clauses: list[Message], n_rows: int, moved_columns: list[str]) -> Finding:
    """Return the finding, given the clauses about `n_rows` rows and any columns that moved."""
    template = "Of {rows}, {clauses}."
    advice = [compose("do not rely on the predictions whose novelty is near 1")]
    if moved_columns:
        template = "Of {rows}, {clauses}. Most values of {columns} lie outside their usual range."
        advice.insert(0, compose("check their units"))
    statement = compose(
        template,
        rows=compose_count(n_rows, "new row"),
        clauses=compose_joined(", and ", clauses),
        columns=compose_list(moved_columns, 6),
    )
    return Finding(CODE, statement, tuple(advice))


def find_moved_columns(rows: Numbers, training_rows: Numbers, types: ColumnTypes) -> Ints:
    """Return the numeric columns in which most of the dense `rows` are outside the usual range."""
    training_rows = training_rows[:: max(1, len(training_rows) // _MOST_ROWS_FOR_RANGES)]
    rows = rows[:: max(1, len(rows) // _MOST_ROWS_FOR_RANGES)]
    columns = np.flatnonzero(types.is_numeric & ~np.isnan(training_rows).all(axis=0))
    if not len(columns):
        return columns
    low, high = np.nanpercentile(training_rows[:, columns], _USUAL_PERCENTILES, axis=0)
    values = rows[:, columns]
    n_outside = ((values < low) | (values > high)).sum(axis=0)
    return np.asarray(columns[2 * n_outside > (~np.isnan(values)).sum(axis=0)])


def _choose_far_factor(n_rows: int, reference: NoveltyReference) -> float | None:
    """Return the multiple of the largest training distance that no ordinary row should exceed.

    The tail of the distances is taken to fall as a power, whose exponent is Hill's estimate
    (Weissman, 1978). The factor is larger the fewer rows that estimate rests on. It is None if too
    few training rows are at any distance.
    """
    positive = reference.distances[reference.distances > 0]
    if len(positive) < 3:
        return None
    n_tail = min(_MOST_TAIL_ROWS, max(2, len(positive) // 5))
    logs = np.log(positive[-n_tail - 1 :])
    exponent = max(_LEAST_TAIL_EXPONENT, float(np.mean(logs[1:] - logs[0])))
    # About this many ordinary rows are expected beyond the largest training distance.
    n_beyond_largest = n_rows / len(reference.distances)
    # With a long tail this tends to exponent * log(n_beyond_largest / _FALSE_ALARM_RATE).
    log_factor = exponent * n_tail * ((n_beyond_largest / _FALSE_ALARM_RATE) ** (1 / n_tail) - 1)
    return max(_LEAST_FACTOR, math.exp(min(log_factor, 100)))


def _count_excess_unusual(distances: Floats, reference: NoveltyReference) -> int:
    """Return how many rows are unusually far, or 0 if chance explains that many.

    The number of ordinary rows beyond one of the reference's order statistics is beta-binomial.
    The rows of a group count as one.
    """
    n_reference = len(reference.distances)
    rank = math.ceil(_UNUSUAL_RANK * n_reference)
    n_unusual = int((distances * (1 - TOLERANCE) > reference.distances[rank - 1]).sum())
    expected_share = (n_reference + 1 - rank) / (n_reference + 1)
    if n_unusual < _LEAST_EXCESS * expected_share * len(distances):
        return 0
    n_trials = math.ceil(len(distances) / reference.rows_per_group)
    n_successes = n_trials * n_unusual // len(distances)
    concentration = n_reference / reference.rows_per_group + 1
    p_value = _sum_beta_binomial_tail(
        n_successes, n_trials, expected_share * concentration, (1 - expected_share) * concentration
    )
    return n_unusual if p_value < _FALSE_ALARM_RATE else 0


def _sum_beta_binomial_tail(least: int, n_trials: int, a: float, b: float) -> float:
    """Return the probability of `least` successes or more. SciPy's is slow to import."""
    k = np.arange(n_trials)
    log_ratios = np.log((n_trials - k) * (k + a)) - np.log((k + 1) * (n_trials - k - 1 + b))
    logs = np.concatenate([[0], np.cumsum(log_ratios)])
    weights = np.exp(logs - logs.max())
    return float(weights[least:].sum() / weights.sum())
