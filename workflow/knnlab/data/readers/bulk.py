"""Arrow's parser for large text files.

It takes a file only where it gives what `grid.build` would, and otherwise leaves it to that.
"""

import io
import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from knnlab.data import spelling
from knnlab.data.numbers import compact, mark_votes
from knnlab.data.readers import grid
from knnlab.data.readers.dialect import Dialect
from knnlab.data.readers.header import Layout
from knnlab.data.readers.lines import Line
from knnlab.data.readers.request import Request
from knnlab.data.table import Cells, Column, Table, fold
from knnlab.knn.types import Bools, Numbers
from knnlab.limits import enforce

_BLOCK_CHARACTERS = 2**21  # Arrow converts a block column by column, so it should fit the cache.
_MOST_SURPRISES = 8  # Columns that turn out not to be numeric, each costing a new start.
_NULLS = sorted({"NaN", *spelling.MISSING, *map(str.upper, spelling.MISSING)})


@dataclass(frozen=True)
class _Block:
    """Some rows: their plain columns as (columns, rows), and the others as an Arrow table."""

    numbers: Numbers
    texts: Any


class _Parser:
    """The `plain` columns are read as numbers, and the others as text."""

    def __init__(self, width: int, plain: set[int], dialect: Dialect, mark: str) -> None:
        self._plain, self._others = sorted(plain), sorted(set(range(width)) - plain)
        types = {str(i): pa.float64() if i in plain else pa.string() for i in range(width)}
        self._options = (
            csv.ReadOptions(column_names=list(types), use_threads=False, block_size=2**30),
            csv.ParseOptions(delimiter=dialect.separator),
            csv.ConvertOptions(column_types=types, null_values=_NULLS, decimal_point=mark),
        )

    def parse(self, text: str) -> _Block:
        table = csv.read_csv(pa.BufferReader(text.encode()), *self._options).combine_chunks()
        values = np.empty((0, table.num_rows))
        if self._plain:
            (batch,) = table.select(self._plain).to_batches()
            values = batch.to_tensor(null_to_nan=True, row_major=False).to_numpy().T
        return _Block(compact(values.ravel()).reshape(values.shape), table.select(self._others))

    def parse_all(self, texts: Iterator[str], request: Request) -> list[_Block]:
        blocks, rows = [], 0
        pending: deque[Future[_Block]] = deque()
        with ThreadPoolExecutor(request.threads) as pool:
            while (text := next(texts, None)) or pending:
                if text:
                    pending.append(pool.submit(self.parse, text))
                if not text or len(pending) > 2 * request.threads:
                    blocks.append(pending.popleft().result())
                    enforce("rows", rows := rows + blocks[-1].numbers.shape[1], str(request.path))
        return blocks


def _plain_columns(head: list[Line], names: list[str], request: Request, mark: str) -> set[int]:
    """The columns that start as plain numbers, and whose spelling will not be shown."""
    wanted = request.hints.as_text | spelling.LABEL_HEADERS
    plain, filled = set(), []
    for i, name in enumerate(names):
        cells = {cell for line in head[:30] for cell in line.cells[i : i + 1]}
        filled += [i] * any(cells)
        cells = {cell for cell in cells if cell.casefold() not in spelling.MISSING}
        shown = spelling.is_id_header(name) or wanted & {fold(name), f"{i + 1}", f"column_{i + 1}"}
        if (
            cells
            and not shown
            and all(spelling.is_plain_number(c.replace(mark, ".")) for c in cells)
        ):
            plain.add(i)
    ends = {*filled[:2], *filled[-1:]}  # Where an index or the label may be, unless it is measured.
    return plain - {
        i
        for i in ends
        if len({c for line in head for c in line.cells[i : i + 1] if mark in c}) < len(head) / 2
    }


def _texts(file: IO[str], skip: int, dialect: Dialect) -> Iterator[str]:
    file.seek(0)
    for _ in range(skip):
        file.readline()
    while text := file.read(_BLOCK_CHARACTERS):
        text += file.readline()
        if dialect.runs:
            text = "".join(dialect.tidy(io.StringIO(text)))
            text = re.sub("  +", " ", text) if dialect.separator == " " else text
        if not text.isspace():
            yield text


def _cells(column: Any) -> Cells | None:
    encoded = column.cast(pa.large_string()).combine_chunks().dictionary_encode()
    raw = encoded.dictionary.to_pylist()
    # Arrow keeps a quote that follows a blank, and a block may have ended inside a quote.
    if any(cell.lstrip().startswith('"') or "\n" in cell for cell in raw):
        return None
    trimmed = Cells.of(raw)
    return Cells(trimmed.distinct, trimmed.codes[np.from_dlpack(encoded.indices).astype(np.intp)])


def _contents(blocks: list[_Block], width: int, plain: set[int]) -> list[Cells | Numbers | None]:
    """Each column, joined from the blocks, whose memory is given back on the way."""
    texts = iter(pa.concat_tables([block.texts for block in blocks]).columns)
    stop = sum(block.numbers.shape[1] for block in blocks)
    joined = np.empty((len(plain), stop), np.result_type(*{b.numbers.dtype for b in blocks}))
    while blocks:
        some = blocks.pop().numbers
        joined[:, stop - some.shape[1] : stop] = some
        stop -= some.shape[1]
    pa.default_memory_pool().release_unused()
    numbers = iter(joined)
    return [next(numbers) if i in plain else _cells(next(texts)) for i in range(width)]


def _has_empty_row(columns: list[Column]) -> bool:
    """One that is empty, or all missing, which are no longer told apart."""
    empty: Bools = np.ones(len(columns[0].content), dtype=bool)
    for content in (column.content for column in columns):
        if isinstance(content, Cells):
            empty &= np.array([not cell for cell in content.distinct])[content.codes]
        else:
            empty &= np.isnan(content)
        if not empty.any():
            return False
    return True


def _decimal_mark(head: list[Line], dialect: Dialect, request: Request) -> str | None:
    """None where the first lines leave a doubt, as with 1.234 between semicolons."""
    sample = {cell for line in head for cell in line.cells[:200]}
    votes = mark_votes(sample)
    if request.decimal or len(votes) == 1:
        return request.decimal or next(iter(votes))
    doubtful = dialect.separator == ";" and any("." in cell for cell in sample)
    return None if votes or doubtful else "."


def read(
    file: IO[str], head: list[Line], layout: Layout, dialect: Dialect, request: Request
) -> Table | None:
    width, mark = len(head[0].cells), _decimal_mark(head, dialect, request)
    if mark is None or width < layout.least or not dialect.separator.isascii():
        return None
    names = (grid.headers(layout) + [""] * width)[:width]
    plain = _plain_columns(head, names, request, mark)
    for _ in range(_MOST_SURPRISES):
        try:
            texts = _texts(file, head[0].number - 1, dialect)
            blocks = _Parser(width, plain, dialect, mark).parse_all(texts, request)
            break
        except pa.ArrowInvalid as error:
            surprise = re.match(r"In CSV column #(\d+)", str(error))
            if not surprise or int(surprise[1]) not in plain:
                return None
            plain.remove(int(surprise[1]))
    else:
        return None

    contents = zip(names, _contents(blocks, width, plain), strict=True)
    columns = [Column(name, content) for name, content in contents if content is not None]
    if len(columns) < width or _has_empty_row(columns):
        return None
    if not all(column.is_blank for column in columns[layout.width :]):
        return None
    return Table(
        str(request.path),
        columns[: layout.width],
        has_header=layout.header is not None,
        separator=dialect.separator,
        decimal="," if mark == "," else request.decimal,
    )
