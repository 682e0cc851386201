"""Inferring what kind of thing a column holds."""

from typing import Literal

import numpy as np

from knnlab.io import spelling
from knnlab.io.numbers import NumberReader, ParsedColumn
from knnlab.io.table import Table

# "many_values" is text with too many values for a category, and "prose" is free text.
ColumnKind = Literal[
    "number", "category", "date", "identifier", "many_values", "empty", "ignored", "prose"
]

MAX_CATEGORIES = 50
MAX_GRADES = 10  # More distinct whole numbers than this are measurements.
_MAX_PLACEHOLDERS = 3
_MIN_SHARE_OF_KIND = 0.8  # Of the filled cells, for a column to hold numbers or dates.
_MIN_IDENTIFIER_ROWS = 10
_MIN_IDENTIFIER_SHARE = 0.9  # Of the cells that are distinct.


def is_row_counter(parsed: ParsedColumn) -> bool:
    """Return whether the column holds whole numbers that rise by one from row to row."""
    values = parsed.values
    if len(values) < _MIN_IDENTIFIER_ROWS or float(values[1]) - float(values[0]) != 1:
        return False
    start = float(values[0])
    return start.is_integer() and np.array_equal(values, start + np.arange(len(values)))


def looks_serial(parsed: ParsedColumn) -> bool:
    """Return whether the column holds whole numbers that are nearly all different."""
    if parsed.is_text.any() or parsed.n_numbers < _MIN_IDENTIFIER_ROWS or parsed.has_fractions:
        return False
    return len(np.unique(parsed.values)) >= _MIN_IDENTIFIER_SHARE * parsed.n_numbers


def has_identifier_header(table: Table, position: int) -> bool:
    """Return whether a column is headed `id` or the like, or is an index from R or pandas."""
    column = table.columns[position]
    if spelling.is_id_header(column.header) and not column.vector:
        return True
    is_unnamed_first = table.has_header and position == 0 and not column.header
    if not (is_unnamed_first or spelling.is_counter_header(column.header)):
        return False
    has_fractions = any(
        "." in cell and spelling.is_plain_number(cell) and float(cell) % 1
        for cell in column.cells.distinct
    )
    return not has_fractions and (is_unnamed_first or len(column.cells.distinct) == len(table))


def is_numeric(parsed: ParsedColumn) -> bool:
    """Return whether nearly all filled cells are numbers, not counting bounds such as <5.5."""
    return 0 < _MIN_SHARE_OF_KIND * parsed.n_filled <= parsed.n_numbers - int(parsed.is_bound.sum())


def _holds_measurements(reader: NumberReader, position: int, parsed: ParsedColumn) -> bool:
    """Return whether it has many distinct numbers beside bounds, or beside placeholders like -."""
    values = np.unique(parsed.values[np.isfinite(parsed.values) & ~parsed.is_bound])
    if len(values) <= (MAX_GRADES // 2 if parsed.has_fractions else MAX_GRADES):
        return False
    n_placeholders = len(np.unique(reader.table.columns[position].cells.codes[parsed.is_text]))
    return n_placeholders == 0 or (
        n_placeholders <= _MAX_PLACEHOLDERS and not parsed.is_bound.any()
    )


def _count_distinct(reader: NumberReader, position: int) -> int:
    cells = reader.table.columns[position].cells
    return sum(not reader.is_missing(cell) for cell in cells.distinct)


def infer_content_kind(reader: NumberReader, position: int, parsed: ParsedColumn) -> ColumnKind:
    """Return a column's kind by its cells alone, which is never "identifier"."""
    declared = reader.table.columns[position].declared
    if not parsed.n_filled:
        return "empty"
    if declared == "category":
        return "category"
    if declared == "date":
        return "date"
    if not declared and (is_numeric(parsed) or _holds_measurements(reader, position, parsed)):
        return "number"
    n_dates = reader.table.columns[position].cells.where(spelling.is_date).sum()
    if n_dates >= _MIN_SHARE_OF_KIND * parsed.n_filled:
        return "date"
    return "category" if _count_distinct(reader, position) <= MAX_CATEGORIES else "many_values"


def infer_kind(reader: NumberReader, position: int) -> ColumnKind:
    """Return a column's kind by its cells, its header and the role that the file gives it."""
    table = reader.table
    column = table.columns[position]
    if column.role == "identifier":
        return "identifier"
    if column.is_sparse or table.picture or column.role == "bit":
        return "number"
    if table.n_channels:
        return "empty" if column.is_blank else "number"
    parsed = reader.read(position)
    kind = infer_content_kind(reader, position, parsed)
    if has_identifier_header(table, position) and kind not in ("empty", "date"):
        return "identifier"
    if column.role == "ignored":
        return "ignored"
    if kind == "number":
        is_serial = spelling.is_serial_header(column.header) and looks_serial(parsed)
        return "identifier" if is_serial or is_row_counter(parsed) else kind
    if kind in ("empty", "date") or column.declared == "category":
        return kind
    return "identifier" if is_nearly_all_distinct(reader, position) else kind


def is_nearly_all_distinct(reader: NumberReader, position: int) -> bool:
    """Return whether so many cells differ that a column of text identifies its rows."""
    n_rows = len(reader.table)
    if n_rows < _MIN_IDENTIFIER_ROWS:
        return False
    return _count_distinct(reader, position) >= _MIN_IDENTIFIER_SHARE * n_rows
