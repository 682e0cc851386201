"""The checks of the test rows and their scores."""

import numpy as np

from knnlab.evaluation import scoring
from knnlab.evaluation.intervals import LEAST_GROUPS, TINY_CLASSES
from knnlab.features.findings import report_unknown_documents
from knnlab.finding import Finding
from knnlab.methods.tasks import DEFAULT_SCORES
from knnlab.report.baseline import describe_baseline, is_better_than_baseline
from knnlab.report.formatting import format_interval, format_number
from knnlab.report.results import Results
from knnlab.report.sentences import fill
from knnlab.text.phrases import format_count, format_list, format_option, shorten
from knnlab.text.translation import compose

_FEWEST_ROWS_FOR_ONE_SPLIT = 500
_FEWEST_POSITIVES = 30
_MOST_TIED_SHARE = 0.05
_DEFAULT_FOLDS = 5
_KFOLD_OPTION = format_option("split.method", "kfold")


def _could_use_kfold(results: Results) -> bool:
    """Return whether the test rows are a random sample, which k-fold testing could replace."""
    return results.split_settings.method == "stratified"


def _advise_kfold(results: Results, option: str) -> str:
    template = "{option} tests more periods" if results.order.time else "{option} tests every row"
    return fill(template, option=option)


def check_duplicate_rows(results: Results) -> Finding | None:
    """Report the test rows that have the features of one of their split's training rows."""
    if not results.test:
        return None
    ids = results.rows.duplicate_ids
    is_seen = np.concatenate(
        [np.isin(ids[split.test], ids[split.train]) for split in results.splits]
    )
    if not is_seen.any():
        return None
    predictions = results.predictions
    rows = format_count(
        len(is_seen), "test prediction" if results.has_several_splits else "test row"
    )
    fields = {"n_seen": is_seen.sum(), "rows": rows}
    others = np.flatnonzero(~is_seen)
    if len(others):
        name = DEFAULT_SCORES[results.task]
        statement = fill(
            "A training row has the same features as {n_seen:,} of the {rows}, and the {score} on "
            "the other {n_others:,} is {value}.",
            score=results.describe_score(name),
            n_others=len(others),
            value=format_number(name, scoring.score(name, predictions.predictions[others])),
            **fields,
        )
    else:
        statement = fill(
            "A training row has the same features as {n_seen:,} of the {rows}, and no new row was "
            "tested.",
            **fields,
        )
    advice = []
    if results.split_settings.method in ("stratified", "kfold") and not (
        results.grouping or results.order.time
    ):
        option = format_option("data.group", "duplicates")
        advice.append(fill("if they are duplicates, {option} keeps them together", option=option))
    return Finding("duplicate_rows", statement, tuple(advice))


def check_unseen_classes(results: Results) -> Finding | None:
    """Report the test rows whose class their split's training rows lack."""
    if results.task != "classification":
        return None
    y = results.rows.labels
    unseen_by_split = []
    for split in results.splits:
        y_test = y[split.test]
        unseen_by_split.append(y_test[~np.isin(y_test, split.get_labels(y)[split.train])])
    unseen = np.concatenate(unseen_by_split)
    if not len(unseen):
        return None
    statement = fill(
        "Training has no row of class {classes}, so the model cannot be right on {rows}.",
        classes=format_list(results.classes[label] for label in np.unique(unseen)),
        rows=format_count(len(unseen), "test row"),
    )
    return Finding("unseen_class", statement, (fill("check the labels' spelling and the split"),))


def check_unseen_labels(results: Results) -> Finding | None:
    """Report the labels that some split's test rows have, and its training rows lack."""
    if results.task != "multilabel":
        return None
    y = results.rows.labels
    count = results.target.count_classes
    is_unseen = np.zeros(len(results.classes), dtype=bool)
    for split in results.splits:
        is_unseen |= (count(y[split.test]) > 0) & (count(y[split.train]) == 0)
    if not is_unseen.any():
        return None
    statement = fill(
        "Some test rows have a label that no training row has, and that cannot be predicted: "
        "{labels}.",
        labels=format_list(results.classes[label] for label in np.flatnonzero(is_unseen)),
    )
    return Finding("unseen_class", statement)


def check_small_test_set(results: Results) -> Finding | None:
    """Report that a small data set was tested by a single split."""
    n_rows = len(results.rows.labels)
    if not results.test or results.has_several_splits or n_rows >= _FEWEST_ROWS_FOR_ONE_SPLIT:
        return None
    statement = fill(
        "With only {rows}, one split's score depends heavily on which rows are tested.",
        rows=format_count(n_rows, "row"),
    )
    advice = []
    if _could_use_kfold(results):
        advice.append(_advise_kfold(results, _KFOLD_OPTION))
    return Finding("small_test_set", statement, tuple(advice))


def check_few_positives(results: Results) -> Finding | None:
    """Report that the class that the user is after has few test rows."""
    positive = results.positive
    if not results.test or positive is None or not results.is_about_positives:
        return None
    predictions = results.predictions
    n_tested = len(np.unique(predictions.row[predictions.y_true == positive]))
    if n_tested >= _FEWEST_POSITIVES:
        return None
    statement = fill(
        "The test rows hold only {n} of class {name}, so the scores for that class are imprecise.",
        n=n_tested,
        name=shorten(results.classes[positive]),
    )
    n_positives = results.class_sizes[positive]
    advice = []
    if _could_use_kfold(results) and not results.order.time and n_tested < n_positives:
        advice.append(fill("{option} tests all {n:,}", option=_KFOLD_OPTION, n=n_positives))
    return Finding("few_positives", statement, tuple(advice))


def check_interval(results: Results) -> Finding | None:
    """Report that the test rows support no interval, and which design would."""
    reason = results.verdict_score.obstacle if results.test else None
    if reason is None:
        return None
    n_groups = (
        len(np.unique(results.rows.groups)) if results.grouping and not results.has_blocks else None
    )
    advice = []
    if reason == TINY_CLASSES:
        option = format_option("split.method", "stratified")
        advice.append(fill("{option} would give an interval", option=option))
    elif n_groups is not None and n_groups < LEAST_GROUPS:
        advice.append(fill("an interval needs at least {n} groups", n=LEAST_GROUPS))
    elif _could_use_kfold(results):
        options = [_KFOLD_OPTION]
        if n_groups is not None and n_groups < _DEFAULT_FOLDS:
            options.append(format_option("split.folds", n_groups))
        advice.append(_advise_kfold(results, " ".join(options)))
    statement = fill("There is no interval and no verdict, because {reason}.", reason=reason)
    return Finding("no_interval", statement, tuple(advice))


def check_baseline(results: Results) -> Finding | None:
    """Report a score that is not significantly better than the baseline's."""
    if not results.test:
        return None
    estimate = results.verdict_score
    if estimate.interval is None or estimate.baseline is None or is_better_than_baseline(estimate):
        return None
    statement = fill(
        "The {score} (95% interval {interval}) is not significantly better than the "
        "{baseline} of {strategy}, so do not rely on this model.",
        score=results.describe_score(estimate.name),
        interval=format_interval(estimate.name, estimate.interval),
        baseline=format_number(estimate.name, estimate.baseline),
        strategy=describe_baseline(estimate.name, results.task),
    )
    return Finding("no_better_than_baseline", statement)


def check_ties(results: Results) -> Finding | None:
    """Report that many predictions depended on how a tie was broken."""
    test = results.test
    if not test or test.tied <= _MOST_TIED_SHARE * test.rows:
        return None
    statement = fill(
        "{n_tied:,} of {predictions} involved a tie, so other tools may predict differently.",
        n_tied=test.tied,
        predictions=format_count(test.rows, "prediction"),
    )
    advice = []
    has_votes = results.task != "regression"
    if has_votes and results.tried["weights"] == ["uniform"] and results.final_model.first.k > 1:
        option = format_option("model.weights", "inverse_square")
        advice.append(fill("{option} makes ties rarer", option=option))
    return Finding("many_ties", statement, tuple(advice))


def check_unknown_terms(results: Results) -> Finding | None:
    """Report the test documents that have no term of their split's training rows."""
    if not results.test or not results.is_text:
        return None
    findings = report_unknown_documents(
        results.predict_result.n_rows_without_terms, compose("the test rows")
    )
    return findings[0] if findings else None
