"""Which files of a folder count as data. The planner imports this, so it needs no NumPy."""

import os
import re
from pathlib import Path
from typing import Any

_DIGITS = re.compile(r"([0-9]{1,50})")
_SYSTEM_FILE = re.compile(
    r"\..*|__macosx|thumbs\.db|desktop\.ini|ehthumbs\.db|icon\r|~\$.*", re.IGNORECASE
)


def _make_natural_key(name: str) -> tuple[list[Any], str]:
    """Return a key by which 2.png sorts before 10.png."""
    pieces: list[Any] = _DIGITS.split(name.casefold())
    pieces[1::2] = map(int, pieces[1::2])
    return pieces, name


def make_path_key(path: str) -> list[tuple[list[Any], str]]:
    """Return a key that sorts relative paths in the order of `list_files`."""
    return list(map(_make_natural_key, path.split("/")))


def is_system_file(name: str) -> bool:
    """Return whether a file or folder is hidden, or is one that the operating system leaves."""
    return _SYSTEM_FILE.fullmatch(name) is not None


def list_files(folder: Path) -> list[str]:
    """Return the relative paths of a folder's files in natural order, without hidden ones."""
    return _list_below(folder, ancestors=())


def _list_below(folder: Path, ancestors: tuple[str, ...]) -> list[str]:
    real_path = os.path.realpath(folder)
    if real_path in ancestors:  # A link has led back up.
        return []
    paths = []
    for entry in sorted(os.scandir(folder), key=lambda entry: _make_natural_key(entry.name)):
        if is_system_file(entry.name):
            continue
        if entry.is_dir():
            inner_paths = _list_below(Path(entry), (*ancestors, real_path))
            paths += [f"{entry.name}/{path}" for path in inner_paths]
        else:
            paths.append(entry.name)
    return paths


def measure_size(path: Path) -> int:
    """Return the size in bytes of a file, or of a folder's data files."""
    if not path.is_dir():
        return os.path.getsize(path)
    return sum(os.path.getsize(os.path.join(path, name)) for name in list_files(path))
