"""The test rows' rejections and conformal sets or intervals, as numbers and in words."""

import numpy as np

from knnlab.arrays.types import Bools
from knnlab.evaluation import abstention
from knnlab.finding import Finding
from knnlab.records.tuning import SelectSettings
from knnlab.records.uncertainty import (
    CONFORMAL_FILE,
    ConformalRule,
    CoverageScores,
    CoverageSettings,
    RejectionScores,
)
from knnlab.report.formatting import format_number
from knnlab.report.results import Results
from knnlab.report.sentences import fill, join_sentences
from knnlab.report.text_table import ColumnHeader, TextTable
from knnlab.store.records import load_record, read_settings
from knnlab.text.phrases import format_list
from knnlab.uncertainty.conformal import count_rows_needed
from knnlab.uncertainty.novelty import N_NEAREST, find_rejected

_MOST_TABLE_ROWS = 30


def _get_coverage_settings(results: Results) -> CoverageSettings | None:
    return read_settings(results.inputs["select"], SelectSettings).coverage


def _find_unseen_rows(results: Results) -> Bools:
    """Return a mask of the predictions whose true class is not among their training rows."""
    predictions = results.predictions
    is_unseen = np.zeros(len(predictions.row), dtype=bool)
    if results.task == "classification":
        for split in results.splits:
            known = split.get_labels(results.rows.labels)[split.train]
            is_unseen[split.test_span] = ~np.isin(predictions.y_true[split.test_span], known)
    return is_unseen


def score_rejection(results: Results) -> RejectionScores | None:
    """Return what `select.reject` did to the test rows, or None without either."""
    if not (results.reject and results.test):
        return None
    return abstention.score_rejection(
        results.predictions,
        find_rejected(results.assessment.novelty, results.reject),
        _find_unseen_rows(results),
        results.score_name,
        results.selection_settings.options.for_testing(),
    )


def score_coverage(results: Results) -> CoverageScores | None:
    """Return how the test rows' sets or intervals did, or None if there are none."""
    settings = _get_coverage_settings(results)
    if not (settings and results.test):
        return None
    if results.task == "regression":
        return abstention.score_intervals(results.predictions, results.assessment.bounds, settings)
    sets = results.assessment.sets
    return abstention.score_sets(results.predictions, sets, results.classes, settings)


def describe_rejection(results: Results) -> str:
    """Return sentences on the rejected test rows, or nothing."""
    scores = score_rejection(results)
    if scores is None:
        return ""
    counts = vars(scores)
    if scores.unseen_class_rows:
        template = (
            "The model rejected {rejected:,} of the {rows:,} test rows of known classes, and "
            "{unseen_class_rejected:,} of the {unseen_class_rows:,} whose class training lacks."
        )
    else:
        template = "The model rejected {rejected:,} of the {rows:,} test rows ({share:.1%})."
    sentences = [fill(template, **counts)]
    if scores.on_all is not None and scores.on_kept is not None:
        sentences.append(
            fill(
                "The {score} is {on_kept} on the rest, and {on_all} on all.",
                score=results.describe_score(scores.score),
                on_kept=format_number(scores.score, scores.on_kept),
                on_all=format_number(scores.score, scores.on_all),
            )
        )
    return join_sentences(sentences)


def describe_coverage(results: Results) -> str:
    """Return a sentence on the test rows' sets or intervals, or nothing."""
    scores = score_coverage(results)
    if scores is None:
        return ""
    if results.task == "classification":
        template = (
            "The {percent:g}% sets hold the true class of {coverage:.1%} of the test rows, with "
            "{mean_size:.2f} classes on average."
        )
    elif scores.mean_size is None:
        template = "The {percent:g}% intervals are not all finite, since there are too few rows."
    else:
        template = (
            "The {percent:g}% intervals hold the true value of {coverage:.1%} of the test rows, "
            "and are {mean_size:.4g} wide on average."
        )
    return fill(template, percent=100 * scores.level, **vars(scores))


def tabulate_coverage(results: Results) -> TextTable | None:
    """Return the coverage and mean size of each class's sets, the worst covered first."""
    scores = score_coverage(results)
    if not (scores and scores.per_class):
        return None
    worst_first = sorted(scores.per_class.items(), key=lambda pair: pair[1].coverage)
    rows = [
        [
            name,
            f"{class_scores.rows:,}",
            f"{class_scores.coverage:.1%}",
            f"{class_scores.mean_size:.2f}",
        ]
        for name, class_scores in worst_first[:_MOST_TABLE_ROWS]
    ]
    titles = [fill("Test rows"), fill("Coverage"), fill("Mean size")]
    return TextTable([ColumnHeader(fill("Class"), is_text=True), *map(ColumnHeader, titles)], rows)


def describe_methods(results: Results) -> list[str]:
    """Return the sentences of the methods paragraph on rejection and on coverage."""
    sentences = []
    if results.reject:
        template = (
            "A row was rejected if its mean distance to its {n} nearest training rows, before any "
            "learnt transform, exceeded that of {percent:g}% of the training rows, each measured "
            "with itself held out. Other scores are on all the test rows."
        )
        sentences.append(fill(template, n=N_NEAREST, percent=100 * (1 - results.reject)))
    settings = _get_coverage_settings(results)
    if settings is None:
        return sentences
    if results.task == "regression":
        template = (
            "Conformal {percent:g}% intervals were calibrated on the out-of-fold errors, each "
            "divided by a measure of its neighbours' spread."
        )
    elif settings.per_class:
        template = (
            "Conformal {percent:g}% sets were calibrated for each class, on the out-of-fold "
            "predictions."
        )
    else:
        template = "Conformal {percent:g}% sets were calibrated on the out-of-fold predictions."
    sentences.append(fill(template, percent=100 * settings.level))
    if results.order.time:
        sentences.append(fill("For rows in time order, that level is not guaranteed."))
    return sentences


def check_calibration_size(results: Results) -> Finding | None:
    """Report that there were too few rows for the level of `select.coverage`."""
    settings = _get_coverage_settings(results)
    if settings is None:
        return None
    rules = load_record(results.inputs["select"], CONFORMAL_FILE, list[ConformalRule])
    without_threshold = {
        position
        for rule in rules
        for position, threshold in enumerate(rule.thresholds)
        if threshold is None
    }
    if not without_threshold:
        return None
    if settings.per_class:
        template = (
            "A coverage of {percent:g}% needs {n:,} training rows or groups of each class. These "
            "classes have fewer, so they are in every set: {classes}."
        )
    elif results.task == "regression":
        template = (
            "A coverage of {percent:g}% needs {n:,} training rows or groups. There are fewer, so "
            "the intervals are infinite."
        )
    else:
        template = (
            "A coverage of {percent:g}% needs {n:,} training rows or groups. There are fewer, so "
            "the sets hold every class."
        )
    statement = fill(
        template,
        percent=100 * settings.level,
        n=count_rows_needed(settings.level),
        classes=format_list(
            name for i, name in enumerate(results.classes) if i in without_threshold
        ),
    )
    return Finding("few_rows_for_coverage", statement, (fill("lower select.coverage"),))
