"""`summary.txt`, with which a run ends in the terminal: one screen, with the answer last."""

from knnlab.finding import Finding
from knnlab.records.evaluation import ClassificationScores, ClassScores, ScoreEstimate, SmoothScores
from knnlab.report.class_scores import format_class_scores, select_weakest_classes
from knnlab.report.comparison import Comparison
from knnlab.report.comparison_text import describe_compared_score, tabulate_comparison
from knnlab.report.descriptions import describe_features, describe_final_model, describe_tested_rows
from knnlab.report.formatting import format_interval, format_number
from knnlab.report.results import Results
from knnlab.report.sentences import fill, join_clauses, join_items, join_phrases, translate
from knnlab.report.terminal_layout import (
    LINES_ABOVE_TABLE_ROWS,
    SCREEN_LINES,
    lay_out_ending,
    lay_out_table,
    wrap_item,
)
from knnlab.report.uncertainty import describe_coverage, describe_rejection
from knnlab.text.phrases import format_count, format_list, shorten, shorten_distinctly
from knnlab.text.tables import format_table

_MOST_CLASSES_IN_MATRIX = 6
_N_WEAKEST_CLASSES = 4
_LINES_RESERVED_FOR_ABLATION = 12
_LINES_FOR_OMITTED_REMARKS = 2


def render_terminal_summary(
    results: Results,
    ablation: Comparison | None,
    findings: list[Finding],
    notes: list[str],
    answer: str,
    folder: str,
) -> str:
    """Return the text. The findings, notes and tables share the lines that the rest leaves."""
    data = _lay_out_data(results)
    scores = ["", *_lay_out_scores(results)]
    ending = lay_out_ending(folder, answer, has_new_predictions="apply" in results.inputs)
    n_free = SCREEN_LINES - len(data) - len(scores) - len(ending)

    n_reserved = 0
    if ablation:
        n_reserved = min(_LINES_RESERVED_FOR_ABLATION, len(ablation.rows) + LINES_ABOVE_TABLE_ROWS)
    remarks = _lay_out_remarks(findings, notes, n_free - n_reserved)
    n_free -= len(remarks)

    tables = []
    if ablation:
        title = fill("Ablation ({score})", score=describe_compared_score(ablation))
        tables = lay_out_table(title, tabulate_comparison(ablation), n_free)
    classes = []
    if isinstance(results.test, ClassificationScores):
        classes = _lay_out_classes(results.classes, results.test)
    elif results.test and results.test.per_class:
        classes = _lay_out_weakest(results.test.per_class)
    if len(classes) + len(tables) <= n_free:
        tables = classes + tables
    return "\n".join([*data, *remarks, *scores, *tables, *ending, ""])


def _lay_out_data(results: Results) -> list[str]:
    schema = results.schema
    rows = format_count(results.n_rows, "row")
    n_in_test_file = int(results.rows.from_test_file.sum())
    if n_in_test_file:
        rows = fill("{rows}, and {n:,} in the test file", rows=rows, n=n_in_test_file)
    if results.ingest_settings.sources.generate is not None:
        rows = fill("{rows} of generated data, since data.path names no file", rows=rows)
    label = _describe_label(results)
    features = describe_features(results)
    if features is None:
        names = [
            feature.name
            if feature.kind == "number"
            else fill("{name} ({detail})", name=feature.name, detail=translate(feature.kind))
            for feature in schema.features
        ]
        features = fill("{n:,}: {names}", n=len(names), names=format_list(names, 8, 30))
    return [
        *wrap_item(fill("Data"), rows),
        *wrap_item(fill("Label"), label),
        *wrap_item(fill("Features"), features),
    ]


def _describe_label(results: Results) -> str:
    label = shorten(results.schema.label)
    names = format_list(shorten_distinctly(results.classes, 24), 8)
    n_classes = len(results.classes)
    if results.task == "regression":
        return fill("{label}, a number (regression)", label=label)
    if results.task == "classification":
        classes = format_count(n_classes, "class")
        return fill("{label}, {classes}: {names}", label=label, classes=classes, names=names)
    if results.schema.one_hot:
        template = "any of {n:,} labels for each row (multilabel): {names}"
    else:
        template = "{label}, any of {n:,} labels for each row (multilabel): {names}"
    return fill(template, label=label, n=n_classes, names=names)


def _lay_out_scores(results: Results) -> list[str]:
    first_line, *other_lines = describe_final_model(results)
    lines = wrap_item(fill("Selected"), first_line)
    for line in other_lines:
        lines += wrap_item("", line)
    if results.cv:
        by = results.selection_settings.by
        cv_score = fill(
            "{score} {mean} (standard error {se})",
            score=results.describe_score(by),
            mean=format_number(by, results.cv.mean),
            se=format_number(by, results.cv.se),
        )
        lines += wrap_item(fill("CV"), cv_score)
    if results.test:
        lines += wrap_item(fill("Test"), _describe_test_score(results, results.test.score))
        if isinstance(results.test, ClassificationScores):
            lines += wrap_item("", _describe_class_scores(results, results.test))
        else:
            lines += wrap_item("", _describe_smooth_scores(results, results.test))
        if results.blocked_score:
            lines += wrap_item(
                fill("In blocks"), _describe_test_score(results, results.blocked_score)
            )
        if results.reject:
            lines += wrap_item(fill("Rejected"), describe_rejection(results))
        if results.settings.select["coverage"]:
            lines += wrap_item(fill("Coverage"), describe_coverage(results))
        template = "prediction of the test rows took {seconds:.3f} s"
        lines += wrap_item(fill("Time"), fill(template, seconds=results.prediction_seconds))
    return lines


def _describe_test_score(results: Results, estimate: ScoreEstimate) -> str:
    score = results.describe_score(estimate.name)
    if estimate.value is None or estimate.baseline is None:
        return fill("{score} undefined", score=score)
    if estimate.interval is None:
        template = "{score} {value} (no interval; baseline {baseline})"
    else:
        template = "{score} {value} (95% interval {interval}; baseline {baseline})"
    return fill(
        template,
        score=score,
        value=format_number(estimate.name, estimate.value),
        interval=format_interval(estimate.name, estimate.interval),
        baseline=format_number(estimate.name, estimate.baseline),
    )


def _describe_class_scores(results: Results, test: ClassificationScores) -> str:
    values = {
        "accuracy": test.accuracy,
        "balanced_accuracy": test.balanced_accuracy,
        "macro_f1": test.macro_f1,
        "roc_auc": test.roc_auc,
        "average_precision": test.average_precision,
    }
    scores = [
        f"{results.describe_score(name)} {format_number(name, value)}"
        for name, value in values.items()
        if name != results.score_name and value is not None
    ]
    if results.top_5_accuracy is not None:
        top_5 = format_number("accuracy", results.top_5_accuracy)
        scores.append(fill("top-5 accuracy {value}", value=top_5))
    return fill(
        "{n_correct:,} correct of {rows}; {scores}",
        n_correct=test.correct,
        rows=describe_tested_rows(results),
        scores=join_phrases(scores),
    )


def _describe_smooth_scores(results: Results, test: SmoothScores) -> str:
    scores = [
        f"{results.describe_score(name)} {format_number(name, estimate.value)}"
        for name, estimate in test.scores.items()
        if name != results.score_name and estimate.value is not None
    ]
    return join_clauses([describe_tested_rows(results), join_phrases(scores)])


def _lay_out_weakest(per_class: dict[str, ClassScores]) -> list[str]:
    weakest = select_weakest_classes(per_class, _N_WEAKEST_CLASSES)
    pairs = zip(shorten_distinctly(list(weakest), 20), weakest.values(), strict=True)
    title = fill("Lowest F1") if len(weakest) < len(per_class) else "F1"
    return wrap_item(title, join_items(f"{name} ({scores.f1:.4f})" for name, scores in pairs))


def _lay_out_classes(classes: list[str], test: ClassificationScores) -> list[str]:
    """Return the confusion matrix with each class's scores, or of many classes the weakest."""
    if len(classes) > _MOST_CLASSES_IN_MATRIX:
        return _lay_out_weakest(test.per_class)
    names = shorten_distinctly(classes, max(10, 54 // len(classes)))
    rows = [[fill("true \\ predicted"), *names, fill("precision"), fill("recall"), "F1"]]
    for name, counts, scores in zip(names, test.confusion, test.per_class.values(), strict=True):
        rows.append([name, *map(str, counts), *format_class_scores(scores)])
    return ["", fill("Confusion matrix, and each class's scores"), *format_table(rows).split("\n")]


def _lay_out_remarks(findings: list[Finding], notes: list[str], n_lines: int) -> list[str]:
    """Return the findings and notes in full while there is room, and then only name the rest."""
    items = [
        wrap_item(fill("Finding"), f"[{finding.code}] {finding.message}") for finding in findings
    ]
    items += [wrap_item(fill("Note"), note) for note in notes]
    if not items:
        return []
    all_lines = ["", *(line for item in items for line in item)]
    if len(all_lines) <= n_lines:
        return all_lines

    lines = [""]
    n_shown = 0
    while len(lines) + len(items[n_shown]) <= n_lines - _LINES_FOR_OMITTED_REMARKS:
        lines += items[n_shown]
        n_shown += 1
    omitted = [f"[{finding.code}]" for finding in findings[n_shown:]]
    n_omitted_notes = min(len(notes), len(items) - n_shown)
    if n_omitted_notes:
        omitted.append(format_count(n_omitted_notes, "note"))
    return lines + wrap_item(
        fill("Also"), fill("{omitted}: see the report", omitted=join_items(omitted))
    )
