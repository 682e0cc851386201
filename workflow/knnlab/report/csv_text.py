"""CSV files that a spreadsheet shows rightly, and in which users' text stays text."""

import codecs
import csv
import io
import itertools
from collections.abc import Iterable, Iterator, Sequence
from types import SimpleNamespace

import numpy as np

from knnlab.arrays.types import Bools, Ints, Matrix, Numbers, to_dense
from knnlab.io.spelling import is_plain_number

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


def _lines(rows: Iterable[Iterable[str]]) -> list[str]:
    lines: list[str] = []
    # `csv` quotes a carriage return only if it is part of the line end, so that is cut afterwards.
    csv.writer(SimpleNamespace(write=lines.append), lineterminator="\r\n").writerows(rows)
    return [line[:-2] for line in lines]


def _start(text: str) -> bytes:
    """A byte order mark, if Excel needs one to know that the text is UTF-8."""
    return b"" if text.isascii() else codecs.BOM_UTF8


def render(columns: Columns) -> bytes:
    rows = itertools.chain([cells(columns)], zip(*columns.values(), strict=True))
    text = "\n".join([*_lines(rows), ""])
    return _start(text) + text.encode()


def render_wide(columns: Columns, names: list[str], matrix: Matrix) -> Iterator[bytes]:
    """In pieces, with a further column for each of the matrix's, which is mostly zeros."""
    header, *lines = _lines([cells([*columns, *names]), *zip(*columns.values(), strict=True)])
    yield _start(header + "".join(lines)) + f"{header}\n".encode()
    step = max(1, 2**18 // len(names))
    for start in range(0, len(lines), step):
        values = to_dense(matrix[start : start + step])
        texts = np.empty(values.shape, dtype=object)
        texts.fill(cell(0.0))
        texts[values != 0] = numbers(values[values != 0])
        rows = zip(lines[start : start + step], map(",".join, texts.tolist()), strict=True)
        yield "".join(map("%s,%s\n".__mod__, rows)).encode()


def parse(content: bytes) -> list[list[str]]:
    """The rows of what `render` wrote, the header first and the cells still guarded."""
    csv.field_size_limit(2**31 - 1)
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))
