"""A table of predictions, wherever the rows came from."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from knnlab.arrays.label_sets import find_distinct_sets
from knnlab.arrays.types import Floats, Matrix
from knnlab.report.csv_text import (
    Columns,
    format_cells,
    format_codes,
    format_numbers,
    render,
    render_wide,
)
from knnlab.report.sentences import mark
from knnlab.targets.target import Target, Votes
from knnlab.uncertainty.assessment import Assessment
from knnlab.uncertainty.novelty import find_rejected

Identifiers = dict[str, list[str]]  # The user's cells that identify the rows, by column.
# The titles of a neighbour's label and share, in a table of neighbours.
NEIGHBOUR_TITLES = {
    "classification": (mark("Class"), mark("Vote share")),
    "regression": (mark("Value"), mark("Weight")),
    "multilabel": (mark("Labels"), mark("Vote share")),
}


def format_labels(y: Matrix, target: Target) -> list[str]:
    """Return the cells of true or predicted labels. Several labels are joined by semicolons."""
    if target.task == "classification":
        return format_codes(y, target.names)
    if target.task == "regression":
        return format_numbers(y)
    return _format_sets(y, target.names)


def _format_sets(indicators: Matrix, labels: list[str]) -> list[str]:
    """Return a cell for each row of a matrix (rows, labels) of 0 and 1."""
    sets, set_of_row = find_distinct_sets(indicators)
    names = [
        ";".join(labels[label] for label in sets.list_labels(number)) for number in range(len(sets))
    ]
    return format_codes(set_of_row, names)


def insert_identifiers(
    before: Columns, identifiers: Identifiers, after: Columns, reserved: Sequence[str] = ()
) -> Columns:
    """Return the identifiers between other columns, renamed if they have one of knnlab's names."""
    columns = dict(before)
    taken_names = {"split", "actual", *before, *after, *reserved}
    for name, cells in identifiers.items():
        while name in taken_names:
            name = f"id_{name}"
        taken_names.add(name)
        columns[name] = format_cells(cells)
    return columns | after


def _format_rounded(values: Floats) -> list[str]:
    """Return each number's cell with six digits, which is quicker than with all of them."""
    return ["" if math.isnan(value) else f"{value:.6g}" for value in values.tolist()]


def _tabulate_assessment(
    assessment: Assessment, reject: float | None, classes: list[str]
) -> Columns:
    columns = {
        "distance": _format_rounded(assessment.distance),
        "novelty": _format_rounded(assessment.novelty),
    }
    if reject:
        is_rejected = find_rejected(assessment.novelty, reject)
        columns["rejected"] = format_codes(is_rejected, ["false", "true"])
    if assessment.sets.shape[1]:
        columns["set"] = _format_sets(assessment.sets, classes)
    if assessment.bounds.shape[1]:
        columns["low"], columns["high"] = map(format_numbers, assessment.bounds.T)
    return columns


def render_predictions(
    row_columns: Columns,
    identifiers: Identifiers,
    votes: Votes,
    assessment: Assessment | None,
    reject: float | None,
    target: Target,
    y_true: Matrix | None = None,
) -> Iterator[bytes]:
    """Yield a CSV file of predictions in pieces. The `row_columns` say which rows they are for."""
    predicted = {} if y_true is None else {"actual": format_labels(y_true, target)}
    predicted["predicted"] = format_labels(votes.y_pred, target)
    predicted["tied"] = format_codes(votes.tied, ["false", "true"])
    if assessment:
        predicted |= _tabulate_assessment(assessment, reject, target.names)
    if reject:
        pairs = zip(predicted["predicted"], predicted["rejected"], strict=True)
        predicted["predicted"] = [cell if rejected == "false" else "" for cell, rejected in pairs]
    probability_names = [f"p_{name}" for name in target.names]
    columns = insert_identifiers(row_columns, identifiers, predicted, probability_names)
    if not probability_names:
        return iter([render(columns)])
    return render_wide(columns, probability_names, votes.probabilities)


def render_new_predictions(
    votes: Votes,
    assessment: Assessment | None,
    reject: float | None,
    target: Target,
    identifiers: Identifiers,
) -> Iterator[bytes]:
    """Yield the CSV file of the predictions for unlabelled rows, in pieces."""
    row_columns = {"row": format_numbers(np.arange(len(votes.tied)) + 1)}
    return render_predictions(row_columns, identifiers, votes, assessment, reject, target)
