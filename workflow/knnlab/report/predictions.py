"""A table of predictions, wherever the rows came from."""

from collections.abc import Iterator, Sequence

import numpy as np

from knnlab.arrays.label_sets import find_distinct_sets
from knnlab.arrays.types import Matrix
from knnlab.report.csv_text import (
    Columns,
    format_cells,
    format_codes,
    format_numbers,
    render,
    render_wide,
)
from knnlab.targets.target import Target, Votes

Identifiers = dict[str, list[str]]  # The user's cells that identify the rows, by column.
# The titles of a neighbour's label and share, in a table of neighbours.
NEIGHBOUR_TITLES = {
    "classification": ("Class", "Vote share"),
    "regression": ("Value", "Weight"),
    "multilabel": ("Labels", "Vote share"),
}


def format_labels(y: Matrix, target: Target) -> list[str]:
    """Return the cells of true or predicted labels. Several labels are joined by semicolons."""
    if target.task == "classification":
        return format_codes(y, target.names)
    if target.task == "regression":
        return format_numbers(y)
    sets, set_of_row = find_distinct_sets(y)
    names = [
        ";".join(target.names[label] for label in sets.list_labels(number))
        for number in range(len(sets))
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


def render_predictions(
    row_columns: Columns,
    identifiers: Identifiers,
    votes: Votes,
    target: Target,
    y_true: Matrix | None = None,
) -> Iterator[bytes]:
    """Yield a CSV file of predictions in pieces. The `row_columns` say which rows they are for."""
    predicted = {} if y_true is None else {"actual": format_labels(y_true, target)}
    predicted["predicted"] = format_labels(votes.y_pred, target)
    predicted["tied"] = format_codes(votes.tied, ["false", "true"])
    probability_names = [f"p_{name}" for name in target.names]
    columns = insert_identifiers(row_columns, identifiers, predicted, probability_names)
    if not probability_names:
        return iter([render(columns)])
    return render_wide(columns, probability_names, votes.probabilities)


def render_new_predictions(
    votes: Votes, target: Target, identifiers: Identifiers
) -> Iterator[bytes]:
    """Yield the CSV file of the predictions for unlabelled rows, in pieces."""
    row_columns = {"row": format_numbers(np.arange(len(votes.tied)) + 1)}
    return render_predictions(row_columns, identifiers, votes, target)
