"""CSV files that a spreadsheet shows rightly, and in which users' text stays text."""

import codecs
import csv
import io
import itertools
from collections.abc import Iterable, Sequence
from types import SimpleNamespace

import numpy as np

from knnlab.common.types import Bools, Ints, Numbers
from knnlab.data.spelling import is_plain_number

Columns = dict[str, list[str]]


def is_formula(text: str) -> bool:
    return len(text) > 1 and text[0] in "=+-@" and not is_plain_number(text)


def unguarded(cell: str) -> str:
    """The user's text again."""
    return cell[1:] if cell.startswith("'") and is_formula(cell[1:]) else cell


def cell(value: object) -> str:
    if not isinstance(value, str):
        return "" if value is None or value != value else repr(value)
    return f"'{value}" if is_formula(value) else value


def cells(values: Iterable[object]) -> list[str]:
    return [cell(value) for value in values]


def coded(codes: Ints | Bools, values: Sequence[object]) -> list[str]:
    texts: list[str] = np.array(cells(values), dtype=object)[codes.astype(np.intp)].tolist()
    return texts


def numbers(values: Numbers) -> list[str]:
    distinct, codes = np.unique(values, return_inverse=True)
    return coded(codes, distinct.tolist())


def render(columns: Columns) -> bytes:
    """With a byte order mark if Excel needs one to know that the text is UTF-8."""
    lines: list[str] = []
    rows = itertools.chain([cells(columns)], zip(*columns.values(), strict=True))
    # `csv` quotes a carriage return only if it is part of the line end, so that is cut afterwards.
    csv.writer(SimpleNamespace(write=lines.append), lineterminator="\r\n").writerows(rows)
    text = "\n".join([*(line[:-2] for line in lines), ""])
    return (b"" if text.isascii() else codecs.BOM_UTF8) + text.encode()


def parse(content: bytes) -> list[list[str]]:
    """The rows of what `render` wrote, the header first and the cells still guarded."""
    csv.field_size_limit(2**31 - 1)
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))
