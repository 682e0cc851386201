"""A table of predictions, wherever the rows came from."""

from collections.abc import Iterator, Sequence

import numpy as np

from knnlab.arrays.types import Ints
from knnlab.report.csv_text import Columns, cells, coded, numbers, render_wide
from knnlab.targets.target import Votes


def with_identifiers(
    place: Columns, identifiers: dict[str, list[str]], answers: Columns, later: Sequence[str] = ()
) -> Columns:
    """The identifiers between the two, renamed where they would take one of knnlab's names."""
    columns, taken = dict(place), {"split", "actual", *place, *answers, *later}
    for name, texts in identifiers.items():
        while name in taken:
            name = f"id_{name}"
        taken.add(name)
        columns[name] = cells(texts)
    return columns | answers


def predictions(
    place: Columns,
    identifiers: dict[str, list[str]],
    votes: Votes,
    classes: list[str],
    actual: Ints | None = None,
) -> Iterator[bytes]:
    """The file, in pieces."""
    answers = {} if actual is None else {"actual": coded(actual, classes)}
    answers |= {
        "predicted": coded(votes.y_pred, classes),
        "tied": coded(votes.tied, ["false", "true"]),
    }
    names = [f"p_{name}" for name in classes]
    columns = with_identifiers(place, identifiers, answers, names)
    return render_wide(columns, names, votes.probabilities)


def new_predictions(
    votes: Votes, classes: list[str], identifiers: dict[str, list[str]]
) -> Iterator[bytes]:
    place = {"row": numbers(np.arange(len(votes.y_pred)) + 1)}
    return predictions(place, identifiers, votes, classes)
