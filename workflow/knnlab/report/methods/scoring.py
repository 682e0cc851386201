"""The sentence that gives the score, and the method of its interval."""

from knnlab.evaluation.intervals import uses_delong_interval
from knnlab.methods.scores import SCORES
from knnlab.report.descriptions import describe_tested_rows
from knnlab.report.formatting import format_interval, format_number
from knnlab.report.results import Results
from knnlab.report.sentences import fill


def describe_score(results: Results) -> list[str]:
    """Return the test score, or without test rows the cross-validated one, if there is either."""
    if results.test is None:
        return _describe_cv_score(results)
    estimate = results.test.score
    if estimate.value is None:
        return []
    fields = {
        "score": results.describe_score(estimate.name),
        "rows": describe_tested_rows(results),
        "value": format_number(estimate.name, estimate.value),
    }
    if estimate.interval is None:
        template = "The {score} on {rows} was {value} (no interval, because {reason})."
        return [fill(template, reason=estimate.no_interval, **fields)]
    template = "The {score} on {rows} was {value} (95% interval {interval}; {method})."
    interval = format_interval(estimate.name, estimate.interval)
    return [fill(template, interval=interval, method=_name_interval_method(results), **fields)]


def _describe_cv_score(results: Results) -> list[str]:
    cv_score = results.get_cv_score(results.score_name)
    if cv_score is None:
        return []
    if len(results.usable_candidates) > 1:
        template = (
            "The cross-validated {score} was {value}, which is optimistic as the same rows "
            "selected the model."
        )
    else:
        template = "The cross-validated {score} was {value}."
    value = format_number(results.score_name, cv_score.mean)
    return [fill(template, score=results.describe_score(results.score_name), value=value)]


def _name_interval_method(results: Results) -> str:
    has_groups = results.grouping is not None or results.has_blocks
    options = results.selection_settings.options
    has_classes = results.task == "classification"
    if has_classes and uses_delong_interval(
        results.predictions, results.score_name, has_groups, options
    ):
        return fill("DeLong's")

    score = SCORES[results.score_name]
    if not has_classes:
        method = fill("from each row's influence, allowing for one more large error")
    elif score.rates is None:
        method = fill("a score interval from each row's influence")
    elif score.averages_classes and (score.of == "classes" or results.positive is None):
        method = fill("Wilson's intervals for the classes, combined")
    else:
        method = fill("Wilson's")

    if results.has_blocks:
        return fill("{method}, widened for blocks of consecutive rows", method=method)
    if has_groups and results.has_several_splits:
        return fill("{method}, widened for the groups and the splits' shared rows", method=method)
    if has_groups:
        return fill("{method}, widened for the groups", method=method)
    if results.has_several_splits:
        return fill("{method}, widened for the splits' shared rows", method=method)
    return method
