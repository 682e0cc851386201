"""From rows of text to a table. Delimited text and workbooks both come this way."""

import itertools
from array import array
from collections.abc import Iterable, Iterator

import numpy as np

from knnlab.data.readers.header import Layout, find_layout
from knnlab.data.readers.lines import Line
from knnlab.data.readers.request import Request
from knnlab.data.table import Cells, Column, Table
from knnlab.limits import LIMITS, enforce
from knnlab.text import count

_HEAD_LINES, _HEAD_CELLS = 200, 200_000
_SPARE_COLUMNS = 100  # For a label, a group and identifiers, beside the most features.


def filled_lines(rows: Iterable[tuple[int, Iterable[str]]]) -> Iterator[Line]:
    for number, row in rows:
        if any(cells := [cell.strip() for cell in row]):
            yield Line(number, cells)


def look_ahead(
    lines: Iterator[Line], request: Request, blanks: bool = False
) -> tuple[list[Line], Layout]:
    """The first lines of data, taken from `lines`, and their layout."""
    head: list[Line] = []
    for line in lines:
        head.append(line)
        if line.reach > LIMITS["features"] + _SPARE_COLUMNS and not request.hints.labels_only:
            enforce("features", line.reach - 1, str(request.path))
        if len(head) >= _HEAD_LINES or (
            len(head) >= 8 and len(head) * len(line.cells) > _HEAD_CELLS
        ):
            break
    if not head:
        raise request.error("the file is empty. Check that it was saved or downloaded whole.")
    layout = find_layout(head, request, blanks)
    if layout.start >= len(head):
        raise request.error(
            "the file has a header but no rows. Add the data, or set data.header to false if "
            "that line is data."
        )
    return head[layout.start :], layout


def headers(layout: Layout) -> list[str]:
    names = ((layout.header or []) + [""] * layout.width)[: layout.width]
    names[0] = names[0].removeprefix("# ")  # As numpy.savetxt writes a header.
    return [" ".join(name.split()) for name in names]


def build(lines: Iterable[Line], layout: Layout, request: Request, separator: str | None) -> Table:
    width, numbers = layout.width, array("q")

    def checked(line: Line) -> list[str]:
        numbers.append(line.number)
        cells = line.cells
        if len(cells) == width:
            return cells
        if len(cells) < layout.least or any(cells[width:]):
            raise request.error(
                f"row {len(numbers)} (line {line.number}) has {count(len(cells), 'cell')}, but the "
                f"table has {count(layout.least, 'column')}. Correct the row, put quotes around "
                "a cell that holds the separator, or set data.separator."
            )
        return (cells + [""] * width)[:width]

    seen: list[dict[str, int]] = [{} for _ in range(width)]
    codes = [array("i") for _ in range(width)]
    rows = map(checked, lines)
    while batch := list(itertools.islice(rows, max(16, 100_000 // width))):
        enforce("rows", len(numbers), str(request.path))
        for known, column, cells in zip(seen, codes, zip(*batch, strict=True), strict=True):
            column.extend([known.setdefault(cell, len(known)) for cell in cells])
    columns = [
        Column(name, Cells(list(known), np.asarray(column)))
        for name, known, column in zip(headers(layout), seen, codes, strict=True)
    ]
    return Table(
        str(request.path),
        columns,
        has_header=layout.header is not None,
        lines=np.asarray(numbers),
        separator=separator,
        decimal=request.decimal,
    )
