"""Finding columns that are the label over again, and so would give a perfect score."""

import numpy as np

from knnlab.arrays.types import Ints, Numbers
from knnlab.io.table import Table
from knnlab.schema.classes import read_indicator

MIN_ROWS = 30  # In fewer, a true feature may match the label by chance.
_SAMPLED_ROWS = 200


def find_one_hot_set(table: Table, label: int, others: list[int]) -> list[int]:
    """Return 0/1 columns, with the label's, in which each row has exactly one 1; or else none."""
    label_values = read_indicator(table, label)
    if label_values is None:
        return []
    is_labelled = ~np.isnan(label_values)
    positions = [label]
    row_sums = label_values[is_labelled]
    # The nearest come first, since such columns stand together and a feature may fit by chance.
    for position in sorted(others, key=lambda other: abs(other - label)):
        values = read_indicator(table, position)
        if values is None or not (values == 1).any():
            continue
        new_sums = row_sums + values[is_labelled]
        if (new_sums <= 1).all():
            positions.append(position)
            row_sums = new_sums
            if row_sums.all():
                return sorted(positions)
    return []


def find_label_copy(values: Numbers, labels: Ints) -> int | None:
    """Return the first column of `values` (rows, features) with a distinct value for each class."""
    _, first_rows, classes = np.unique(labels, return_index=True, return_inverse=True)
    n_classes = len(first_rows)
    if len(labels) < max(MIN_ROWS, 2 * n_classes):
        return None
    # A few rows rule out nearly every column. A missing value equals any other.
    rows = np.arange(len(labels))[:: max(1, len(labels) // _SAMPLED_ROWS)]
    sample = values[rows]
    expected = values[first_rows[classes[rows]]]
    differs = ((sample < expected) | (sample > expected)).any(axis=0)
    for column in np.flatnonzero(~differs):
        is_constant = sample[:, column].min() == sample[:, column].max()
        if is_constant and len(np.unique(classes[rows])) > 1:
            continue
        is_present = ~np.isnan(values[:, column])
        if is_present.sum() < max(MIN_ROWS, len(labels) / 2):
            continue
        distinct, codes = np.unique(values[is_present, column], return_inverse=True)
        n_pairs = len(np.unique(codes * n_classes + classes[is_present]))
        if n_pairs == len(distinct) == n_classes == len(np.unique(classes[is_present])):
            return int(column)
    return None
