"""A folder as a data file: which of its files count. The plan needs this, so it is light."""

import os
import re
from pathlib import Path
from typing import Any

_DIGITS = re.compile(r"([0-9]{1,50})")
_LITTER = re.compile(
    r"\..*|__macosx|thumbs\.db|desktop\.ini|ehthumbs\.db|icon\r|~\$.*", re.IGNORECASE
)


def _natural(name: str) -> tuple[list[Any], str]:
    """2 comes before 10."""
    pieces: list[Any] = _DIGITS.split(name.casefold())
    pieces[1::2] = map(int, pieces[1::2])
    return pieces, name


def list_files(folder: Path, _above: tuple[str, ...] = ()) -> list[str]:
    """Their paths within it, in natural order, without what systems leave behind."""
    found: list[str] = []
    if (real := os.path.realpath(folder)) not in _above:  # A link may lead back up.
        for entry in sorted(os.scandir(folder), key=lambda entry: _natural(entry.name)):
            if _LITTER.fullmatch(entry.name):
                continue
            if entry.is_dir():
                found += (f"{entry.name}/{own}" for own in list_files(Path(entry), (*_above, real)))
            else:
                found.append(entry.name)
    return found


def measure_size(path: Path) -> int:
    """In bytes, of a file or a folder."""
    files = (
        (os.path.join(path, name) for name in list_files(path)) if path.is_dir() else [str(path)]
    )
    return sum(map(os.path.getsize, files))
