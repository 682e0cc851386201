"""Reading a text file, plain or compressed, in blocks of whole lines."""

import bz2
import gzip
import io
import lzma
import zipfile
from collections.abc import Callable, Iterator
from typing import Any

from knnlab.io.readers.request import Request
from knnlab.limits import LONGEST_LINE
from knnlab.text.phrases import format_list

BLOCK = 2**22  # Characters. Arrow converts a block column by column, so it should fit the cache.
_CHECKED_FOR_NUL = 4096  # Characters at the start of a block.
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def _open_only_member(request: Request) -> Any:
    with zipfile.ZipFile(request.path) as archive:
        # Folders have an empty base name, and macOS adds hidden files of its own.
        names = [
            name for name in archive.namelist() if name.rpartition("/")[2][:1] not in ("", ".")
        ]
        if len(names) != 1:
            raise request.error(
                f"it holds {format_list(names) or 'nothing'}, and not one table. Unpack it, and "
                "name the table's file."
            )
        return archive.open(names[0])


def _open_bytes(request: Request) -> Any:
    suffix = request.path.suffix.lower()
    if suffix == ".zip":
        return _open_only_member(request)
    return _OPENERS.get(suffix, open)(request.path, "rb")


def read_blocks(request: Request, size: int) -> Iterator[str]:
    """Yield about `size` characters at a time. Every line ends in a line feed, the last one too."""
    encoding = request.encoding or "utf-8-sig"
    try:
        with io.TextIOWrapper(_open_bytes(request), encoding=encoding) as file:
            while text := file.read(min(size, LONGEST_LINE)):
                if "\0" in text[:_CHECKED_FOR_NUL]:  # UTF-16 without its mark is valid UTF-8.
                    raise UnicodeError
                n_in_last_line = len(text) - text.rfind("\n") - 1
                line_end = file.readline(LONGEST_LINE + 1 - n_in_last_line).removesuffix("\n")
                if n_in_last_line + len(line_end) > LONGEST_LINE:
                    raise request.error(
                        f"a line is over the limit of {LONGEST_LINE:,} characters. Check that the "
                        "file is a table with one row on each line."
                    )
                yield f"{text}{line_end}\n"
    except UnicodeError:
        raise request.error(
            f"it is not {encoding.removesuffix('-sig')} text. Either it has another encoding, and "
            "data.encoding must name it (gbk for Chinese, cp1252 for Western European, utf-16 for "
            "Excel's Unicode text), or it is in a format that knnlab does not read, and must be "
            "saved as CSV."
        ) from None


def read_lines(request: Request) -> Iterator[str]:
    """Yield the file's lines, without their line feeds."""
    for block in read_blocks(request, BLOCK):
        yield from block[:-1].split("\n")


def read_text(request: Request) -> str:
    """Return the whole file."""
    return "".join(read_blocks(request, BLOCK))
