"""Which column holds the classes."""

import re

import numpy as np

from knnlab.errors import KnnlabError
from knnlab.io.numbers import NumberReader
from knnlab.io.spelling import LABEL_HEADERS, is_date
from knnlab.io.table import Column, Table, fold
from knnlab.schema import kinds, leaking_features
from knnlab.schema.classes import is_unlabelled, kept_as_classes
from knnlab.schema.columns import Choices
from knnlab.schema.predictability import Sample
from knnlab.text.phrases import format_count, format_list, shorten

_ENOUGH_ROWS = 20
_FEW_CLASSES, _STRAY_SHARE = 20, 0.05
_VERY_WELL, _CLEARLY_BETTER = 0.8, 0.15  # In Cohen's kappa.


def choose(
    table: Table, choices: Choices, spoken_for: set[int], coded: set[int], prose: set[int]
) -> list[int]:
    """The label's column, its one-hot columns, or none if the labels are kept apart.

    `spoken_for` are the columns to which the config gives another role, and `coded` those that it
    calls categorical. `prose` hold free text.
    """
    if table.labels is not None:
        _check_apart(table, table.labels, choices)
        return []
    if choices.label:
        named = table.find_all(choices.label, "data.label")
        if len(named) == 1 and named[0] not in coded and not choices.archived:
            _refuse_measurement(table, named[0])
        return named
    if choices.archived:
        return table.find_all(choices.archived.label, "the archive's label")
    free = [i for i in range(len(table.columns)) if i not in spoken_for]
    headed = [i for i in free if table.columns[i].role == "label"]
    headed = headed or [i for i in free if _is_label_header(table.names[i])]
    if len(headed) > 1:
        names = " and ".join(table.names[i] for i in headed)
        raise table.error(f"the columns {names} could each be the label. Set data.label to one.")
    # Beside documents, the one column that is neither an identifier nor stray cells is the label.
    others = (
        [
            i
            for i in free
            if i not in prose
            and not kinds.has_identifier_header(table, i)
            and not is_stray(table.columns[i])
        ]
        if prose
        else []
    )
    headed = headed or (others if len(others) == 1 else [])
    if not free:
        raise table.error("the config leaves no column for the label. Set data.label.")
    position, reader = headed[0] if headed else free[-1], NumberReader(table, [])
    which = "last column" if position == len(table.columns) - 1 else "default label"
    subject = f"the {which} ({shorten(table.names[position])})"
    if doubt := _doubt(reader, position, free, bool(headed)):
        raise _refusal(table, position, f"{subject} {doubt}")
    if not headed and not table.is_sparse:
        _refuse_one_hot(table, position, free, subject)
    if not (headed or table.label_is_last or table.is_sparse):
        _refuse_likelier_first(reader, position, set(free) - coded, subject)
    return [position]


def is_stray(column: Column) -> bool:
    """Whether it has no name and nearly no cell, as where a text was cut at its commas."""
    return (
        not (column.header or column.is_sparse) and column.cells.where(bool).mean() < _STRAY_SHARE
    )


def apart_name(table: Table) -> str:
    return (table.labels.header if table.labels else "") or "label"


def _check_apart(table: Table, labels: Column, choices: Choices) -> None:
    if choices.label and fold(choices.label[0]) not in (fold(labels.header), "last"):
        raise table.error(
            f"its labels are kept apart, but data.label names {format_list(choices.label)}. "
            "Remove data.label, or have data.arrays name the features alone."
        )
    name = apart_name(table)
    if fold(name) not in map(fold, choices.categorical) and not choices.archived:
        _refuse_measurement(Table(table.file, [Column(name, labels.content)], True), 0)


def _is_label_header(name: str) -> bool:
    """Orange marks a class column with a prefix, as in cD#species."""
    return fold(name) in LABEL_HEADERS or re.match("c[CD]?#.", name) is not None


def _classes(column: Column) -> int:
    return sum(not is_unlabelled(cell) for cell in column.cells.distinct)


def _is_numeric(reader: NumberReader, position: int) -> bool:
    return not reader.table.columns[position].declared and kinds.is_numeric(reader.read(position))


def _has_fractions(reader: NumberReader, position: int) -> bool:
    return _is_numeric(reader, position) and reader.read(position).has_fractions


def _refuse_measurement(table: Table, position: int) -> None:
    """Classes are few, or each have several rows, or are numbered without gaps."""
    reader = NumberReader(table, [], asks=False)
    if _classes(table.columns[position]) <= _FEW_CLASSES // 2 or not _is_numeric(reader, position):
        return
    reading = reader.read(position)
    values, sizes = np.unique(reading.values[np.isfinite(reading.values)], return_counts=True)
    if reading.has_fractions:
        scattered = sizes.min() < 5 or len(values) > kinds.MOST_CATEGORIES
    else:
        gaps = float(values[-1]) - float(values[0]) > 2 * len(values)
        scattered = gaps and 3 * (sizes == 1).sum() >= len(values)
    if 2 * len(values) > sizes.sum() or (len(values) > _FEW_CLASSES and scattered):
        name = shorten(table.names[position])
        raise table.error(
            f"the label {name} has {len(values):,} different numbers in "
            f"{format_count(sizes.sum(), 'row')}. That is a measurement, and knnlab classifies. Set "
            f"data.label to a column of classes, or list {name} in data.categorical if each number "
            "is a class."
        )


def _doubt(reader: NumberReader, position: int, free: list[int], headed: bool) -> str | None:
    table, column = reader.table, reader.table.columns[position]
    different, rows = _classes(column), len(table)
    if not different:
        return "is empty, so it is not a class"
    if rows >= _ENOUGH_ROWS and different > rows / 2:
        return f"has {different:,} different values in {rows:,} rows, so it is not a class"
    # A few values such as 0.5 under the heading "class" are names.
    named_classes = headed and different <= min(_FEW_CLASSES, rows / 2)
    if not named_classes and _has_fractions(reader, position):
        return "holds fractions, so it is a measurement and not a class"
    if headed:
        return None
    codes = kept_as_classes(column.cells)
    empty = int(column.cells.where(lambda cell: is_unlabelled(cell) and cell not in codes).sum())
    if 2 * empty > rows:
        return f"is empty in {empty:,} of {rows:,} rows, so it may hold remarks and not the class"
    if column.declared == "date" or 2 * column.cells.where(is_date).sum() > rows - empty:
        return "holds dates, so it is not a class"

    first = table.find("first", "")
    if (
        first in free
        and first != position
        and not table.label_is_last
        and kinds.kind_of(reader, first) in ("category", "text")
        and _is_numeric(reader, position)
        and all(
            kinds.kind_of(reader, i) not in ("category", "text")
            for i in range(first + 1, len(table.columns))
        )
    ):
        return f"is numeric, while {shorten(table.names[first])} is the only text column"
    return None


def _refuse_one_hot(table: Table, position: int, free: list[int], subject: str) -> None:
    others = [i for i in free if i != position]
    found = leaking_features.one_hot_set(table, position, others) if len(table) >= 10 else []
    if 0 < len(found) < len(table.columns):
        names = format_list((table.names[i] for i in found), 100)
        raise table.error(
            f"{subject} is one of {len(found)} columns of 0 and 1 that spell one class between "
            f"them, so the others would give it away. Set data.label: [{names}]"
        )


def _refuse_likelier_first(reader: NumberReader, last: int, free: set[int], subject: str) -> None:
    """All of the file's columns count, so that leaving a feature out changes no answer."""
    table = reader.table
    first = next((i for i in range(last) if kinds.kind_of(reader, i) != "identifier"), None)
    if first not in free or first is None or kinds.kind_of(reader, first) != "category":
        return
    sample = Sample(reader, (first, last))
    if sample.rows < _ENOUGH_ROWS or (skill := sample.skill(first)) < _VERY_WELL:
        return
    if skill >= sample.skill(last) + _CLEARLY_BETTER:
        one, other = (shorten(table.names[i]) for i in (first, last))
        raise table.error(
            f"{subject} may not be the label: the other columns predict {one} very well, and "
            f"clearly better. Set data.label to {one} or {other}."
        )


def _refusal(table: Table, position: int, reason: str) -> KnnlabError:
    reader, count_ = NumberReader(table, [], asks=False), len(table.columns)
    likely = []
    for i in sorted({*range(min(count_, 100)), *range(max(0, count_ - 100), count_)} - {position}):
        if _has_fractions(reader, i):
            continue
        if 2 <= (different := _classes(table.columns[i])) <= max(2, len(table) / 2):
            text = f"{table.names[i]} ({format_count(different, 'value')})"
            likely.append((_is_numeric(reader, i), different, text))
    options = format_list((text for *_, text in sorted(likely, key=lambda item: item[:2])), 6)
    advice = f"; these could be the label: {options}" if likely else " to the column of classes"
    apart = (
        " If the labels are in another file, name it: data.path: {file: ..., labels_file: ...}."
        if table.is_matrix or not likely
        else ""
    )
    return table.error(f"{reason}. Set data.label{advice}.{apart}")
