"""The columns of a table of predictions, wherever the rows came from."""

import numpy as np

from knnlab.common.types import Ints
from knnlab.report.csv_text import Columns, cells, coded, numbers
from knnlab.voting.vote import Votes


def answer_columns(votes: Votes, classes: list[str], actual: Ints | None = None) -> Columns:
    return {
        **({} if actual is None else {"actual": coded(actual, classes)}),
        "predicted": coded(votes.predicted, classes),
        "tied": coded(votes.tied, ["false", "true"]),
        **{
            f"p_{name}": numbers(column)
            for name, column in zip(classes, votes.probabilities.T, strict=True)
        },
    }


def with_identifiers(
    place: Columns, identifiers: dict[str, list[str]], answers: Columns
) -> Columns:
    """The identifiers between the two, renamed where they would take one of knnlab's names."""
    columns, taken = dict(place), {"split", "actual", *place, *answers}
    for name, texts in identifiers.items():
        while name in taken:
            name = f"id_{name}"
        taken.add(name)
        columns[name] = cells(texts)
    return columns | answers


def new_predictions(votes: Votes, classes: list[str], identifiers: dict[str, list[str]]) -> Columns:
    place = {"row": numbers(np.arange(len(votes.predicted)) + 1)}
    return with_identifiers(place, identifiers, answer_columns(votes, classes))
