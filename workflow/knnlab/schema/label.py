"""Inferring which column holds the classes."""

import re

import numpy as np

from knnlab.errors import KnnlabError
from knnlab.io.numbers import NumberReader
from knnlab.io.spelling import LABEL_HEADERS, is_date, normalize_name
from knnlab.io.table import Column, Table
from knnlab.schema import kinds, leaking_features
from knnlab.schema.apply import get_separate_label_name
from knnlab.schema.classes import find_classes_like_missing, is_unlabelled
from knnlab.schema.predictability import ColumnSample
from knnlab.schema.settings import ColumnSettings
from knnlab.text.phrases import format_count, format_list, shorten

_MIN_ROWS_TO_JUDGE = 20
_MIN_ROWS_FOR_ONE_HOT = 10
_FEW_CLASSES = 20
_MIN_ROWS_OF_CLASS = 5  # For fractions to pass as the names of classes.
_MAX_STRAY_SHARE = 0.05
_VERY_GOOD_KAPPA = 0.8
_CLEAR_KAPPA_GAIN = 0.15
_COLUMNS_AT_EACH_END = 100  # Those among which other labels are suggested.


def choose_label(
    table: Table,
    settings: ColumnSettings,
    with_role: set[int],
    categorical: set[int],
    free_text: set[int],
) -> list[int]:
    """Return the label's column, its one-hot columns, or none if the labels are kept apart.

    The config gives another role to the columns `with_role`, and lists `categorical` under that
    key. `free_text` are the columns of documents.
    """
    if table.labels is not None:
        _check_separate_labels(table, table.labels, settings)
        return []
    if settings.label:
        positions = table.find_all(settings.label, "data.label")
        if len(positions) == 1 and positions[0] not in categorical:
            _refuse_measurement(table, positions[0])
        return positions

    available = [i for i in range(len(table.columns)) if i not in with_role]
    if not available:
        raise table.error("the config leaves no column for the label. Set data.label.")
    reader = NumberReader(table, [])
    if table.possible_labels is not None:
        position = _choose_among_possible(table, table.possible_labels, available)
        _refuse_non_classes(reader, position, is_evident=True)
        return [position]
    evident = _find_evident_label(table, available, free_text)
    if evident is not None:
        _refuse_non_classes(reader, evident, is_evident=True)
        return [evident]

    last = available[-1]
    _refuse_non_classes(reader, last, is_evident=False)
    _refuse_remarks_and_dates(table, last)
    if not table.label_is_last:
        _refuse_text_first(reader, last, available)
    if not table.is_sparse:
        _refuse_one_hot(table, last, available)
    if not (table.label_is_last or table.is_sparse):
        _refuse_likelier_first(reader, last, set(available) - categorical)
    return [last]


def is_stray(column: Column) -> bool:
    """Return whether a column has no name and nearly no cell, as where text was cut at commas."""
    if column.header or column.is_sparse:
        return False
    return bool(column.cells.where(bool).mean() < _MAX_STRAY_SHARE)


def _is_label_header(name: str) -> bool:
    # Orange marks a class column with a prefix, as in cD#species.
    return normalize_name(name) in LABEL_HEADERS or re.match("c[CD]?#.", name) is not None


def _find_evident_label(table: Table, available: list[int], free_text: set[int]) -> int | None:
    """Return the column that the file marks as the label, or the only one beside documents."""
    marked = [i for i in available if table.columns[i].role == "label"]
    marked = marked or [i for i in available if _is_label_header(table.names[i])]
    if len(marked) > 1:
        names = " and ".join(table.names[i] for i in marked)
        raise table.error(f"the columns {names} could each be the label. Set data.label to one.")
    if marked:
        return marked[0]
    if not free_text:
        return None
    others = [
        i
        for i in available
        if i not in free_text
        and not kinds.has_identifier_header(table, i)
        and not is_stray(table.columns[i])
    ]
    return others[0] if len(others) == 1 else None


def _choose_among_possible(table: Table, possible: list[str], available: list[int]) -> int:
    """Return the only one of the columns that the format allows as the label, or else ask."""
    positions = [i for i in available if table.names[i] in possible]
    evident = _find_evident_label(table, positions, set())
    if evident is not None:
        return evident
    if len(positions) == 1:
        return positions[0]
    if not positions:
        raise table.error("it has no column of classes. Set data.label to the label's column.")
    names = format_list(table.names[i] for i in positions)
    raise table.error(f"any of {names} could be the label. Set data.label to one of them.")


def _check_separate_labels(table: Table, labels: Column, settings: ColumnSettings) -> None:
    references = (normalize_name(labels.header), "last")
    if settings.label and normalize_name(settings.label[0]) not in references:
        raise table.error(
            f"its labels are kept apart, but data.label names {format_list(settings.label)}. "
            "Remove data.label, or have data.arrays name the features alone."
        )
    name = get_separate_label_name(table)
    if normalize_name(name) not in map(normalize_name, settings.categorical):
        _refuse_measurement(Table(table.file, [Column(name, labels.content)], has_header=True), 0)


def _count_classes(column: Column) -> int:
    return sum(not is_unlabelled(cell) for cell in column.cells.distinct)


def _is_numeric(reader: NumberReader, position: int) -> bool:
    return not reader.table.columns[position].declared and kinds.is_numeric(reader.read(position))


def _has_fractions(reader: NumberReader, position: int) -> bool:
    return _is_numeric(reader, position) and reader.read(position).has_fractions


def _is_text(reader: NumberReader, position: int) -> bool:
    return kinds.infer_kind(reader, position) in ("category", "many_values")


def _describe_default(table: Table, position: int) -> str:
    """Return how a message refers to the column that is the label by default."""
    name = shorten(table.names[position])
    if position == len(table.columns) - 1:
        return f"the last column ({name})"
    return f"the default label ({name})"


def _refuse_measurement(table: Table, position: int) -> None:
    """Stop unless the numbers are few, each have several rows, or run without gaps."""
    reader = NumberReader(table, [])
    if _count_classes(table.columns[position]) <= kinds.MAX_GRADES:
        return
    if not _is_numeric(reader, position):
        return
    parsed = reader.read(position)
    values, sizes = np.unique(parsed.values[np.isfinite(parsed.values)], return_counts=True)
    if parsed.has_fractions:
        is_scattered = sizes.min() < _MIN_ROWS_OF_CLASS or len(values) > kinds.MAX_CATEGORIES
    else:
        has_gaps = float(values[-1]) - float(values[0]) > 2 * len(values)
        is_scattered = has_gaps and 3 * (sizes == 1).sum() >= len(values)
    is_mostly_distinct = 2 * len(values) > sizes.sum()
    if is_mostly_distinct or (len(values) > _FEW_CLASSES and is_scattered):
        name = shorten(table.names[position])
        raise table.error(
            f"the label {name} has {len(values):,} different numbers in "
            f"{format_count(sizes.sum(), 'row')}. That is a measurement, and knnlab classifies. "
            f"Set data.label to a column of classes, or list {name} in data.categorical if each "
            "number is a class."
        )


def _refuse_non_classes(reader: NumberReader, position: int, is_evident: bool) -> None:
    """Stop if the default label is empty, mostly distinct, or holds fractions."""
    table = reader.table
    column = _describe_default(table, position)
    n_classes = _count_classes(table.columns[position])
    n_rows = len(table)
    # A few values such as 0.5 under the heading "class" are names.
    may_hold_fractions = is_evident and n_classes <= min(_FEW_CLASSES, n_rows / 2)
    if n_classes == 0:
        reason = f"{column} is empty, so it is not a class."
    elif n_rows >= _MIN_ROWS_TO_JUDGE and n_classes > n_rows / 2:
        reason = (
            f"{column} has {n_classes:,} different values in {n_rows:,} rows, so it is not a class."
        )
    elif not may_hold_fractions and _has_fractions(reader, position):
        reason = f"{column} holds fractions, so it is a measurement and not a class."
    else:
        return
    raise _ask_for_label(table, position, reason)


def _refuse_remarks_and_dates(table: Table, position: int) -> None:
    column = table.columns[position]
    subject = _describe_default(table, position)
    classes = find_classes_like_missing(column.cells)
    n_empty = int(
        column.cells.where(lambda cell: is_unlabelled(cell) and cell not in classes).sum()
    )
    if 2 * n_empty > len(table):
        reason = (
            f"{subject} is empty in {n_empty:,} of {len(table):,} rows, so it may hold remarks "
            "and not the class."
        )
        raise _ask_for_label(table, position, reason)
    if column.declared == "date" or 2 * column.cells.where(is_date).sum() > len(table) - n_empty:
        raise _ask_for_label(table, position, f"{subject} holds dates, so it is not a class.")


def _refuse_text_first(reader: NumberReader, last: int, available: list[int]) -> None:
    """Stop if the default label is numeric, and the first column is the only one of text."""
    table = reader.table
    first = table.find("first", "")
    if first == last or first not in available:
        return
    if not (_is_text(reader, first) and _is_numeric(reader, last)):
        return
    if not any(_is_text(reader, i) for i in range(first + 1, len(table.columns))):
        reason = (
            f"{_describe_default(table, last)} is numeric, while {shorten(table.names[first])} is "
            "the only text column."
        )
        raise _ask_for_label(table, last, reason)


def _refuse_one_hot(table: Table, position: int, available: list[int]) -> None:
    if len(table) < _MIN_ROWS_FOR_ONE_HOT:
        return
    others = [i for i in available if i != position]
    one_hot = leaking_features.find_one_hot_set(table, position, others)
    if 0 < len(one_hot) < len(table.columns):
        names = format_list((table.names[i] for i in one_hot), 100)
        raise table.error(
            f"{_describe_default(table, position)} is one of {len(one_hot)} columns of 0 and 1 "
            "that together encode the class, so the others would leak it to the model. Set "
            f"data.label: [{names}]"
        )


def _refuse_likelier_first(reader: NumberReader, last: int, available: set[int]) -> None:
    """Stop if the other columns predict the first category clearly better than the last column.

    All of the file's columns count, so that leaving a feature out changes no answer.
    """
    table = reader.table
    first = next((i for i in range(last) if kinds.infer_kind(reader, i) != "identifier"), None)
    if first is None or first not in available or kinds.infer_kind(reader, first) != "category":
        return
    sample = ColumnSample(reader, (first, last))
    if sample.n_rows < _MIN_ROWS_TO_JUDGE:
        return
    kappa = sample.measure_kappa(first)
    if kappa >= _VERY_GOOD_KAPPA and kappa >= sample.measure_kappa(last) + _CLEAR_KAPPA_GAIN:
        first_name = shorten(table.names[first])
        raise table.error(
            f"{_describe_default(table, last)} may not be the label: the other columns predict "
            f"{first_name} very well, and clearly better. Set data.label to {first_name} or "
            f"{shorten(table.names[last])}."
        )


def _suggest_labels(table: Table, refused: int) -> list[str]:
    """Return the columns that could hold classes: text before numbers, and few values first."""
    reader = NumberReader(table, [])
    positions = range(len(table.columns))
    near_ends = {*positions[:_COLUMNS_AT_EACH_END], *positions[-_COLUMNS_AT_EACH_END:]}
    n_classes = {
        i: _count_classes(table.columns[i])
        for i in sorted(near_ends - {refused})
        if not _has_fractions(reader, i)
    }
    likely = [i for i, count in n_classes.items() if 2 <= count <= max(2, len(table) / 2)]
    likely.sort(key=lambda i: (_is_numeric(reader, i), n_classes[i]))
    return [f"{table.names[i]} ({format_count(n_classes[i], 'value')})" for i in likely]


def _ask_for_label(table: Table, refused: int, reason: str) -> KnnlabError:
    """Return the error that gives the reason, and asks for `data.label`."""
    suggestions = _suggest_labels(table, refused)
    sentences = [reason]
    if suggestions:
        sentences.append(
            f"Set data.label; these could be the label: {format_list(suggestions, 6)}."
        )
    else:
        sentences.append("Set data.label to the column of classes.")
    if table.is_matrix or not suggestions:
        sentences.append(
            "If the labels are in another file, name it: data.path: {file: ..., labels_file: ...}."
        )
    return table.error(" ".join(sentences))
