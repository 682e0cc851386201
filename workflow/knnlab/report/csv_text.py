"""CSV files that a spreadsheet shows rightly, and in which users' text stays text."""

import codecs
import csv
import io
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from types import SimpleNamespace

import numpy as np

from knnlab.arrays.types import Bools, Ints, Matrix, Numbers, to_dense
from knnlab.io.spelling import is_plain_number

Columns = dict[str, list[str]]  # Each column's formatted cells, by its name.

_CELLS_AT_ONCE = 2**18
_LARGEST_FIELD = 2**31 - 1


def _looks_like_formula(text: str) -> bool:
    return len(text) > 1 and text[0] in "=+-@" and not is_plain_number(text)


def format_cell(value: object) -> str:
    """Return a value's cell. Text that a spreadsheet would run is guarded by an apostrophe."""
    if isinstance(value, str):
        return f"'{value}" if _looks_like_formula(value) else value
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    return repr(value)


def unguard_cell(cell: str) -> str:
    """Return the user's text again, without the apostrophe that `format_cell` may have added."""
    return cell[1:] if cell.startswith("'") and _looks_like_formula(cell[1:]) else cell


def format_cells(values: Iterable[object]) -> list[str]:
    """Return each value's cell."""
    return [format_cell(value) for value in values]


def format_codes(codes: Ints | Bools, values: Sequence[object]) -> list[str]:
    """Return the cell of `values[code]` for each code."""
    cells: list[str] = np.array(format_cells(values), dtype=object)[codes.astype(np.intp)].tolist()
    return cells


def format_numbers(values: Numbers) -> list[str]:
    """Return each number's cell. Each distinct number is formatted only once."""
    distinct, codes = np.unique(values, return_inverse=True)
    return format_codes(codes, distinct.tolist())


def _format_lines(rows: Iterable[Iterable[str]]) -> list[str]:
    lines: list[str] = []
    # `csv` quotes a carriage return only if it is part of the line end, so that is cut afterwards.
    csv.writer(SimpleNamespace(write=lines.append), lineterminator="\r\n").writerows(rows)
    return [line.removesuffix("\r\n") for line in lines]


def _get_byte_order_mark(text: str) -> bytes:
    """Return the mark by which Excel knows that a text is UTF-8, unless the text is ASCII."""
    return b"" if text.isascii() else codecs.BOM_UTF8


def render(columns: Columns) -> bytes:
    """Return the content of a CSV file with those columns."""
    rows = itertools.chain([format_cells(columns)], zip(*columns.values(), strict=True))
    text = "\n".join([*_format_lines(rows), ""])
    return _get_byte_order_mark(text) + text.encode()


def render_wide(columns: Columns, names: list[str], matrix: Matrix) -> Iterator[bytes]:
    """Yield a CSV file in pieces. After the `columns` come the `names` of a mostly zero matrix."""
    header_cells = format_cells([*columns, *names])
    header, *lines = _format_lines([header_cells, *zip(*columns.values(), strict=True)])
    yield _get_byte_order_mark(header + "".join(lines)) + f"{header}\n".encode()
    step = max(1, _CELLS_AT_ONCE // len(names))
    for start in range(0, len(lines), step):
        values = to_dense(matrix[start : start + step])
        cells = np.empty(values.shape, dtype=object)
        cells.fill(format_cell(0.0))
        is_nonzero = values != 0
        cells[is_nonzero] = format_numbers(values[is_nonzero])
        rows = zip(lines[start : start + step], cells.tolist(), strict=True)
        yield "".join([f"{line},{','.join(more_cells)}\n" for line, more_cells in rows]).encode()


def parse(content: bytes) -> list[list[str]]:
    """Return the rows that `render` wrote, with the header first and the cells still guarded."""
    csv.field_size_limit(_LARGEST_FIELD)
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))
