"""A folder as a data file: which of its files count. The plan needs this, so it is light."""

import os
import re
from pathlib import Path

_LITTER = re.compile(
    r"\..*|__macosx|thumbs\.db|desktop\.ini|ehthumbs\.db|icon\r|~\$.*", re.IGNORECASE
)


def _natural(name: str) -> list[tuple[int, str]]:
    """2 comes before 10."""
    pieces = re.split(r"([0-9]{1,50})", name.casefold())
    return [(int(p), "") if i % 2 else (0, p) for i, p in enumerate(pieces)] + [(-1, name)]


def files_in(folder: Path, _above: tuple[str, ...] = ()) -> list[str]:
    """Their paths within it, in natural order, without what systems leave behind."""
    found: list[str] = []
    if (real := os.path.realpath(folder)) not in _above:  # A link may lead back up.
        for entry in sorted(os.scandir(folder), key=lambda entry: _natural(entry.name)):
            if _LITTER.fullmatch(entry.name):
                continue
            if entry.is_dir():
                found += (f"{entry.name}/{own}" for own in files_in(Path(entry), (*_above, real)))
            else:
                found.append(entry.name)
    return found


def size_of(path: Path) -> int:
    """In bytes, of a file or a folder."""
    files = (path / name for name in files_in(path)) if path.is_dir() else [path]
    return sum(file.stat().st_size for file in files)
