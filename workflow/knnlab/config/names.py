"""Folder names that are legal on every system and cannot leave `results/`."""

import hashlib
import re

from knnlab.io.formats import COMPRESSIONS

RESERVED = ("store", "archive", "logs")
_LONGEST = 60
_ILLEGAL = re.compile(r'[<>:"/\\|?*{}\x00-\x1f\x7f-\x9f]|^[. ]|[. ]$|(?<=\.)\.')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def legal(text: str) -> str:
    """The nearest legal folder name; a legal one comes back unchanged."""
    name = _ILLEGAL.sub("_", text[:_LONGEST]) or "_"
    return f"_{name}"[:_LONGEST] if _DEVICE.fullmatch(name) else name


def check_name(name: str) -> str:
    if name.casefold() in RESERVED:
        raise ValueError(f"knnlab keeps results/{name.casefold()}/ for itself; choose another name")
    if legal(name) != name:
        raise ValueError(
            f"the name becomes a folder, so keep to {_LONGEST} characters that are legal in one, "
            f"as in {legal(name)}"
        )
    return name


def stem(path: str) -> str:
    file = re.split(r"[/\\]", path.rstrip("/\\"))[-1]
    if file.lower().endswith(COMPRESSIONS):
        file = file.rpartition(".")[0]
    return file.rpartition(".")[0] or file


def study_name(text: str) -> str:
    """The nearest name that a study may have."""
    name = legal(text)
    return f"{name}-data" if name.casefold() in RESERVED else name


def folders_for(names: list[str]) -> dict[str, str]:
    """A folder for each variant or data set, distinct even on a disk that ignores letter case."""
    folders: dict[str, str] = {}
    taken: set[str] = set()
    for name in names:
        folder = legal(name)
        if folder != name or folder.casefold() in taken:
            folder = f"{folder[: _LONGEST - 9]}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
        taken.add(folder.casefold())
        folders[name] = folder
    return folders
