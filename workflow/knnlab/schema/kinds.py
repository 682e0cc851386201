"""What kind of thing a column holds."""

from typing import Literal

import numpy as np

from knnlab.io import spelling
from knnlab.io.numbers import NumberReader, Reading
from knnlab.io.table import Table

Kind = Literal["number", "category", "date", "identifier", "text", "empty", "ignored", "prose"]

MOST_CATEGORIES = 50
_NUMERIC_SHARE = 0.8
_IDENTIFIER_ROWS, _IDENTIFIER_SHARE = 10, 0.9
MOST_GRADES, _MOST_PLACEHOLDERS = 10, 3


def counts_up(reading: Reading) -> bool:
    values = reading.values
    if len(values) < _IDENTIFIER_ROWS or float(values[1]) - float(values[0]) != 1:
        return False
    return float(values[0]).is_integer() and np.array_equal(
        values, float(values[0]) + np.arange(len(values))
    )


def looks_serial(reading: Reading) -> bool:
    """Whole numbers, nearly all different."""
    if reading.odd.any() or reading.numbers < _IDENTIFIER_ROWS or reading.has_fractions:
        return False
    return len(np.unique(reading.values)) >= _IDENTIFIER_SHARE * reading.numbers


def has_identifier_header(table: Table, position: int) -> bool:
    """Headed `id` or the like, or the unnamed first column in which R and pandas save an index."""
    column = table.columns[position]
    if spelling.is_id_header(column.header) and not column.vector:
        return True
    unnamed_first = table.has_header and position == 0 and not column.header
    if not (unnamed_first or spelling.is_counter_header(column.header)):
        return False
    whole = not any(
        "." in cell and spelling.is_plain_number(cell) and float(cell) % 1
        for cell in column.cells.distinct
    )
    return whole and (unnamed_first or len(column.cells.distinct) == len(table))


def is_numeric(reading: Reading) -> bool:
    """Whether nearly all cells are numbers, not counting bounds."""
    return 0 < _NUMERIC_SHARE * reading.filled <= reading.numbers - int(reading.bounds.sum())


def holds_measurements(reading: Reading) -> bool:
    """Whether its numbers, be they few of the cells, are too many to be grades or codes."""
    values = np.unique(reading.values[np.isfinite(reading.values) & ~reading.bounds])
    return len(values) > (MOST_GRADES // 2 if reading.has_fractions else MOST_GRADES)


def _is_numeric_but_for_marks(reader: NumberReader, position: int, reading: Reading) -> bool:
    """Measurements beside many bounds such as <5.5, or beside a placeholder such as a dash."""
    if not holds_measurements(reading):
        return False
    words = len(np.unique(reader.table.columns[position].cells.codes[reading.odd]))
    return not words or (reader.asks and words <= _MOST_PLACEHOLDERS and not reading.bounds.any())


def content_kind(reader: NumberReader, position: int, reading: Reading) -> Kind:
    """The kind by the cells alone, never `identifier`."""
    column = reader.table.columns[position]
    if not reading.filled:
        return "empty"
    if column.declared in ("category", "date"):
        return "date" if column.declared == "date" else "category"
    if not column.declared and (
        is_numeric(reading) or _is_numeric_but_for_marks(reader, position, reading)
    ):
        return "number"
    if column.cells.where(spelling.is_date).sum() >= _NUMERIC_SHARE * reading.filled:
        return "date"
    return "category" if _distinct(reader, position) <= MOST_CATEGORIES else "text"


def _distinct(reader: NumberReader, position: int) -> int:
    return sum(
        not reader.is_missing(cell) for cell in reader.table.columns[position].cells.distinct
    )


def kind_of(reader: NumberReader, position: int) -> Kind:
    table, column = reader.table, reader.table.columns[position]
    if column.is_sparse or column.role == "identifier":
        return "number" if column.is_sparse else "identifier"
    if table.picture:
        return "number"
    reading = reader.read(position)
    kind = content_kind(reader, position, reading)
    if has_identifier_header(table, position) and kind not in ("empty", "date"):
        return "identifier"
    if column.role == "ignored":
        return "ignored"
    if kind == "number":
        serial = spelling.is_serial_header(column.header) and looks_serial(reading)
        return "identifier" if serial or counts_up(reading) else kind
    if kind in ("empty", "date") or column.declared == "category" or len(table) < _IDENTIFIER_ROWS:
        return kind
    return "identifier" if _distinct(reader, position) >= _IDENTIFIER_SHARE * len(table) else kind
