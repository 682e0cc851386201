"""From lines of cells to a table's rows. Delimited text and workbooks both come this way."""

import itertools
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from knnlab.arrays.types import Bools, Numbers
from knnlab.io.readers.header import Layout, find_layout
from knnlab.io.readers.lines import Line, plain_name
from knnlab.io.readers.request import Request
from knnlab.io.table import Cells, Table
from knnlab.limits import check_column_limit
from knnlab.text.phrases import format_count, format_list, quote_cell

HEAD_LINES, _HEAD_CELLS = 200, 200_000


def filled_lines(rows: Iterable[tuple[int, Iterable[str]]]) -> Iterator[Line]:
    for number, row in rows:
        if any(cells := [cell.strip() for cell in row]):
            yield Line(number, cells)


def transposed(lines: list[Line], request: Request) -> list[Line]:
    """A line for each column. Titles above the table, which have a single cell, are passed over."""
    lines = list(itertools.dropwhile(lambda line: line.reach < 2, lines)) or lines
    width = max((line.reach for line in lines), default=0)
    rows = [line.cells for line in lines]
    if len(rows) > 1 and len(rows[0]) == len(rows[1]) - 1 == width - 1:
        rows[0] = ["", *rows[0]]  # R's write.table leaves out the corner.
    check_column_limit(len(rows), str(request.path))
    for line, cells in zip(lines, rows, strict=True):
        if len(cells) < width:
            raise request.error(
                f"line {line.number} has {format_count(len(cells), 'cell')}, but the table has "
                f"{format_count(width, 'column')}. Correct the line, or set data.separator."
            )
    return list(filled_lines(enumerate(zip(*rows, strict=False), 1)))


def table_of(
    lines: list[Line], request: Request, mend: Callable[[list[Line]], list[str]] = lambda lines: []
) -> Table:
    """From all of a file's lines. `mend` may change those below the header, and says how."""
    rest, repeated = iter(transposed(lines, request) if request.transpose else lines), set[int]()
    head, layout = look_ahead(rest, request)
    lines = [*head, *rest]
    mended = mend(lines)
    found = rows(lines, layout, request, 0, repeated)
    columns = zip(*(row.cells for row in found), strict=True)
    return Table(
        str(request.path),
        [layout.column(i, Cells.of(cells)) for i, cells in enumerate(columns)],
        has_header=layout.header is not None,
        line_of=None if request.transpose else [row.number for row in found].__getitem__,
        decimal=request.decimal,
        notes=notes(layout, repeated) + mended,
    )


def look_ahead(
    lines: Iterator[Line], request: Request, blanks: bool = False
) -> tuple[list[Line], Layout]:
    """The first lines of data, taken from `lines`, and their layout."""
    head: list[Line] = []
    for line in lines:
        head.append(line)
        check_column_limit(line.reach, str(request.path))
        if len(head) >= HEAD_LINES or (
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


def rows(
    lines: Iterable[Line], layout: Layout, request: Request, before: int, skipped: set[int]
) -> list[Line]:
    """The lines that are data, each with the table's width. `before` counts the earlier rows.

    The numbers of the lines that repeat the header are added to `skipped`.
    """
    width, names, found = layout.width, layout.heading_words, list[Line]()
    for line in lines:
        cells = line.cells
        if names and all(plain_name(cell) in names for cell in cells):
            if line.words in layout.headings:
                skipped.add(line.number)
                continue
            if sorted(line.words) == sorted(layout.headings[0]):
                raise request.error(
                    f"line {line.number} is the header again, with the columns in another order. "
                    "Give the files that were joined one order."
                )
        if len(cells) < layout.least or any(cells[width:]):
            raise request.error(
                f"row {before + len(found) + 1} (line {line.number}) has "
                f"{format_count(len(cells), 'cell')}, but the table has {format_count(layout.least, 'column')}. "
                "Correct the row, put quotes around a cell that holds the separator, or set "
                "data.separator."
            )
        found.append(Line(line.number, (cells + [""] * width)[:width]))
    return found


def needs_a_look(numbers: Numbers, texts: dict[int, Cells], layout: Layout) -> bool:
    """Whether `rows` might skip or refuse one of these: `numbers` (columns, rows) and `texts`."""
    if any("".join(cells.distinct).strip() for i, cells in texts.items() if i >= layout.width):
        return True
    # The rows that hold nothing but empty cells and the header's words.
    suspect: Bools = np.ones(numbers.shape[1], dtype=bool)
    words = layout.heading_words | {""}
    for column in () if layout.has_numeric_heading else numbers:
        suspect &= np.isnan(column)
        if not suspect.any():
            return False
    for cells in sorted(texts.values(), key=lambda cells: len(cells.distinct)):
        suspect &= cells.where(lambda cell: plain_name(cell) in words)
        if not suspect.any():
            return False
    return True


def notes(layout: Layout, repeated_headers: set[int]) -> list[str]:
    """What was skipped, for a finding."""
    found = []
    if layout.titles:
        found.append(f"skipped a title (line {format_list(layout.titles)})")
    if line := layout.units:
        cells = quote_cell(", ".join(filter(None, line.cells[:20])), 60)
        found.append(f"skipped line {line.number} as a row of units or group names: {cells}")
    if repeated_headers:
        found.append(
            f"skipped a repeat of the header (line {format_list(sorted(repeated_headers))})"
        )
    return found
