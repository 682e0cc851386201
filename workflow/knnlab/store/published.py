"""Reading a folder `results/<name>/`, and telling knnlab's files in it from the user's."""

import json
from pathlib import Path, PurePosixPath

from knnlab.errors import KnnlabError
from knnlab.store.files import Json, check_format, file_sha256, unseal
from knnlab.store.layout import RESULTS

# This sealed file lists the files that knnlab wrote, and identifies the data that they came from.
FILE_RECORD = ".files.json"
MARKER_PREFIX = ".run-"


def get_marker_path(name: str, run_key: str) -> Path:
    """Return the path of the empty file that exists once the folder holds all of that run."""
    return RESULTS / name / f"{MARKER_PREFIX}{run_key}"


def list_folders() -> list[Path]:
    """Return every published folder in `results/`."""
    return sorted(path.parent for path in RESULTS.glob(f"*/{FILE_RECORD}"))


def _read_file_record(folder: Path) -> Json:
    """Return the folder's record of files, which is empty if it is missing or damaged."""
    path = folder / FILE_RECORD
    if not path.is_file():
        return {}
    return unseal(path.read_bytes()) or {}


def read_data_fingerprints(folder: Path) -> list[str] | None:
    """Return the fingerprints of the data whose results the folder holds, if it records them."""
    return _read_file_record(folder).get("source")


def read_file_digests(folder: Path) -> dict[str, list[str]]:
    """Return the name of each file that knnlab published in the folder, with its valid digests.

    A file has several only after an interrupted publication, when it may be either run's.
    """
    files: dict[str, list[str]] = _read_file_record(folder).get("files", {})
    return {name: digests for name, digests in files.items() if is_inside(name)}


def is_inside(name: str) -> bool:
    """Return whether a stored file name stays inside its folder on every operating system."""
    if any(character in name for character in "\\:\0"):
        return False
    path = PurePosixPath(name)
    return bool(path.parts) and not path.is_absolute() and ".." not in path.parts


def has_digest(path: Path, digests: list[str]) -> bool:
    """Return whether the path is a file with one of these digests."""
    return path.is_file() and file_sha256(path) in digests


def is_intact(folder: Path) -> bool:
    """Return whether the folder has all its published files, just as they were published."""
    files = read_file_digests(folder)
    return bool(files) and all(has_digest(folder / name, files[name]) for name in files)


def read(folder: Path, name: str) -> bytes:
    """Return the bytes of a published file, or raise an error if it has changed since."""
    path = folder / name
    if not has_digest(path, read_file_digests(folder).get(name, [])):
        raise KnnlabError(
            f"{path.as_posix()} is missing or has changed since it was published. "
            "Run that experiment again to restore it."
        )
    return path.read_bytes()


def read_provenance(folder: Path) -> Json:
    """Return the content of the folder's provenance.json."""
    content: Json = json.loads(read(folder, "provenance.json"))
    check_format(content["format"], folder.as_posix())
    return content
