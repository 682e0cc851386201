"""A table of predictions, wherever the rows came from."""

from collections.abc import Iterator, Sequence

import numpy as np

from knnlab.arrays.types import Ints
from knnlab.report.csv_text import (
    Columns,
    format_cells,
    format_codes,
    format_numbers,
    render_wide,
)
from knnlab.targets.target import Votes

Identifiers = dict[str, list[str]]  # The user's cells that identify the rows, by column.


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
    classes: list[str],
    y_true: Ints | None = None,
) -> Iterator[bytes]:
    """Yield a CSV file of predictions in pieces. The `row_columns` say which rows they are for."""
    predicted = {} if y_true is None else {"actual": format_codes(y_true, classes)}
    predicted["predicted"] = format_codes(votes.y_pred, classes)
    predicted["tied"] = format_codes(votes.tied, ["false", "true"])
    probability_names = [f"p_{name}" for name in classes]
    columns = insert_identifiers(row_columns, identifiers, predicted, probability_names)
    return render_wide(columns, probability_names, votes.probabilities)


def render_new_predictions(
    votes: Votes, classes: list[str], identifiers: Identifiers
) -> Iterator[bytes]:
    """Yield the CSV file of the predictions for unlabelled rows, in pieces."""
    row_columns = {"row": format_numbers(np.arange(len(votes.y_pred)) + 1)}
    return render_predictions(row_columns, identifiers, votes, classes)
