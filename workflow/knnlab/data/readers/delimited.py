"""Delimited text, plain or gzipped."""

import gzip
import io
import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, cast

from knnlab.data.readers import grid
from knnlab.data.readers.dialect import OpenQuoteError, detect
from knnlab.data.readers.request import Request
from knnlab.data.table import Table

_SAMPLE_LINES, _SAMPLE_CHARACTERS = 2000, 300_000
BULK_BYTES = 1_000_000  # From this size on, the faster parser repays its import.


def _open(request: Request) -> IO[bytes]:
    zipped = request.path.suffix.lower() == ".gz"
    return cast(IO[bytes], gzip.open(request.path)) if zipped else request.path.open("rb")


@contextmanager
def open_text(request: Request) -> Iterator[IO[str]]:
    encoding = request.encoding or "utf-8-sig"
    try:
        with io.TextIOWrapper(_open(request), encoding=encoding) as text:
            if "\0" in text.read(4096):  # UTF-16 without its mark is valid UTF-8.
                raise UnicodeError
            text.seek(0)
            yield text
    except UnicodeError as error:
        odd = (
            f" (the bytes {error.object[error.start : error.end].hex(' ')})"
            if isinstance(error, UnicodeDecodeError)
            else ""
        )
        raise request.error(
            f"it is not {encoding.removesuffix('-sig')} text{odd}. Set data.encoding to the one it"
            " was saved in: gbk for Chinese, cp1252 for Western European, or utf-16 for Excel's"
            " Unicode text."
        ) from None


def _is_large(request: Request) -> bool:
    with _open(request) as file:
        return len(file.read(BULK_BYTES)) >= BULK_BYTES


def read(request: Request) -> Table:
    with request.library("delimited text"), open_text(request) as text:
        sample = text.readlines(_SAMPLE_CHARACTERS)[:_SAMPLE_LINES]
        sample += itertools.islice(text, max(0, 8 - len(sample)))
        text.seek(0)
        dialect = detect(sample, request.separator, request.decimal, not request.hints.labels_only)
        lines = grid.filled_lines(dialect.rows(text))
        try:
            head, layout = grid.look_ahead(lines, request, blanks=dialect.separator == " ")
            if not request.hints.labels_only and _is_large(request):
                from knnlab.data.readers import bulk

                with open_text(request) as again:
                    if table := bulk.read(again, head, layout, dialect, request):
                        return table
            return grid.build(itertools.chain(head, lines), layout, request, dialect.separator)
        except OpenQuoteError as error:
            raise request.error(
                f'line {error} opens a quote (") that is never closed. Close or remove it.'
            ) from None
