"""The digests of users' data files, remembered so that planning stays cheap."""

import json
import time
from pathlib import Path

from knnlab.errors import KnnlabError
from knnlab.store.files import file_sha256, key_of, write_atomically
from knnlab.store.layout import SCRATCH
from knnlab.text import printable, suggestion

# File times can be as coarse as 2 s, so a younger file could change without their showing it.
_SETTLED_NS = 3_000_000_000


def signature(path: Path) -> list[int]:
    """Changes whenever the file does, even if its size and modification time are put back."""
    stat = path.stat()
    return [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino]


def data_digest(path: Path, key: str) -> str:
    """The SHA-256 of the file that the config names under `key`."""
    if not path.is_file():
        near = [other.name for other in path.parent.glob("*")] if path.parent.is_dir() else []
        problem = "is a folder" if path.is_dir() else "does not exist"
        hint = "" if path.is_dir() else suggestion(path.name, near)
        raise KnnlabError(
            f"{key}: the file {printable(str(path))} {problem}. Paths are relative to the "
            f"working directory, {Path.cwd()}.{hint}"
        )
    now = signature(path)
    note = SCRATCH / "digests" / key_of(str(path.resolve()))
    try:
        then, digest = json.loads(note.read_bytes())
        if then == now:
            return str(digest)
    except (OSError, ValueError):
        pass
    settled = time.time_ns() - now[2] > _SETTLED_NS
    digest = file_sha256(path)
    # On Windows ctime is the time of creation, and so cannot show an edit.
    if settled and not hasattr(path.stat(), "st_file_attributes"):
        write_atomically(note, json.dumps([now, digest]).encode())
    return str(digest)
