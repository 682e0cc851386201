"""Comparing an ablation's variants, and the rivals, with their base."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from knnlab.arrays.types import Ints
from knnlab.constants import BASE
from knnlab.evaluation import intervals, scoring, significance, smooth_scores
from knnlab.evaluation.split_predictions import SplitPredictions
from knnlab.evaluation.training_variance import Tuning
from knnlab.methods.scores import SCORES
from knnlab.methods.selection import ScoringOptions
from knnlab.records.testing import ComparisonRow
from knnlab.text.translation import Message, compose


@dataclass(frozen=True)
class TestResults:
    """One experiment's `predictions`, with rows numbered as in their file, ready for testing.

    `class_keys` are equal for labels that two files merely spell differently, such as 1 and 1.0.
    """

    predictions: SplitPredictions
    class_keys: list[Hashable]
    class_sizes: Ints
    groups: Ints | None
    options: ScoringOptions
    tuning: Tuning

    def find_obstacle(self, score: str) -> Message | None:
        """Return why the test rows support no interval of that score, or None if they do."""
        if self.predictions.task != "classification":
            return smooth_scores.find_obstacle(self.predictions, score, self.groups)
        return intervals.find_obstacle(
            self.predictions, score, self.groups, self.class_sizes, self.options
        )

    def compute_interval(self, score: str) -> intervals.Interval:
        """Return the 95% interval of a score that has no obstacle."""
        if self.predictions.task != "classification":
            return smooth_scores.compute_interval(self.predictions, score, self.groups)
        return intervals.compute_interval(self.predictions, score, self.groups, self.options)

    def compute_sd(self, score: str) -> float | None:
        """Return the SD of the splits' own scores, or None unless two or more of them have one."""
        if self.predictions.n_splits < 2:
            return None
        pooled = self.predictions.predictions
        scores = [
            scoring.score(score, pooled[span], self.options) for span in self.predictions.spans
        ]
        defined = [value for value in scores if not math.isnan(value)]
        return float(np.std(defined, ddof=1)) if len(defined) > 1 else None


def compare_experiments(
    experiments: Iterable[tuple[ComparisonRow, TestResults | None]], score: str
) -> list[ComparisonRow]:
    """Add to each experiment's row its score, and its test against the latest base before it.

    An experiment without test results keeps its row as it is. Holm's correction runs over the
    variants, and separately over the rivals.
    """
    rows = []
    base = None
    for row, results in experiments:
        if row.variant == BASE:
            base = results
        elif results and base:
            results = _recode_like_base(results, base)
        rows.append(_score_and_test(row, results, base, score) if results else row)
    for is_rival in (False, True):
        p_values = {
            i: row.p for i, row in enumerate(rows) if row.rival == is_rival and row.p is not None
        }
        for i, adjusted in zip(p_values, significance.holm(list(p_values.values())), strict=True):
            rows[i] = replace(rows[i], p_holm=adjusted)
    return rows


def _number_equal_keys(keys: list[Hashable]) -> list[tuple[Hashable, int]]:
    """Make the keys distinct by numbering equal ones, since 3.1 and 3.10 may be two classes."""
    n_seen: Counter[Hashable] = Counter()
    numbered = []
    for key in keys:
        numbered.append((key, n_seen[key]))
        n_seen[key] += 1
    return numbered


def _recode_like_base(results: TestResults, base: TestResults) -> TestResults:
    """Give results the base's class codes and scoring options, if they have the base's classes."""
    keys = _number_equal_keys(results.class_keys)
    base_keys = _number_equal_keys(base.class_keys)
    tasks = {results.predictions.task, base.predictions.task}
    if set(keys) != set(base_keys) or tasks != {"classification"}:
        return results
    base_code = np.array([base_keys.index(key) for key in keys])
    order = np.argsort(base_code)
    predictions = results.predictions
    if keys != base_keys:
        predictions = replace(
            predictions,
            y_true=base_code[predictions.y_true],
            y_pred=base_code[predictions.y_pred],
            probabilities=predictions.probabilities[:, order],
        )
    tuning = results.tuning
    if (
        tuning.cutoff_tables is not None
        and base_code[results.options.positive] != base.options.positive
    ):
        # With the other class as the positive one, a confusion table is read backwards.
        tuning = replace(tuning, cutoff_tables=tuning.cutoff_tables[::-1])
    return TestResults(
        predictions,
        base.class_keys,
        results.class_sizes[order],
        results.groups,
        base.options,
        tuning,
    )


def _score_and_test(
    row: ComparisonRow, results: TestResults, base: TestResults | None, score: str
) -> ComparisonRow:
    """Add the score with its interval to a row, and the test or the reason why there is none."""
    if results.predictions.task not in SCORES[score].tasks:
        return replace(row, why=compose("its task has other scores"))
    if SCORES[score].needs_two_classes and results.options.positive is None:
        return replace(row, why=compose("the score needs two classes"))
    value = results.predictions.mean(score, results.options)
    row = replace(
        row, score=None if math.isnan(value) else value, score_sd=results.compute_sd(score)
    )
    obstacle = results.find_obstacle(score)
    if not obstacle:
        low, high = results.compute_interval(score)
        row = replace(row, score_low=low, score_high=high)

    if results is base:
        return replace(row, difference=0.0)
    if base is None:
        return replace(row, why=compose("the base has no test set"))
    if results.class_keys != base.class_keys or not base.predictions.pairs_with(
        results.predictions
    ):
        return replace(
            row, unpaired=True, why=compose("its test rows or their labels are not the base's")
        )
    obstacle = base.find_obstacle(score) or obstacle
    if obstacle:
        difference = value - base.predictions.mean(score, base.options)
        return replace(row, why=obstacle, difference=None if math.isnan(difference) else difference)
    groups = results.groups if base.groups is None else base.groups
    tunings = (base.tuning, results.tuning)
    test = significance.compare(
        base.predictions, results.predictions, score, groups, base.options, tunings
    )
    return replace(row, **vars(test))
