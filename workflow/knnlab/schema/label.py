"""Inferring which column holds the label."""

import re
from itertools import takewhile

import numpy as np

from knnlab.errors import KnnlabError
from knnlab.io.numbers import NumberReader
from knnlab.io.spelling import LABEL_HEADERS, is_date, normalize_name
from knnlab.io.table import Column, Table
from knnlab.schema import kinds, leaking_features, series
from knnlab.schema.classes import find_classes_like_missing, is_unlabelled, read_indicator
from knnlab.schema.label_lists import lists_labels
from knnlab.schema.predictability import ColumnSample
from knnlab.schema.settings import ColumnSettings
from knnlab.schema.task import FEW_CLASSES, is_measurement
from knnlab.text.phrases import format_count, format_list, shorten

_MIN_ROWS_TO_JUDGE = 20
_MIN_ROWS_FOR_ONE_HOT = 10
_FEWEST_LABELS_TO_ASK = 3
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
    """Return the label's column, its columns of 0 and 1, or none if the labels are kept apart.

    The config gives another role to the columns `with_role`, and lists `categorical` under that
    key. `free_text` are the columns of documents.
    """
    if table.labels is not None:
        _check_separate_labels(table, table.labels, settings)
        return []
    if settings.label:
        return table.find_all(settings.label, "data.label")

    available = [i for i in range(len(table.columns)) if i not in with_role]
    available = [i for i in available if table.columns[i].role != "bit"]
    if table.n_channels:
        raise table.error(
            "its series have no labels. Name a file of them: data.path: {file: ..., labels_file: "
            "...}."
        )
    if settings.holds_distances and len(available) == len(table):
        raise table.error(
            "it has as many columns as rows, so beside the distances there is no label. Add a "
            "column of labels, or name their file: data.path: {file: ..., labels_file: ...}."
        )
    if not available:
        raise table.error("the config leaves no column for the label. Set data.label.")
    marked = [i for i in available if table.columns[i].role == "label"]
    if settings.series and not (table.has_header or marked):
        return [series.choose_first_column(table, settings, available)]
    if len(marked) > 1 and all(read_indicator(table, i) is not None for i in marked):
        return marked
    reader = NumberReader(table, [])

    def holds_no_classes(position: int) -> bool:
        if settings.task not in (None, "classification") or settings.label_separator:
            return True
        if lists_labels(table.columns[position]):
            return True
        is_number = settings.task is None and position not in categorical
        return (
            is_number
            and is_measurement(table, position)
            and kinds.infer_kind(reader, position) == "number"
        )

    if table.possible_labels is not None:
        evident: int | None = _choose_among_possible(table, table.possible_labels, available)
    else:
        evident = _find_evident_label(table, available, free_text)
    if evident is not None:
        if not holds_no_classes(evident):
            _refuse_non_classes(reader, evident, is_evident=True)
        return [evident]

    last = available[-1]
    last_indicators = _find_last_indicators(table, available)
    if last_indicators and settings.task == "multilabel":
        return last_indicators
    if holds_no_classes(last):
        if settings.task is None and _is_numeric(reader, last):
            _refuse_doubtful_measurement(reader, last, available)
        return [last]
    _refuse_non_classes(reader, last, is_evident=False)
    _refuse_remarks_and_dates(table, last)
    if not table.is_sparse:
        _refuse_one_hot(table, last, available)
    if settings.task is None and len(last_indicators) >= _FEWEST_LABELS_TO_ASK:
        raise _ask_for_several_labels(table, last_indicators)
    if not table.label_is_last:
        _refuse_text_first(reader, last, available)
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


def _find_first_after_identifiers(reader: NumberReader, last: int) -> int | None:
    """Return the first column before `last` that is not an identifier, if there is one."""
    return next((i for i in range(last) if kinds.infer_kind(reader, i) != "identifier"), None)


def _find_last_indicators(table: Table, available: list[int]) -> list[int]:
    """Return the columns of 0 and 1 that end the table and may be several labels.

    The list is empty if there are fewer than two, if an earlier column also holds 0 and 1, or if
    only identifiers come before them. All of the file's columns count, so that leaving a feature
    out changes no answer.
    """

    def is_indicator(position: int) -> bool:
        values = read_indicator(table, position)
        return values is not None and not np.isnan(values).all()

    def has_ones(position: int) -> bool:
        values = read_indicator(table, position)
        return values is not None and bool((values == 1).any())

    indicators = list(takewhile(is_indicator, range(available[-1], -1, -1)))[::-1]
    if len(indicators) < 2:
        return []
    others = range(indicators[0])
    if all(kinds.has_identifier_header(table, i) for i in others) or any(map(has_ones, others)):
        return []
    return [position for position in indicators if position in available]


def _ask_for_several_labels(table: Table, positions: list[int]) -> KnnlabError:
    names = format_list((table.names[i] for i in positions), 100)
    is_range = positions[-1] - positions[0] + 1 == len(positions)
    all_of_them = f"{positions[0] + 1}:{positions[-1] + 1}" if is_range else f"[{names}]"
    return table.error(
        f"it ends in {len(positions):,} columns of 0 and 1 "
        f"({format_list(table.names[i] for i in positions)}), which may be several labels for each "
        f"row. If so, set data.label: {all_of_them}. If only the last is the label, set "
        f"data.label: {shorten(table.names[positions[-1]])}."
    )


def _refuse_doubtful_measurement(reader: NumberReader, last: int, available: list[int]) -> None:
    """Stop if the last column is a measurement, but the class may be the first or elsewhere."""
    table = reader.table
    subject = _describe_default(table, last)
    if table.is_matrix and not table.has_header:
        raise _ask_for_label(table, last, f"{subject} is a measurement, and may be a feature.")
    first = _find_first_after_identifiers(reader, last)
    if table.label_is_last or first is None or first not in available:
        return
    if kinds.infer_kind(reader, first) == "category":
        may_be_class = _count_classes(table.columns[first]) > 1
    else:
        may_be_class = _holds_class_codes(reader, first, last)
    if may_be_class:
        first_name = shorten(table.names[first])
        raise table.error(
            f"{subject} is a measurement, and {first_name} may be the class. Set data.label to "
            f"{first_name} to classify, or to {shorten(table.names[last])} for a regression."
        )


def _holds_class_codes(reader: NumberReader, first: int, last: int) -> bool:
    """Return whether a few whole numbers that the other columns predict very well come first.

    Under a header, the rows must also be sorted by them.
    """
    table = reader.table
    if table.is_sparse or not _is_numeric(reader, first) or _has_fractions(reader, first):
        return False
    if not 1 < _count_classes(table.columns[first]) <= kinds.MAX_GRADES:
        return False
    values = reader.read(first).values
    if table.has_header and (values[1:] < values[:-1]).any():
        return False
    sample = ColumnSample(reader, (first, last))
    return sample.n_rows >= _MIN_ROWS_TO_JUDGE and sample.measure_kappa(first) >= _VERY_GOOD_KAPPA


def _refuse_non_classes(reader: NumberReader, position: int, is_evident: bool) -> None:
    """Stop if the default label is empty, mostly distinct, or holds fractions."""
    table = reader.table
    column = _describe_default(table, position)
    n_classes = _count_classes(table.columns[position])
    n_rows = len(table)
    # A few values such as 0.5 under the heading "class" are names.
    may_hold_fractions = is_evident and n_classes <= min(FEW_CLASSES, n_rows / 2)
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
    first = _find_first_after_identifiers(reader, last)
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
    if _is_numeric(NumberReader(table, []), refused):
        sentences.append("To predict its numbers, set data.task to regression.")
    if table.is_matrix or not suggestions:
        sentences.append(
            "If the labels are in another file, name it: data.path: {file: ..., labels_file: ...}."
        )
    return table.error(" ".join(sentences))
