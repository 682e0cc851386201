"""Columns that are the label over again, and so would give a perfect score."""

import numpy as np

from knnlab.arrays.types import Ints, Numbers
from knnlab.io.table import Table
from knnlab.schema.classes import indicator

LEAST_ROWS = 30  # In fewer, a true feature may match the label by chance.


def one_hot_set(table: Table, label: int, others: list[int]) -> list[int]:
    """0/1 columns, the label's among them, of which each row has exactly one. Or none."""
    if (own := indicator(table, label)) is None:
        return []
    labelled = ~np.isnan(own)
    # The nearest first, since such columns stand together, and a feature may fit by chance.
    found, total = [label], own[labelled]
    for position in sorted(others, key=lambda i: abs(i - label)):
        if (values := indicator(table, position)) is None or not (values == 1).any():
            continue
        if ((more := total + values[labelled]) <= 1).all():
            found, total = [*found, position], more
            if total.all():
                return sorted(found)
    return []


def label_copy(values: Numbers, labels: Ints) -> int | None:
    """The first column of `values` (rows, features) with one value of its own for each class."""
    _, first, classes = np.unique(labels, return_index=True, return_inverse=True)
    if len(labels) < max(LEAST_ROWS, 2 * len(first)):
        return None
    # A few rows rule out nearly every column. A missing value equals any.
    some = np.arange(len(labels))[:: max(1, len(labels) // 200)]
    ours, theirs = values[some], values[first[classes[some]]]
    for column in np.flatnonzero(~((ours < theirs) | (ours > theirs)).any(axis=0)):
        if (own := ours[:, column]).min() == own.max() and len(np.unique(classes[some])) > 1:
            continue
        known = ~np.isnan(values[:, column])
        codes = np.unique(values[known, column], return_inverse=True)[1]
        pairs = len(np.unique(codes * len(first) + classes[known]))
        enough = known.sum() >= max(LEAST_ROWS, len(labels) / 2)
        if enough and pairs == codes.max() + 1 == len(first) == len(np.unique(classes[known])):
            return int(column)
    return None
