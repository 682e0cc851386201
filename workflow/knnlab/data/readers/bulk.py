"""Arrow's parser for large text files.

It takes a file only where it gives what `grid.build` would, and otherwise leaves it to that.
"""

import io
import itertools
import re
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from knnlab.data import spelling
from knnlab.data.numbers import compact, mark_votes
from knnlab.data.readers import grid
from knnlab.data.readers.dialect import Dialect
from knnlab.data.readers.header import Layout, Line
from knnlab.data.readers.request import Request
from knnlab.data.table import Cells, Column, Table, fold
from knnlab.knn.types import Numbers
from knnlab.limits import enforce

_BLOCK_CHARACTERS = 2**23
_MOST_SURPRISES = 8  # Columns that turn out not to be numeric, each costing a new start.


def _plain_columns(head: list[Line], names: list[str], request: Request, mark: str) -> set[int]:
    """The columns that start as plain numbers, and whose spelling will not be shown."""
    wanted = request.hints.as_text | spelling.LABEL_HEADERS
    plain = set()
    for i, name in enumerate(names):
        if not wanted.isdisjoint(
            {fold(name), str(i + 1), f"column_{i + 1}"}
        ) or spelling.is_id_header(name):
            continue
        cells = {line.cells[i] for line in head[:50] if i < len(line.cells)}
        cells = {cell for cell in cells if cell.casefold() not in spelling.MISSING}
        if cells and all(spelling.is_plain_number(cell.replace(mark, ".")) for cell in cells):
            plain.add(i)
    filled = [i for i in range(len(names)) if any(any(line.cells[i : i + 1]) for line in head[:50])]
    ends = {"first": filled[:2], "last": filled[-1:]}
    return plain - {i for end in request.hints.as_text & ends.keys() for i in ends[end]}


def _blocks(text: IO[str], skip: int, dialect: Dialect) -> Iterator[bytes]:
    text.seek(0)
    for _ in range(skip):
        text.readline()
    while block := text.read(_BLOCK_CHARACTERS):
        block += text.readline()
        if dialect.runs:
            block = "".join(dialect.tidy(io.StringIO(block)))
            block = re.sub("  +", " ", block) if dialect.separator == " " else block
        yield block.encode()


def _parse(
    blocks: Iterator[bytes], width: int, plain: set[int], dialect: Dialect, mark: str, file: str
) -> tuple[list[Numbers], list[Any]] | None:
    """For each block, its plain columns as (columns, rows), and its other columns."""
    names = [str(i) for i in range(width)]
    nulls = [*{case(text) for text in spelling.MISSING for case in (str.lower, str.upper)}, "NaN"]
    options = {
        "read_options": csv.ReadOptions(column_names=names, use_threads=False, block_size=2**30),
        "parse_options": csv.ParseOptions(delimiter=dialect.separator),
        "convert_options": csv.ConvertOptions(
            column_types={
                names[i]: pa.float64() if i in plain else pa.string() for i in range(width)
            },
            null_values=nulls,
            decimal_point=mark,
        ),
    }
    numbers, texts, rows = [], [], 0
    others = [i for i in range(width) if i not in plain]
    for block in blocks:
        if not block.strip():
            continue
        table = csv.read_csv(pa.BufferReader(block), **options).combine_chunks()
        enforce("rows", rows := rows + table.num_rows, file)
        values = np.empty((0, table.num_rows))
        if plain:
            batch = table.select(sorted(plain)).to_batches()[0]
            values = batch.to_tensor(null_to_nan=True, row_major=False).to_numpy().T
        numbers.append(compact(values.ravel()).reshape(values.shape))
        texts.append(table.select(others))
    return (numbers, texts) if numbers else None


def _cells(column: Any) -> Cells | None:
    encoded = column.cast(pa.large_string()).combine_chunks().dictionary_encode()
    distinct = Cells.of(encoded.dictionary.to_pylist())
    # Arrow keeps a quote that follows a blank, and a block may have ended inside a quote.
    if any(
        cell.startswith('"') or "\n" in cell
        for cell in encoded.dictionary.to_pylist() + distinct.distinct
    ):
        return None
    return Cells(distinct.distinct, distinct.codes[np.from_dlpack(encoded.indices).astype(np.intp)])


def read(
    text: IO[str], head: list[Line], layout: Layout, dialect: Dialect, request: Request
) -> Table | None:
    width = len(head[0].cells)
    if width < layout.least or not dialect.separator.isascii():
        return None
    names = (grid.headers(layout) + [""] * width)[: max(width, layout.width)]
    sample = list(itertools.chain.from_iterable(line.cells[:200] for line in head))
    votes = mark_votes(sample)
    mark = request.decimal or ("," if votes[","] > votes["."] else ".")
    if (
        mark == "."
        and not (request.decimal or votes["."])
        and dialect.separator == ";"
        and any("." in cell for cell in sample)
    ):
        return None  # 1.234 may be in the thousands.
    plain = _plain_columns(head, names[:width], request, mark)
    for _ in range(_MOST_SURPRISES):
        try:
            blocks = _blocks(text, head[0].number - 1, dialect)
            parsed = _parse(blocks, width, plain, dialect, mark, str(request.path))
            break
        except pa.ArrowInvalid as error:
            surprise = re.match(r"In CSV column #(\d+)", str(error))
            if not surprise or int(surprise[1]) not in plain:
                return None
            plain.remove(int(surprise[1]))
    else:
        return None
    if parsed is None:
        return None

    numbers, texts = (
        iter(np.concatenate(parsed[0], axis=1)),
        iter(pa.concat_tables(parsed[1]).columns),
    )
    columns, empty = [], np.True_
    for i in range(width):
        content = next(numbers) if i in plain else _cells(next(texts))
        if content is None:
            return None
        if empty.any():
            empty = empty & (
                np.array([not c for c in content.distinct])[content.codes]
                if isinstance(content, Cells)
                else np.isnan(content)
            )
        columns.append(Column(names[i], content))
    if empty.any() or not all(column.is_blank for column in columns[layout.width :]):
        return None
    return Table(
        str(request.path),
        columns[: layout.width],
        has_header=layout.header is not None,
        separator=dialect.separator,
        decimal=request.decimal or ("," if mark == "," and not votes["."] else None),
    )
