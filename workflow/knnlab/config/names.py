"""Folder names that are legal on every system and cannot leave `results/`."""

import hashlib
import re

from knnlab.io.formats import COMPRESSIONS

_RESERVED = ("store", "archive", "logs")
_MAX_LENGTH = 60
_DIGEST_LENGTH = 8
# This matches what Windows forbids, Snakemake's braces, and a dot that hides a name or climbs up.
_ILLEGAL = re.compile(r'[<>:"/\\|?*{}\x00-\x1f\x7f-\x9f]|^[. ]|[. ]$|(?<=\.)\.')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def make_legal(text: str) -> str:
    """Return the nearest legal folder name. A legal one comes back unchanged."""
    name = _ILLEGAL.sub("_", text[:_MAX_LENGTH]) or "_"
    return f"_{name}"[:_MAX_LENGTH] if _WINDOWS_DEVICE.fullmatch(name) else name


def check_name(name: str) -> str:
    """Return a study's name, or raise `ValueError` if it cannot be a folder in `results/`."""
    if name.casefold() in _RESERVED:
        raise ValueError(f"knnlab keeps results/{name.casefold()}/ for itself; choose another name")
    if make_legal(name) != name:
        raise ValueError(
            f"the name becomes a folder, so keep to {_MAX_LENGTH} characters that are legal in "
            f"one, as in {make_legal(name)}"
        )
    return name


def get_stem(path: str) -> str:
    """Return a file's name without its folder, its extension or that of a compression."""
    file = re.split(r"[/\\]", path.rstrip("/\\"))[-1]
    if file.lower().endswith(COMPRESSIONS):
        file = file.rpartition(".")[0]
    return file.rpartition(".")[0] or file


def make_study_name(text: str) -> str:
    """Return the nearest name that a study may have."""
    name = make_legal(text)
    return f"{name}-data" if name.casefold() in _RESERVED else name


def name_folders(names: list[str]) -> dict[str, str]:
    """Return a folder for each name, distinct even on a disk that ignores letter case."""
    folders: dict[str, str] = {}
    taken: set[str] = set()
    for name in names:
        folder = make_legal(name)
        if folder != name or folder.casefold() in taken:
            suffix = "-" + hashlib.sha256(name.encode()).hexdigest()[:_DIGEST_LENGTH]
            folder = folder[: _MAX_LENGTH - len(suffix)] + suffix
        taken.add(folder.casefold())
        folders[name] = folder
    return folders
