"""Making a table's rows of lines of cells. Delimited text and workbooks both come this way."""

import itertools
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from knnlab.arrays.types import Bools, Numbers
from knnlab.io.readers.header import TableLayout, find_layout
from knnlab.io.readers.lines import Line, normalize_heading
from knnlab.io.readers.request import Request
from knnlab.io.table import Cells, Table
from knnlab.limits import check_column_limit
from knnlab.text.phrases import compose_list, format_count, quote_cell
from knnlab.text.translation import Message, compose

# The layout is judged by the first lines. Of a wide table fewer are taken.
HEAD_LINES = 200
_MIN_HEAD_LINES = 8
_MAX_HEAD_CELLS = 200_000


def keep_filled_lines(rows: Iterable[tuple[int, Iterable[str]]]) -> Iterator[Line]:
    """Yield a line for each pair of a line number and cells, unless all the cells are blank."""
    for number, row in rows:
        cells = [cell.strip() for cell in row]
        if any(cells):
            yield Line(number, cells)


def _transpose(lines: list[Line], request: Request) -> list[Line]:
    """Return a line for each column. Titles above the table, which have one cell, are skipped."""
    lines = list(itertools.dropwhile(lambda line: line.filled_width < 2, lines)) or lines
    width = max((line.filled_width for line in lines), default=0)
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
    return list(keep_filled_lines(enumerate(zip(*rows, strict=False), 1)))


def make_table(
    lines: list[Line],
    request: Request,
    fill_in: Callable[[list[Line]], list[Message]] | None = None,
) -> Table:
    """Return the table in all of a file's lines.

    `fill_in` may change the lines below the header in place, and returns notes on what it did.
    """
    remaining = iter(_transpose(lines, request) if request.transpose else lines)
    head, layout = read_head(remaining, request)
    lines = [*head, *remaining]
    notes = fill_in(lines) if fill_in else []
    repeated_headers: set[int] = set()
    rows = select_rows(lines, layout, request, 0, repeated_headers)
    columns = zip(*(row.cells for row in rows), strict=True)
    return Table(
        str(request.path),
        [layout.make_column(position, Cells.of(cells)) for position, cells in enumerate(columns)],
        has_header=layout.header is not None,
        find_line=None if request.transpose else [row.number for row in rows].__getitem__,
        decimal=request.decimal,
        notes=describe_skipped(layout, repeated_headers) + notes,
    )


def read_head(
    lines: Iterator[Line], request: Request, by_blanks: bool = False
) -> tuple[list[Line], TableLayout]:
    """Take the first lines from `lines`, and return those that are data, and their layout."""
    head: list[Line] = []
    for line in lines:
        head.append(line)
        check_column_limit(line.filled_width, str(request.path))
        has_many_cells = len(head) * len(line.cells) > _MAX_HEAD_CELLS
        if len(head) >= (_MIN_HEAD_LINES if has_many_cells else HEAD_LINES):
            break
    if not head:
        raise request.error("the file is empty. Check that it was saved or downloaded whole.")
    layout = find_layout(head, request, by_blanks)
    if layout.start >= len(head):
        raise request.error(
            "the file has a header but no rows. Add the data, or set data.header to false if "
            "that line is data."
        )
    return head[layout.start :], layout


def select_rows(
    lines: Iterable[Line],
    layout: TableLayout,
    request: Request,
    n_earlier_rows: int,
    repeated_headers: set[int],
) -> list[Line]:
    """Return the lines that are data, each with the table's width.

    The numbers of the lines that repeat the header are added to `repeated_headers`.
    """
    width = layout.width
    heading_words = layout.heading_words
    rows: list[Line] = []
    for line in lines:
        cells = line.cells
        if heading_words and all(normalize_heading(cell) in heading_words for cell in cells):
            if line.heading in layout.headings:
                repeated_headers.add(line.number)
                continue
            if sorted(line.heading) == sorted(layout.headings[0]):
                raise request.error(
                    f"line {line.number} is the header again, with the columns in another order. "
                    "Give the files that were joined one order."
                )
        if len(cells) < layout.min_width or any(cells[width:]):
            raise request.error(
                f"row {n_earlier_rows + len(rows) + 1} (line {line.number}) has "
                f"{format_count(len(cells), 'cell')}, but the table has "
                f"{format_count(layout.min_width, 'column')}. Correct the row, put quotes around "
                "a cell that holds the separator, or set data.separator."
            )
        rows.append(Line(line.number, (cells + [""] * width)[:width]))
    return rows


def may_have_irregular_rows(numbers: Numbers, texts: dict[int, Cells], layout: TableLayout) -> bool:
    """Return whether `select_rows` might skip or refuse a row of these columns.

    `numbers` is (columns, rows), and `texts` has the other columns by their positions.
    """
    if any("".join(cells.distinct).strip() for i, cells in texts.items() if i >= layout.width):
        return True
    # The rows that so far hold nothing but empty cells and the header's words.
    is_suspect: Bools = np.ones(numbers.shape[1], dtype=bool)
    if not layout.has_numeric_heading:
        for column in numbers:
            is_suspect &= np.isnan(column)
            if not is_suspect.any():
                return False
    heading_words = layout.heading_words | {""}
    for cells in sorted(texts.values(), key=lambda cells: len(cells.distinct)):
        is_suspect &= cells.where(lambda cell: normalize_heading(cell) in heading_words)
        if not is_suspect.any():
            return False
    return True


def describe_skipped(layout: TableLayout, repeated_headers: set[int]) -> list[Message]:
    """Return a note on each kind of line that was skipped, and on a doubtful header."""
    notes = list(layout.notes)
    if layout.titles:
        notes.append(compose("skipped a title (line {lines})", lines=compose_list(layout.titles)))
    if layout.units:
        cells = quote_cell(", ".join(filter(None, layout.units.cells[:20])), 60)
        template = "skipped line {line} as a row of units or group names: {cells}"
        notes.append(compose(template, line=layout.units.number, cells=cells))
    if repeated_headers:
        lines = compose_list(sorted(repeated_headers))
        notes.append(compose("skipped a repeat of the header (line {lines})", lines=lines))
    return notes
