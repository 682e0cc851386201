"""Intervals and tests for the scores of numbers and of several labels.

Each of these scores is a smooth function of means over the rows, so its variance follows from the
rows' influences. The independent *units* are the groups if there are any, and otherwise the rows.
`make bench ROWS=target_coverage` checks the intervals and the tests by simulation.
"""

import math
from dataclasses import asdict
from typing import Any

import numpy as np

from knnlab.arrays.types import Ints
from knnlab.evaluation import intervals
from knnlab.evaluation.intervals import Interval
from knnlab.evaluation.split_predictions import SplitPredictions
from knnlab.evaluation.trials import renumber
from knnlab.methods.scores import SCORES
from knnlab.methods.selection import ScoringOptions
from knnlab.text.translation import Message, compose

_LEAST_ROWS = 10
_LEAST_ROWS_OF_LABEL = 5  # Of the median label, in each repeat, for the macro F1.
# An unseen squared error is taken to be _TAIL_FACTOR times the mean of the _N_LARGEST seen.
_TAIL_FACTOR = 3
_N_LARGEST = 5
_OPTIONS = ScoringOptions()  # None of these scores has any.


def find_obstacle(predictions: SplitPredictions, score: str, groups: Ints | None) -> Message | None:
    """Return why the test rows support no interval and no test of a score, or None if they do."""
    if math.isnan(predictions.mean(score)):
        return compose("all the test rows have the same number")
    n_groups = None if groups is None else len(np.unique(groups))
    if n_groups and n_groups < intervals.count_least_units(predictions):
        return compose(
            "the test rows are of only {units}", units=predictions.describe_units(n_groups)
        )
    if len(np.unique(predictions.row)) < _LEAST_ROWS:
        return compose("there are under {n} test rows", n=_LEAST_ROWS)
    if score == "macro_f1":
        n_rows = np.asarray(predictions.y_true.sum(axis=0)) / predictions.n_repeats
        if np.median(n_rows) < _LEAST_ROWS_OF_LABEL:
            return compose(
                "most labels have under {n} test rows, which biases the F1", n=_LEAST_ROWS_OF_LABEL
            )
    return None


def compute_interval(predictions: SplitPredictions, score: str, groups: Ints | None) -> Interval:
    """Return the 95% interval of a score's mean over the repeats. Call `find_obstacle` first.

    A sample of skewed errors usually lacks the rare large ones, and so understates both their mean
    and its variance. So each end counts the unit that pulls hardest in its direction once more, as
    Fay and Feuer (1997) do for a weighted sum of counts. Squared errors have so long a tail that
    their largest is itself unreliable, so there the unit is a multiple of the few largest.
    """
    estimate = predictions.estimate(score, _OPTIONS)
    over_units = intervals.estimate_unit_variance(predictions, estimate.influence, groups)
    variance = over_units.variance * intervals.compute_swap_factor(predictions, groups)
    t = intervals.compute_t_quantile(over_units.degrees_of_freedom)
    unit_influence = np.bincount(
        renumber(predictions.row if groups is None else groups), estimate.influence
    )

    def compute_margin(largest_pull: float) -> float:
        pull = max(largest_pull, estimate.mistake_size)
        return pull + t * math.sqrt(variance + pull**2)

    value = estimate.value
    below = compute_margin(-unit_influence.min())
    above = compute_margin(unit_influence.max())
    lowest, highest = SCORES[score].bounds
    if predictions.task == "multilabel":
        return max(lowest, value - below), min(highest, value + above)
    if score == "mae":
        return _stretch_loss(value, below, above)
    pulls_on_loss = np.sort(-SCORES[score].sign * unit_influence)
    worse = compute_margin(_TAIL_FACTOR * pulls_on_loss[-_N_LARGEST:].clip(0).mean())
    if score == "rmse":
        return _stretch_loss(value, below, worse)
    low, high = _stretch_loss(1 - value, above, worse)
    return 1 - high, 1 - low


def _stretch_loss(loss: float, below: float, above: float) -> Interval:
    """Return the interval of a positive loss, with the margins applied on a logarithmic scale."""
    if loss <= 0:
        return 0.0, above
    # Past e³ times the loss, a margin says only that the loss is unknown.
    return loss * math.exp(-below / loss), loss * math.exp(min(3, above / loss))


def describe_score(predictions: SplitPredictions, name: str, groups: Ints | None) -> dict[str, Any]:
    """Return a score, the baseline's, and its interval or the reason why it has none."""
    value = predictions.mean(name)
    baseline = predictions.mean(name, baseline=True)
    obstacle = find_obstacle(predictions, name, groups)
    return {
        "name": name,
        "value": None if math.isnan(value) else value,
        "interval": None if obstacle else list(compute_interval(predictions, name, groups)),
        "baseline": None if math.isnan(baseline) else baseline,
        "no_interval": str(obstacle) if obstacle else None,
        "obstacle": asdict(obstacle) if obstacle else None,
    }


def evaluate(
    predictions: SplitPredictions, names: list[str], main_score: str, groups: Ints | None
) -> dict[str, Any]:
    """Return the `test` section of a summary, whose verdict is given in `main_score`."""
    all_names = dict.fromkeys([*names, main_score])
    scores = {name: describe_score(predictions, name, groups) for name in all_names}
    return {
        "rows": len(predictions.row),
        **{name: scores[name]["value"] for name in names},
        "tied": int(predictions.tied.sum()),
        "score": scores[main_score],
        "scores": scores,
    }
