"""A text file, plain or compressed, in blocks of whole lines."""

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


def _only_member(request: Request) -> Any:
    with zipfile.ZipFile(request.path) as archive:
        # macOS adds hidden files of its own to a zip.
        names = [n for n in archive.namelist() if n.rpartition("/")[2][:1] not in ("", ".")]
        if len(names) != 1:
            raise request.error(
                f"it holds {format_list(names) or 'nothing'}, and not one table. Unpack it, and name "
                "the table's file."
            )
        return archive.open(names[0])


def _open(request: Request) -> Any:
    suffix = request.path.suffix.lower()
    openers: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
    if suffix == ".zip":
        return _only_member(request)
    return openers.get(suffix, open)(request.path, "rb")


def blocks(request: Request, size: int) -> Iterator[str]:
    """About `size` characters at a time. Every line ends in a line feed, the last one too."""
    encoding = request.encoding or "utf-8-sig"
    try:
        with io.TextIOWrapper(_open(request), encoding=encoding) as file:
            while text := file.read(min(size, LONGEST_LINE)):
                if "\0" in text[:4096]:  # UTF-16 without its mark is valid UTF-8.
                    raise UnicodeError
                begun = len(text) - text.rfind("\n") - 1
                rest = file.readline(LONGEST_LINE + 1 - begun).removesuffix("\n")
                if begun + len(rest) > LONGEST_LINE:
                    raise request.error(
                        f"a line is over the limit of {LONGEST_LINE:,} characters. Check that the "
                        "file is a table with one row on each line."
                    )
                yield f"{text}{rest}\n"
    except UnicodeError:
        raise request.error(
            f"it is not {encoding.removesuffix('-sig')} text. Either it has another encoding, and "
            "data.encoding must name it (gbk for Chinese, cp1252 for Western European, utf-16 for "
            "Excel's Unicode text), or it is in a format that knnlab does not read, and must be "
            "saved as CSV."
        ) from None
