"""The checks of the training rows."""

import numpy as np

from knnlab.finding import Finding
from knnlab.records.splitting import SplitResult
from knnlab.report.results import Results
from knnlab.report.sentences import fill, mark
from knnlab.store.records import read_result
from knnlab.text.phrases import format_count, format_list, format_option, shorten

# By what a class needs its rows for.
_SMALL_CLASS_STATEMENTS = {
    "folds": mark(
        "Some classes have fewer training rows than the {n} needed for {n} folds: {classes}."
    ),
    "validation": mark(
        "Some classes have fewer training rows than the {n} needed for both training and "
        "validation: {classes}."
    ),
    "majority": mark(
        "Some classes have fewer training rows than the {n} needed for a majority of k = {k}: "
        "{classes}."
    ),
}


def check_imbalance(results: Results) -> Finding | None:
    """Report classes whose sizes differ so much that accuracy misleads."""
    if not results.is_imbalanced:
        return None
    sizes = results.class_sizes
    largest = sizes.argmax()
    smallest = np.where(sizes > 0, sizes, np.inf).argmin()
    statement = fill(
        "Class {largest} has {rows} and class {smallest} only {n_smallest:,}, so accuracy "
        "overstates how good the model is.",
        largest=shorten(results.classes[largest]),
        rows=format_count(sizes[largest], "row"),
        smallest=shorten(results.classes[smallest]),
        n_smallest=sizes[smallest],
    )
    advice = []
    if not results.selection_settings.cutoff and "uniform" not in results.tried["priors"]:
        if len(results.classes) == 2 and results.cv:
            option = format_option("select.cutoff", "tuned")
        else:
            option = format_option("model.priors", "uniform")
        advice.append(fill("{option} finds more of the rare class", option=option))
    if results.selection_settings.by == "accuracy" and results.tuned_keys:
        option = format_option("select.score", "balanced_accuracy")
        advice.append(fill("{option} gives all classes equal weight in tuning", option=option))
    return Finding("imbalance", statement, tuple(advice))


def check_leaking_feature(results: Results) -> Finding | None:
    """Report a feature that alone predicts the label suspiciously well."""
    leak = read_result(results.inputs["split"], SplitResult).leaking_feature
    if leak is None:
        return None
    name = results.schema.names[leak.position]
    advice = []
    has_others = len(results.schema.features) > 1
    if results.task == "regression":
        template = "{feature} alone all but determines the label (R² of its ranks: {score:.2f})."
    elif has_others:
        template = (
            "{feature} alone reaches a balanced accuracy of {score:.2f}, and no other feature "
            "reaches 0.8."
        )
    else:
        template = "{feature} alone reaches a balanced accuracy of {score:.2f}."
    if has_others:
        option = format_option("data.drop", [*results.ingest_settings.columns.drop, name])
        advice.append(fill("if it leaks the label, use {option}", option=option))
    statement = fill(template, feature=shorten(name), score=leak.score)
    return Finding("leaky_feature", statement, tuple(advice))


def check_small_classes(results: Results) -> Finding | None:
    """Report the classes that have too few training rows for the folds, or to win a vote."""
    rows_needed = _count_rows_needed(results)
    if not rows_needed or results.task != "classification":
        return None
    purpose = max(rows_needed, key=rows_needed.__getitem__)
    n_needed = rows_needed[purpose]
    fewest_rows = _count_fewest_training_rows(results)
    small = [label for label, n_rows in fewest_rows.items() if n_rows < n_needed]
    if not small:
        return None
    small.sort(key=fewest_rows.__getitem__)
    statement = fill(
        _SMALL_CLASS_STATEMENTS[purpose],
        n=n_needed,
        k=results.final_model.first.k,
        classes=format_list(
            f"{shorten(results.classes[label], 30)} ({fewest_rows[label]})" for label in small
        ),
    )
    n_smallest = fewest_rows[small[0]]
    advice = []
    if purpose == "folds" and n_smallest > 1:
        option = format_option("cv.folds", n_smallest)
        advice.append(fill("{option} puts each class in every fold", option=option))
    elif purpose == "majority" and n_needed > 2:
        option = format_option("model.k", f"1:2:{2 * n_smallest - 1}")
        advice.append(fill("{option} lets every class win a vote", option=option))
    return Finding("small_class", statement, tuple(advice))


def _count_rows_needed(results: Results) -> dict[str, int]:
    """Return the training rows that a class needs for each purpose. Of equals, the first counts."""
    rows_needed = {}
    if isinstance(results.settings.cv_folds, int):
        rows_needed["folds"] = results.settings.cv_folds
    if results.cv:
        rows_needed["validation"] = 2
    model = results.final_model
    vote = model.first.vote
    if vote.weights == "uniform" and vote.priors == "data" and model.cutoff is None:
        rows_needed["majority"] = model.first.k // 2 + 1
    return rows_needed


def _count_fewest_training_rows(results: Results) -> dict[int, int]:
    """Return each class's fewest training rows, over the splits that have any of it."""
    n_classes = len(results.classes)
    sizes = np.array(
        [
            np.bincount(split.get_labels(results.rows.labels)[split.train], minlength=n_classes)
            for split in results.splits
        ]
    )
    fewest = np.where(sizes > 0, sizes, sizes.max()).min(axis=0)
    return {label: int(fewest[label]) for label in np.flatnonzero(sizes.any(axis=0)).tolist()}
