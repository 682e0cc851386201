"""Recognising a table that only lists images, with or without their labels.

The planner imports this module, so it needs no NumPy.
"""

import os
import re
from pathlib import Path, PureWindowsPath

from knnlab.io.file_names import IMAGE_ENDINGS, get_ending
from knnlab.io.folders import is_system_file
from knnlab.io.spelling import is_id_header

_SAMPLED_BYTES = 2**14
_SAMPLED_LINES = 20
_MAX_SEARCHED_FOLDERS = 100
_SEPARATOR = re.compile(r"[,;\t|]")


def _split_line(line: str) -> list[str]:
    cells = _SEPARATOR.split(line)
    if len(cells) == 1 and get_ending(line.strip(' "')) not in IMAGE_ENDINGS:
        cells = line.rsplit(maxsplit=1)
    return [cell.strip(' "') for cell in cells]


def _list_named_images(path: Path) -> list[str]:
    """Return the images that a file's first lines name, if it has no feature beside them."""
    with path.open("rb") as file:
        text = file.read(_SAMPLED_BYTES).decode("utf-8-sig", errors="replace")
    lines = [line for line in text.splitlines()[:_SAMPLED_LINES] if line.strip()]
    rows = list(map(_split_line, lines))
    images = [cell for row in rows for cell in row if get_ending(cell) in IMAGE_ENDINGS]
    if not images or len(images) < len(rows) - 1:
        return []
    # An index or an identifier may stand beside the name and the label.
    others = [
        heading
        for heading, cell in zip(rows[0], rows[-1], strict=False)
        if heading and not is_id_header(heading) and get_ending(cell) not in IMAGE_ENDINGS
    ]
    return images if len(others) <= 1 else []


def find_listed_folder(path: Path) -> Path | None:
    """Return the folder of the images that a table lists, or None if it is no such table.

    The names may be relative to the table's folder, or to one of the folders in that.
    """
    images = [PureWindowsPath(name) for name in _list_named_images(path)] if path.is_file() else []
    relative = [Path(*name.parts) for name in images if not name.anchor and ".." not in name.parts]
    if not relative:
        return None
    subfolders = [entry for entry in sorted(path.parent.iterdir()) if entry.is_dir()]
    subfolders = [entry for entry in subfolders if not is_system_file(entry.name)]
    for parents in ([path.parent], subfolders[:_MAX_SEARCHED_FOLDERS]):
        folders = [
            parent
            for parent in parents
            if 2 * sum(os.path.isfile(parent / name) for name in relative) > len(relative)
        ]
        if len(folders) == 1:
            return _narrow_to_subfolder(folders[0], relative, path)
    return None


def _narrow_to_subfolder(folder: Path, names: list[Path], listing: Path) -> Path:
    """Return the subfolder that every line of the listing starts with, or else the `folder`."""
    top = names[0].parts[0]
    if len(names[0].parts) == 1:
        return folder
    with listing.open(encoding="utf-8-sig", errors="replace") as file:
        n_elsewhere = sum(top not in line for line in file if line.strip())
    return folder / top if n_elsewhere <= 1 else folder  # The header names no image.
