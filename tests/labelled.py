"""Labelled rows, in the form that model selection takes."""

import numpy as np

from knnlab.arrays.column_types import ColumnTypes
from knnlab.arrays.duplicates import factorize_rows
from knnlab.model_selection.data import LabelledData
from knnlab.targets.classes import ClassTarget


def make_labelled_data(rows, labels):
    """Every column is a number, and the classes are coded in sorted order."""
    classes, y = np.unique(labels, return_inverse=True)
    types = ColumnTypes.for_numbers(rows.shape[1])
    return LabelledData(
        rows, types, y, ClassTarget(list(map(str, classes))), factorize_rows(rows)[1]
    )
