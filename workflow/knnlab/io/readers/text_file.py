"""Reading a text file, plain or compressed, in blocks of whole lines."""

import bz2
import codecs
import gzip
import io
import lzma
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from knnlab.errors import KnnlabError
from knnlab.io.readers.request import Request
from knnlab.limits import LONGEST_JSON_LINE, LONGEST_LINE

BLOCK = 2**22  # Characters. Arrow converts a block column by column, so it should fit the cache.
_CHECKED_FOR_NUL = 4096  # Characters at the start of a block.
_DECOMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
# No text holds these bytes, except UTF-16 with a byte order mark.
_BINARY = re.compile(rb"[\x01-\x08\x0e-\x19\x1c-\x1f]|\x00{4}")


class EncodingError(KnnlabError):
    """A file is text, but not in the encoding in which it was read."""


@contextmanager
def open_bytes(request: Request) -> Iterator[IO[bytes]]:
    """Open the file, and decompress it if its name says so."""
    decompress = _DECOMPRESSORS.get(request.path.suffix.lower())
    with request.open() as file:
        yield decompress(file) if decompress else file


def _explain_undecodable(request: Request, encoding: str) -> KnnlabError:
    with open_bytes(request) as file:
        start = file.read(_CHECKED_FOR_NUL)
    if _BINARY.search(start) and not start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return request.error(
            "it is not text, and its name has no ending of a format that knnlab reads. Give it "
            "the right ending, or save it as CSV. Images go in a folder, as PNG or JPEG."
        )
    error = request.error(
        f"it is not {encoding.removesuffix('-sig')} text. Name its encoding in data.encoding: gbk "
        "for Chinese, cp1252 for Western European, or utf-16 for Excel's Unicode text."
    )
    return EncodingError(str(error))


def read_blocks(request: Request, size: int, longest_line: int = LONGEST_LINE) -> Iterator[str]:
    """Yield about `size` characters at a time. Every line ends in a line feed, the last one too."""
    encoding = request.encoding or "utf-8-sig"
    n_read = 0
    try:
        with open_bytes(request) as raw, io.TextIOWrapper(raw, encoding=encoding) as file:
            while text := file.read(min(size, longest_line)):
                if "\0" in text[:_CHECKED_FOR_NUL]:  # UTF-16 without its mark is valid UTF-8.
                    raise UnicodeError
                n_in_last_line = len(text) - text.rfind("\n") - 1
                line_end = file.readline(longest_line + 1 - n_in_last_line).removesuffix("\n")
                if n_in_last_line + len(line_end) > longest_line:
                    raise request.error(
                        f"a line is over the limit of {longest_line:,} characters. Check that the "
                        "file is a table with one row on each line."
                    )
                yield f"{text}{line_end}\n"
                n_read += len(text)
                if request.most_characters and n_read >= request.most_characters:
                    return
    except UnicodeError:
        raise _explain_undecodable(request, encoding) from None


def read_lines(request: Request) -> Iterator[str]:
    """Yield the file's lines, without their line feeds."""
    for block in read_blocks(request, BLOCK):
        yield from block[:-1].split("\n")


def read_filled_lines(request: Request) -> dict[int, str]:
    """Return the lines that are not blank, by their numbers."""
    return {number: line for number, line in enumerate(read_lines(request), 1) if line.strip()}


def read_text(request: Request, has_lines: bool = True) -> str:
    """Return the whole file. `has_lines` is false for JSON, which may be one very long line."""
    longest_line = LONGEST_LINE if has_lines else LONGEST_JSON_LINE
    return "".join(read_blocks(request, BLOCK, longest_line))
