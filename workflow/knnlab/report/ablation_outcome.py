"""What one data set's ablation or learning curve showed, and how large the effect was."""

from knnlab.constants import BASE
from knnlab.methods.scores import SCORES
from knnlab.report.comparison import Comparison, ExperimentRow, Verdict
from knnlab.report.comparison_text import describe_compared_score
from knnlab.report.formatting import (
    format_assignments,
    format_difference,
    format_difference_interval,
    format_number,
)
from knnlab.report.sentences import fill
from knnlab.text.phrases import shorten

_TRAIN_SIZE_KEY = "split.train_size"
_LONGEST_NAME = 80


def describe_outcome(ablation: Comparison) -> list[str]:
    """Return the ends of any learning curve, and the variants' largest gain and loss.

    If there is neither a curve nor a test, return the range of the scores.
    """
    curve = _describe_learning_curve(ablation)
    tested = [
        row
        for row in ablation.rows
        if row.p_holm is not None and not row.rival and not (curve and _changes_only_size(row))
    ]
    differences = _describe_differences(ablation, tested) if tested else []
    return curve + differences or _describe_range(ablation)


def _changes_only_size(row: ExperimentRow) -> bool:
    return row.changed == [_TRAIN_SIZE_KEY]


def _describe_learning_curve(ablation: Comparison) -> list[str]:
    """Return the base's score with the fewest and the most rows, at the first other condition."""
    if _TRAIN_SIZE_KEY not in ablation.keys:
        return []
    first = ablation.rows[0]
    other_keys = [key for key in ablation.crossed if key != _TRAIN_SIZE_KEY]
    scores = {
        round(row.training_rows): row.score
        for row in ablation.rows
        if (row.variant == BASE or _changes_only_size(row))
        and row.score is not None
        and all(row.values[key] == first.values[key] for key in other_keys)
    }
    if len(scores) < 2:
        return []
    fewest, most = min(scores), max(scores)
    fields = {
        "fewest": fewest,
        "most": most,
        "score": describe_compared_score(ablation),
        "first": format_number(ablation.score, scores[fewest]),
        "last": format_number(ablation.score, scores[most]),
        "change": format_difference(ablation.score, scores[most] - scores[fewest]),
    }
    if other_keys:
        sentence = fill(
            "From {fewest:,} to {most:,} training rows, the base's {score} under {condition} goes "
            "from {first} to {last} ({change}).",
            condition=format_assignments(first.values, other_keys),
            **fields,
        )
    else:
        sentence = fill(
            "From {fewest:,} to {most:,} training rows, the base's {score} goes from {first} to "
            "{last} ({change}).",
            **fields,
        )
    return [sentence]


def _describe_differences(ablation: Comparison, tested: list[ExperimentRow]) -> list[str]:
    def measure_size(row: ExperimentRow) -> float:
        return abs(row.difference or 0)

    def describe(rows: list[ExperimentRow]) -> dict[str, str]:
        row = max(rows, key=measure_size)
        return {
            "variant": shorten(ablation.name_experiment(row), _LONGEST_NAME),
            "score": describe_compared_score(ablation),
            "difference": format_difference(row.score_name, row.difference or 0),
            "interval": format_difference_interval(row.score_name, row.difference_interval),
        }

    better = [row for row in tested if ablation.judge(row) is Verdict.BETTER]
    worse = [row for row in tested if ablation.judge(row) is Verdict.WORSE]
    sentences = []
    if better:
        sentences.append(
            fill(
                "The largest significant gain over the base is that of “{variant}”: {difference} "
                "in {score} (95% interval {interval}).",
                **describe(better),
            )
        )
    if worse:
        sentences.append(
            fill(
                "The largest significant loss against the base is that of “{variant}”: "
                "{difference} in {score} (95% interval {interval}).",
                **describe(worse),
            )
        )
    return sentences or [
        fill(
            "No tested variant differs significantly from the base; the largest difference is that "
            "of “{variant}”: {difference} in {score} (95% interval {interval}).",
            **describe(tested),
        )
    ]


def _describe_range(ablation: Comparison) -> list[str]:
    """Return the worst and the best of the scores that were measured as the base's was."""
    scores = {
        shorten(ablation.name_experiment(row), _LONGEST_NAME): row.score
        for row in ablation.rows
        if row.score is not None
        and not row.rival
        and row.measured_on == ablation.rows[0].measured_on
    }
    if len(scores) < 2:
        return []
    worst, *_, best = sorted(scores, key=lambda name: SCORES[ablation.score].sign * scores[name])
    sentence = fill(
        "Over the experiments, the {score} ranges from {worst_value} (“{worst}”) to {best_value} "
        "(“{best}”); that difference was not tested.",
        score=describe_compared_score(ablation),
        worst=worst,
        worst_value=format_number(ablation.score, scores[worst]),
        best=best,
        best_value=format_number(ablation.score, scores[best]),
    )
    return [sentence]
