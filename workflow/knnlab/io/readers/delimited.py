"""Delimited text.

Columns that start as plain numbers are kept as numbers, which is far quicker and smaller than
their text. That changes no result: where the spelling turns out to matter, it is read after all.
"""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pyarrow as pa

from knnlab.arrays.types import Numbers
from knnlab.io import spelling
from knnlab.io.numbers import column_votes, compact, mark_votes, shows_its_mark
from knnlab.io.readers import grid, libsvm, messages, quotes, text_file, weka
from knnlab.io.readers.dialect import Dialect, detect
from knnlab.io.readers.header import Layout
from knnlab.io.readers.lines import Line
from knnlab.io.readers.request import Request
from knnlab.io.table import Cells, Table, fold
from knnlab.limits import LONGEST_LINE, check_limit
from knnlab.text.phrases import format_list

_SAMPLE_LINES, _SAMPLE_CHARACTERS, _LEAST_LINES = 2000, 300_000, 8


@dataclass(frozen=True)
class _Piece:
    """Some rows. `numbers` (columns, rows) are of the columns at `places`."""

    places: list[int]
    numbers: Numbers
    texts: dict[int, Cells]

    @property
    def rows(self) -> int:
        return int(self.numbers.shape[1])


@dataclass
class _Source:
    """A file's text in strict CSV. `strays` are the lines with a quote that quotes nothing."""

    request: Request
    dialect: Dialect
    strays: set[int] = field(default_factory=set)

    def blocks(self, size: int) -> Iterator[tuple[int, str]]:
        """Whole rows, and the line on which they start."""
        line, rest = 1, ""
        for block in itertools.chain(text_file.blocks(self.request, size), [""]):
            is_last = not block or len(rest) > LONGEST_LINE
            found = quotes.mend(rest + self.dialect.tidy(block), self.dialect.delimiter, is_last)
            self.strays.update(line + stray for stray in found.strays)
            if found.text:
                yield line, found.text
            line, rest = line + found.text.count("\n"), found.rest
            if rest and is_last:
                raise self.request.error(
                    f'line {line} opens a quote (") that is never closed. Close or remove it.'
                )

    def lines(self, first_line: int, text: str) -> Iterator[Line]:
        return grid.filled_lines(self.dialect.rows(text, first_line, str(self.request.path)))


def _are_plain(cells: Iterable[str], mark: str | None) -> bool:
    """Whether all are missing, or plain numbers with that decimal mark."""
    filled = [cell for cell in cells if cell.casefold() not in spelling.MISSING]
    text = "".join(filled)
    if any(other in text for other in ".," if other != mark):
        return False
    return text.isdecimal() or all(spelling.is_plain_number(c.replace(",", ".")) for c in filled)


def _floats(cells: tuple[str, ...]) -> list[float]:
    return [
        np.nan if c.casefold() in spelling.MISSING else float(c.replace(",", ".")) for c in cells
    ]


class _Body:
    """The rows below the header. `mark` is the decimal mark of the columns kept as numbers."""

    def __init__(self, source: _Source, head: list[Line], layout: Layout, mark: str | None) -> None:
        self._source, self._layout, self._mark = source, layout, mark
        self._first_line = head[0].number
        self._cells_a_row = max(len(head[-1].cells), layout.least)
        # Arrow's work for each column of a block must not outweigh that for its cells.
        self._block = text_file.BLOCK * (1 + self._cells_a_row // 2000)
        self.repeated_headers: set[int] = set()

    def _blocks(self) -> Iterator[tuple[int, str]]:
        for line, text in self._source.blocks(self._block):
            above = max(0, self._first_line - line)
            if text := "".join(text.split("\n", above)[above:]) if above else text:
                yield line + above, text

    def _rows(self, line: int, text: str, before: int) -> list[Line]:
        lines = self._source.lines(line, text)
        return grid.rows(lines, self._layout, self._source.request, before, self.repeated_headers)

    def _at_once(self, text: str, numeric: set[int], spelt: set[int]) -> _Piece | None:
        """None where a row needs a look of its own, as an empty one or a repeated header does."""
        width = self._cells_a_row
        batch = self._source.dialect.columns(text, width, numeric, self._mark)
        if batch is None or not batch.num_rows or width < self._layout.width:
            return None
        places, values = sorted(numeric), np.empty((0, batch.num_rows))
        if places:
            tensor = batch.select(places).to_tensor(null_to_nan=True, row_major=False)
            values = compact(tensor.to_numpy().T.ravel()).reshape(len(places), -1)
        texts = {
            i: Cells(column.dictionary.to_pylist(), np.from_dlpack(column.indices).astype(np.int32))
            for i in range(width)
            if i not in numeric and (column := batch.column(i))
        }
        if grid.needs_a_look(values, texts, self._layout):
            return None
        return _Piece(places, values, {i: texts[i] for i in spelt})

    def _by_rows(self, rows: list[Line], numeric: set[int], spelt: set[int]) -> _Piece:
        columns = list(zip(*(row.cells for row in rows), strict=True)) or [()] * self._layout.width
        places = [i for i in sorted(numeric) if _are_plain(set(columns[i]), self._mark)]
        values = compact(np.array([_floats(columns[i]) for i in places]).ravel())
        texts = {i: Cells.of(columns[i]) for i in spelt}
        return _Piece(places, values.reshape(len(places), len(rows)), texts)

    def _pieces(self, numeric: set[int], spelt: set[int]) -> Iterator[tuple[_Piece, int]]:
        """Each with the length of its text. A column that held other text is then left out."""
        request, blocks, rows = self._source.request, self._blocks(), 0
        pending: deque[tuple[int, str, Future[_Piece | None]]] = deque()
        with ThreadPoolExecutor(request.threads) as pool:
            while (block := next(blocks, None)) or pending:
                if block:
                    pending.append((*block, pool.submit(self._at_once, block[1], numeric, spelt)))
                if not block or len(pending) > request.threads:
                    line, text, future = pending.popleft()
                    piece = future.result()
                    piece = piece or self._by_rows(self._rows(line, text, rows), numeric, spelt)
                    numeric = numeric.intersection(piece.places)
                    check_limit("rows", rows := rows + piece.rows, str(request.path))
                    yield piece, len(text)

    def read(self, numeric: set[int], spelt: set[int]) -> dict[int, Cells | Numbers]:
        """The `spelt` columns as text, and those of `numeric` that are all plain numbers."""
        if not (numeric or spelt):
            return {}
        places, texts, rows, length = sorted(numeric), [], 0, 0
        numbers: Numbers = np.empty((len(places), 0), np.uint8)
        for piece, more in self._pieces(numeric, spelt):
            start, rows, length = rows, rows + piece.rows, length + more
            dtype = np.result_type(numbers, piece.numbers)
            if rows > numbers.shape[1] or dtype != numbers.dtype:
                # Fresh memory is slow, so room is made for all the rows that seem to be left.
                growth = self._source.request.path.stat().st_size / length
                room = max(rows, int(rows * 1.05 * growth), 2 * start * (growth < 1))
                numbers, old = np.empty((len(places), room), dtype), numbers
                numbers[:, :start] = old[:, :start]
                del old
            numbers[np.searchsorted(places, piece.places), start:rows] = piece.numbers
            numeric = numeric.intersection(piece.places)
            texts.append(piece.texts)
        pa.default_memory_pool().release_unused()
        found: dict[int, Cells | Numbers] = {
            i: Cells.joined([t.pop(i) for t in texts]) for i in spelt
        }
        return found | {
            i: own for i, own in zip(places, numbers[:, :rows], strict=True) if i in numeric
        }

    def spelling(self, position: int) -> Cells:
        cells = self.read(set(), {position})[position]
        assert isinstance(cells, Cells)
        return cells

    def line_of(self, row: int) -> int:
        before = 0
        for line, text in self._blocks():
            whole = self._at_once(text, set(), set())
            if whole and before + whole.rows <= row:
                before += whole.rows
            elif row < before + len(rows := self._rows(line, text, before)):
                return rows[row - before].number
            else:
                before += len(rows)
        raise IndexError(row)


def _decimal_mark(shown: frozenset[str], dialect: Dialect, request: Request) -> str | None:
    """None where the marks `shown` in the first lines leave a doubt, as with 1.234;5."""
    marks = {*shown, *request.hints.marks}
    if request.decimal or len(marks) == 1:
        return request.decimal or marks.pop()
    return None if marks or dialect.separator == ";" else "."


def _plain_columns(
    head: list[Line], layout: Layout, request: Request, mark: str | None
) -> set[int]:
    """The columns that start as plain numbers, and whose spelling is unlikely to be asked for."""
    wanted = request.hints.as_text | spelling.LABEL_HEADERS
    plain, filled = set(), []
    for i, name in enumerate(layout.names):
        cells = {cell for line in head[:30] for cell in line.cells[i : i + 1]}
        filled += [i] * any(cells)
        shown = spelling.is_id_header(name) or wanted & {fold(name), f"{i + 1}", f"column_{i + 1}"}
        if any(cells) and not shown and _are_plain(cells, mark):
            plain.add(i)

    def is_measured(i: int) -> bool:
        cells = {cell for line in head for cell in line.cells[i : i + 1]}
        return 2 * sum(not cell.isdecimal() for cell in cells) >= len(head)

    ends = {*filled[:2], *filled[-1:]}  # Where an index or the label may be.
    return plain - {i for i in ends if not is_measured(i)}


def _sample(request: Request) -> list[str]:
    lines: list[str] = []
    for block in text_file.blocks(request, _SAMPLE_CHARACTERS):
        lines += block.split("\n", _SAMPLE_LINES)[:-1]
        if len(lines) >= _LEAST_LINES or sum(map(len, lines)) > LONGEST_LINE:
            break
    return lines[:_SAMPLE_LINES]


def _table(request: Request, sample: list[str]) -> Table:
    dialect = detect("\n".join([*sample, ""]), request)
    source, longest = _Source(request, dialect), max(map(len, sample))
    size = max(2**12, _LEAST_LINES * longest, min(2**20, grid.HEAD_LINES * longest))
    lines = (line for block in source.blocks(size) for line in source.lines(*block))
    if request.transpose:
        return replace(grid.table_of(list(lines), request), separator=dialect.separator)
    head, layout = grid.look_ahead(lines, request, blanks=dialect.separator == " ")
    shown = frozenset(mark_votes({cell for line in head[:30] for cell in line.cells[:200]}))
    mark, everything = _decimal_mark(shown, dialect, request), set(range(layout.width))
    body = _Body(source, head, layout, mark)
    plain = set() if request.hints.labels_only else _plain_columns(head, layout, request, mark)
    contents = body.read(plain, everything - plain)
    contents |= body.read(set(), everything - contents.keys())  # Text turned up in these.
    texts = (cells for cells in contents.values() if isinstance(cells, Cells))
    if mark and not request.decimal and any(column_votes(cells).keys() - {mark} for cells in texts):
        # The file has the other mark too, so 1.250 may not be what it seemed.
        numbers = {i: own for i, own in contents.items() if not isinstance(own, Cells)}
        contents |= body.read(set(), {i for i, own in numbers.items() if not shows_its_mark(own)})

    columns = [
        layout.column(i, contents[i], partial(body.spelling, i)) for i in range(layout.width)
    ]
    notes = grid.notes(layout, body.repeated_headers)
    if source.strays:
        notes.append(
            f"took a quote as a plain character (line {format_list(sorted(source.strays))})"
        )
    return Table(
        str(request.path),
        columns,
        has_header=layout.header is not None,
        line_of=body.line_of,
        separator=dialect.separator,
        decimal=request.decimal,
        parsed_mark=mark,
        marks=shown,
        notes=notes,
    )


def read(request: Request) -> Table:
    with request.library("delimited text"):
        sample = _sample(request) or [""]
        if weka.starts(sample):
            return weka.read(request)
        if libsvm.starts(sample):
            return libsvm.read(request)
        return messages.read(request, sample) or _table(request, sample)
