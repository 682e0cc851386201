"""Reading the rows of delimited text in blocks, with Arrow wherever all rows are regular."""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from knnlab.arrays.types import Numbers
from knnlab.io.numbers import downcast
from knnlab.io.readers import grid, quotes, text_file
from knnlab.io.readers.dialect import Dialect
from knnlab.io.readers.header import TableLayout
from knnlab.io.readers.lines import Line
from knnlab.io.readers.request import Request
from knnlab.io.spelling import MISSING, is_plain_number
from knnlab.io.table import Cells
from knnlab.limits import LONGEST_LINE, check_limit

# Blocks grow with the table's width, or Arrow's work for each column would outweigh the cells'.
_COLUMNS_PER_BLOCK_SIZE = 2000
_SPARE_ROWS = 1.05  # The factor on the estimated number of rows.


@dataclass(frozen=True)
class TextBlock:
    """Whole rows in strict CSV, and the number of the line on which they start."""

    first_line: int
    text: str


@dataclass
class DelimitedFile:
    """A file's text. `stray_quotes` collects the lines with a quote that quotes nothing."""

    request: Request
    dialect: Dialect
    stray_quotes: set[int] = field(default_factory=set)

    def read_blocks(self, size: int) -> Iterator[TextBlock]:
        """Yield the file in blocks of about `size` characters."""
        line = 1
        unfinished = ""  # A row whose quote is still open.
        for text in itertools.chain(text_file.read_blocks(self.request, size), [""]):
            is_last = not text or len(unfinished) > LONGEST_LINE
            text = unfinished + self.dialect.normalize(text)
            repaired = quotes.repair_quotes(text, self.dialect.delimiter, is_last)
            self.stray_quotes.update(line + offset for offset in repaired.stray_lines)
            if repaired.text:
                yield TextBlock(line, repaired.text)
            line += repaired.text.count("\n")
            unfinished = repaired.unfinished
            if unfinished and is_last and not self.request.most_characters:
                raise self.request.error(
                    f'line {line} opens a quote (") that is never closed. Close or remove it.'
                )

    def split_lines(self, block: TextBlock) -> Iterator[Line]:
        """Yield the block's rows that are not empty."""
        rows = self.dialect.split_rows(block.text, block.first_line, str(self.request.path))
        return grid.keep_filled_lines(rows)


@dataclass(frozen=True)
class _ParsedBlock:
    """A block's `numbers` (columns, rows) at those `positions`, and its `texts` by position."""

    positions: list[int]
    numbers: Numbers
    texts: dict[int, Cells]

    @property
    def n_rows(self) -> int:
        """The number of rows in the block."""
        return int(self.numbers.shape[1])


def are_plain_numbers(cells: Iterable[str], mark: str | None) -> bool:
    """Return whether all cells are missing, or are plain numbers with that decimal mark."""
    present = [cell for cell in cells if cell.casefold() not in MISSING]
    text = "".join(present)
    if any(other_mark in text for other_mark in ".," if other_mark != mark):
        return False
    return text.isdecimal() or all(is_plain_number(cell.replace(",", ".")) for cell in present)


def _parse_floats(cells: tuple[str, ...]) -> list[float]:
    return [
        np.nan if cell.casefold() in MISSING else float(cell.replace(",", ".")) for cell in cells
    ]


class DelimitedBody:
    """The rows below the header, of which `head` are the first.

    `mark` is the decimal mark of the columns that are kept as numbers. `repeated_headers`
    collects the lines that were skipped as such.
    """

    def __init__(
        self, file: DelimitedFile, head: list[Line], layout: TableLayout, mark: str | None
    ) -> None:
        self.repeated_headers: set[int] = set()
        self._file = file
        self._layout = layout
        self._mark = mark
        self._first_line = head[0].number
        self._n_cells = max(len(head[-1].cells), layout.min_width)
        self._block_size = text_file.BLOCK * (1 + self._n_cells // _COLUMNS_PER_BLOCK_SIZE)

    def read_columns(self, as_numbers: set[int], as_text: set[int]) -> dict[int, Cells | Numbers]:
        """Read those columns. One of `as_numbers` is left out if it has any other cell."""
        if not (as_numbers or as_text):
            return {}
        positions = sorted(as_numbers)
        numbers: Numbers = np.empty((len(positions), 0), np.uint8)
        texts = []
        n_rows = 0
        n_characters = 0
        for block, parsed in self._parse_blocks(as_numbers, as_text):
            start = n_rows
            n_rows += parsed.n_rows
            n_characters += len(block.text)
            dtype = np.result_type(numbers, parsed.numbers)
            if n_rows > numbers.shape[1] or dtype != numbers.dtype:
                capacity = self._estimate_rows(start, n_rows, n_characters)
                larger = np.empty((len(positions), capacity), dtype)
                larger[:, :start] = numbers[:, :start]
                numbers = larger
            numbers[np.searchsorted(positions, parsed.positions), start:n_rows] = parsed.numbers
            as_numbers = as_numbers.intersection(parsed.positions)
            texts.append(parsed.texts)
        pa.default_memory_pool().release_unused()

        columns: dict[int, Cells | Numbers] = {}
        for position in as_text:
            columns[position] = Cells.concatenate([piece.pop(position) for piece in texts])
        for position, values in zip(positions, numbers[:, :n_rows], strict=True):
            if position in as_numbers:
                columns[position] = values
        return columns

    def read_text(self, position: int) -> Cells:
        """Read one column again, as text."""
        cells = self.read_columns(set(), {position})[position]
        assert isinstance(cells, Cells)
        return cells

    def find_line(self, row: int) -> int:
        """Return the number of the line on which a row starts, by reading the file again."""
        n_earlier = 0
        for block in self._read_blocks():
            parsed = self._parse_at_once(block, set(), set())
            if parsed and n_earlier + parsed.n_rows <= row:
                n_earlier += parsed.n_rows
                continue
            rows = self._select_rows(block, n_earlier)
            if row < n_earlier + len(rows):
                return rows[row - n_earlier].number
            n_earlier += len(rows)
        raise IndexError(row)

    def _estimate_rows(self, n_stored: int, n_read: int, n_characters: int) -> int:
        """Return the rows to make room for. Fresh memory is slow, so it is all that seem left."""
        request = self._file.request
        size_ratio = 0 if request.opener else request.path.stat().st_size / n_characters
        if size_ratio < 1:  # The file is compressed, so its size tells nothing.
            return max(n_read, 2 * n_stored)
        return int(n_read * _SPARE_ROWS * size_ratio)

    def _read_blocks(self) -> Iterator[TextBlock]:
        for block in self._file.read_blocks(self._block_size):
            n_above = self._first_line - block.first_line
            if n_above > 0:
                text = "".join(block.text.split("\n", n_above)[n_above:])
                block = TextBlock(self._first_line, text)
            if block.text:
                yield block

    def _select_rows(self, block: TextBlock, n_earlier: int) -> list[Line]:
        lines = self._file.split_lines(block)
        request = self._file.request
        return grid.select_rows(lines, self._layout, request, n_earlier, self.repeated_headers)

    def _parse_blocks(
        self, as_numbers: set[int], as_text: set[int]
    ) -> Iterator[tuple[TextBlock, _ParsedBlock]]:
        """Parse blocks ahead on threads. A column is no longer tried once it has held text."""
        request = self._file.request
        blocks = self._read_blocks()
        pending: deque[tuple[TextBlock, Future[_ParsedBlock | None]]] = deque()
        n_rows = 0
        with ThreadPoolExecutor(request.threads) as pool:
            while True:
                for block in itertools.islice(blocks, request.threads + 1 - len(pending)):
                    future = pool.submit(self._parse_at_once, block, as_numbers, as_text)
                    pending.append((block, future))
                if not pending:
                    return
                block, future = pending.popleft()
                parsed = future.result()
                if parsed is None:
                    rows = self._select_rows(block, n_rows)
                    parsed = self._parse_rows(rows, as_numbers, as_text)
                as_numbers = as_numbers.intersection(parsed.positions)
                n_rows += parsed.n_rows
                check_limit("rows", n_rows, str(request.path))
                yield block, parsed

    def _parse_at_once(
        self, block: TextBlock, as_numbers: set[int], as_text: set[int]
    ) -> _ParsedBlock | None:
        """Parse with Arrow. Return None if some row may be irregular, as an empty one is."""
        batch = self._file.dialect.parse_columns(block.text, self._n_cells, as_numbers, self._mark)
        if batch is None or not batch.num_rows or self._n_cells < self._layout.width:
            return None
        positions = sorted(as_numbers)
        numbers = np.empty((0, batch.num_rows))
        if positions:
            tensor = batch.select(positions).to_tensor(null_to_nan=True, row_major=False)
            numbers = downcast(tensor.to_numpy().T.ravel()).reshape(len(positions), -1)
        texts = {}
        for position in range(self._n_cells):
            if position not in as_numbers:
                column = batch.column(position)
                codes = np.from_dlpack(column.indices).astype(np.int32)
                texts[position] = Cells(column.dictionary.to_pylist(), codes)
        if grid.may_have_irregular_rows(numbers, texts, self._layout):
            return None
        return _ParsedBlock(positions, numbers, {position: texts[position] for position in as_text})

    def _parse_rows(
        self, rows: list[Line], as_numbers: set[int], as_text: set[int]
    ) -> _ParsedBlock:
        columns = list(zip(*(row.cells for row in rows), strict=True)) or [()] * self._layout.width
        positions = [
            i for i in sorted(as_numbers) if are_plain_numbers(set(columns[i]), self._mark)
        ]
        numbers = downcast(np.array([_parse_floats(columns[i]) for i in positions]).ravel())
        texts = {position: Cells.of(columns[position]) for position in as_text}
        return _ParsedBlock(positions, numbers.reshape(len(positions), len(rows)), texts)
