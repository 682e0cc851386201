"""Inferring what kind of label a column holds: a class, a number, or several labels."""

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.io.numbers import NumberReader
from knnlab.io.spelling import normalize_name
from knnlab.io.table import Cells, Table
from knnlab.methods.tasks import LearningTask
from knnlab.schema import kinds
from knnlab.schema.apply import get_separate_label_name
from knnlab.schema.classes import read_indicators
from knnlab.schema.label_lists import lists_labels
from knnlab.schema.settings import ColumnSettings
from knnlab.text.phrases import format_count, shorten

FEW_CLASSES = 20
_MIN_ROWS_OF_CLASS = 5  # For fractions to pass as the names of classes.
_MOST_FILLED_SHARE = 0.8  # Of the whole numbers in a measurement's range. Codes leave no gaps.


def infer_task(table: Table, labels: list[int], settings: ColumnSettings) -> LearningTask:
    """Return the task of the columns `labels`, or if there are none, of the labels kept apart."""
    if len(labels) > 1:
        return _infer_task_of_columns(table, labels, settings)
    is_categorical = is_listed_as_categorical(table, labels, settings)
    table, position = (table, labels[0]) if labels else (tabulate_separate_labels(table), 0)
    if settings.task == "regression":
        return "regression"
    name = shorten(table.names[position])
    column = table.columns[position]
    # Cells such as [0, 10] look like lists, but the config may say that they name classes.
    wants_classes = settings.task == "classification" or (is_categorical and not settings.task)
    if wants_classes and not (settings.label_separator or column.separator):
        has_lists = False
    else:
        has_lists = bool(settings.label_separator) or lists_labels(column)
    if has_lists:
        if settings.task == "classification":
            raise table.error(
                f"the rows do not each have one label in {name}, but data.task is classification. "
                "Remove that key, or keep one label for each row."
            )
        return "multilabel"
    if settings.task == "multilabel":
        if column.separator:
            return "multilabel"
        raise table.error(
            f"data.task is multilabel, but the label is the one column {name}. Set "
            "data.label_separator to what stands between its labels, or list several columns of 0 "
            "and 1 in data.label."
        )
    if is_categorical or not is_measurement(table, position):
        return "classification"
    if settings.task is None:
        return "regression"
    _, sizes = _count_numbers(table, position)
    if 2 * len(sizes) > sizes.sum():
        raise table.error(
            f"the label {name} has {len(sizes):,} different numbers in "
            f"{format_count(sizes.sum(), 'row')}, so it is a measurement. Set data.task to "
            f"regression, or list {name} in data.categorical if each number is a class."
        )
    return "classification"


def _infer_task_of_columns(
    table: Table, labels: list[int], settings: ColumnSettings
) -> LearningTask:
    if settings.task == "regression" or settings.label_separator:
        key = "data.label_separator" if settings.label_separator else "data.task: regression"
        raise table.error(f"{key} needs one column in data.label, which has {len(labels):,}.")
    if settings.task:
        return settings.task
    indicators = read_indicators(table, labels)
    is_labelled = ~np.isnan(indicators).all(axis=0)
    is_one_hot = ((indicators == 1).sum(axis=0)[is_labelled] == 1).all()
    return "classification" if is_one_hot else "multilabel"


def tabulate_separate_labels(table: Table) -> Table:
    """Return the labels that are kept apart from a table as a table of their own."""
    assert table.labels
    column = table.labels.named(get_separate_label_name(table))
    return Table(table.file, [column], has_header=True, decimal=table.decimal)


def is_listed_as_categorical(table: Table, labels: list[int], settings: ColumnSettings) -> bool:
    """Return whether `data.categorical` names the one column `labels`, or the labels kept apart."""
    if not labels:
        name = get_separate_label_name(table)
        return normalize_name(name) in map(normalize_name, settings.categorical)
    return len(labels) == 1 and labels[0] in table.find_all(
        settings.categorical, "data.categorical"
    )


def _count_numbers(table: Table, position: int) -> tuple[Floats, Ints]:
    """Return a column's distinct numbers, and how many rows have each."""
    values = NumberReader(table, []).read(position).values
    return np.unique(values[np.isfinite(values)].astype(float), return_counts=True)


def is_measurement(table: Table, position: int) -> bool:
    """Return whether a column holds numbers, and they are not codes of classes.

    Codes are few, or each have several rows, or run without gaps.
    """
    column = table.columns[position]
    if column.declared:
        return False
    if isinstance(column.content, Cells) and len(column.cells.distinct) <= kinds.MAX_GRADES:
        return False
    parsed = NumberReader(table, []).read(position)
    if not kinds.is_numeric(parsed):
        return False
    values, sizes = _count_numbers(table, position)
    if len(values) <= kinds.MAX_GRADES:
        return False
    if parsed.has_fractions:
        is_scattered = sizes.min() < _MIN_ROWS_OF_CLASS or len(values) > kinds.MAX_CATEGORIES
    else:
        has_gaps = len(values) < _MOST_FILLED_SHARE * (values[-1] - values[0])
        is_scattered = has_gaps and 3 * (sizes == 1).sum() >= len(values)
    is_mostly_distinct = 2 * len(values) > sizes.sum()
    return bool(is_mostly_distinct or (len(values) > FEW_CLASSES and is_scattered))
