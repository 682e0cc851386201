"""The sentences that give the score, and the method of its interval."""

from knnlab.evaluation.intervals import uses_delong_interval
from knnlab.methods.scores import SCORES
from knnlab.records.evaluation import ScoreEstimate
from knnlab.report.baseline import describe_baseline
from knnlab.report.descriptions import describe_costs, describe_tested_rows
from knnlab.report.formatting import format_interval, format_number
from knnlab.report.results import Results
from knnlab.report.sentences import fill


def describe_score(results: Results) -> list[str]:
    """Return the test score and any other that gave the verdict, or else the CV score."""
    if results.test is None:
        return [*_describe_cv_score(results), *describe_costs(results)]
    sentences = _describe_test_score(results, results.test.score)
    judged = results.verdict_score
    if judged.name != results.test.score.name:
        sentences.append(
            fill(
                "The classes were imbalanced, so the model was judged by its {score}.",
                score=results.describe_score(judged.name),
            )
        )
        sentences += _describe_test_score(results, judged)
    if judged.baseline is not None:
        sentences.append(
            fill(
                "The baseline, {strategy}, scored {value}.",
                strategy=describe_baseline(judged.name, results.task),
                value=format_number(judged.name, judged.baseline),
            )
        )
    return [*sentences, *describe_costs(results)]


def _describe_test_score(results: Results, estimate: ScoreEstimate) -> list[str]:
    if estimate.value is None:
        return []
    fields = {
        "score": results.describe_score(estimate.name),
        "rows": describe_tested_rows(results),
        "value": format_number(estimate.name, estimate.value),
    }
    if estimate.interval is None:
        sentence = fill(
            "The {score} on {rows} was {value} (no interval, because {reason}).",
            reason=estimate.obstacle,
            **fields,
        )
    else:
        sentence = fill(
            "The {score} on {rows} was {value} (95% interval {interval}; {method}).",
            interval=format_interval(estimate.name, estimate.interval),
            method=_name_interval_method(results, estimate.name),
            **fields,
        )
    return [sentence]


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


def _name_interval_method(results: Results, score_name: str) -> str:
    has_groups = results.grouping is not None or results.has_blocks
    options = results.selection_settings.options
    has_classes = results.task == "classification"
    if has_classes and uses_delong_interval(results.predictions, score_name, has_groups, options):
        return fill("DeLong's")

    score = SCORES[score_name]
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
