"""What kind of thing a column holds."""

from typing import Literal

import numpy as np

from knnlab.data import spelling
from knnlab.data.numbers import NumberReader, Reading
from knnlab.data.table import Table

Kind = Literal["number", "category", "date", "identifier", "text", "empty"]

MOST_CATEGORIES = 50
_NUMERIC_SHARE = 0.8
_IDENTIFIER_ROWS, _IDENTIFIER_SHARE = 10, 0.9


def counts_up(reading: Reading) -> bool:
    values = reading.values
    if len(values) < _IDENTIFIER_ROWS or float(values[1]) - float(values[0]) != 1:
        return False
    return float(values[0]).is_integer() and np.array_equal(
        values, float(values[0]) + np.arange(len(values))
    )


def has_identifier_header(table: Table, position: int) -> bool:
    """Headed `id` or the like, or the unnamed first column in which R and pandas save an index."""
    column = table.columns[position]
    if spelling.is_id_header(column.header):
        return True
    unnamed_first = table.has_header and position == 0 and not column.header
    if not (unnamed_first or spelling.is_counter_header(column.header)):
        return False
    whole = not any(
        "." in cell and spelling.is_plain_number(cell) and float(cell) % 1
        for cell in column.cells.distinct
    )
    return whole and (unnamed_first or len(column.cells.distinct) == len(table))


def content_kind(reader: NumberReader, position: int, reading: Reading) -> Kind:
    """The kind by the cells alone, never `identifier`."""
    column = reader.table.columns[position]
    if not reading.filled:
        return "empty"
    if column.declared in ("category", "date"):
        return "date" if column.declared == "date" else "category"
    if not column.declared and reading.numbers >= _NUMERIC_SHARE * reading.filled:
        return "number"
    cells = column.cells
    dates = np.array([spelling.is_date(cell) for cell in cells.distinct])
    if dates[cells.codes].sum() >= _NUMERIC_SHARE * reading.filled:
        return "date"
    return "category" if _distinct(reader, position) <= MOST_CATEGORIES else "text"


def _distinct(reader: NumberReader, position: int) -> int:
    return sum(
        not reader.is_missing(cell) for cell in reader.table.columns[position].cells.distinct
    )


def kind_of(reader: NumberReader, position: int) -> Kind:
    reading = reader.read(position)
    table, kind = reader.table, content_kind(reader, position, reading)
    if kind in ("empty", "date"):
        return kind
    if has_identifier_header(table, position) or (kind == "number" and counts_up(reading)):
        return "identifier"
    if (
        kind == "number"
        or table.columns[position].declared == "category"
        or len(table) < _IDENTIFIER_ROWS
    ):
        return kind
    return "identifier" if _distinct(reader, position) >= _IDENTIFIER_SHARE * len(table) else kind
