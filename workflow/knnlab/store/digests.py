"""The digests of users' data files.

Each run takes its own, since a file can change and keep its size and times, as it does under
`numpy.memmap`. It hands them to the processes that it starts, which plan again.
"""

import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from knnlab.errors import KnnlabError
from knnlab.io.folders import list_files
from knnlab.store.files import file_sha256, sha256, write_atomically
from knnlab.store.layout import SCRATCH
from knnlab.text.phrases import make_printable, suggest_spelling

VARIABLE = "KNNLAB_RUN_DIGESTS"  # Names a file that lasts only as long as the run.


def signature(path: Path) -> list[int]:
    """Changes with most edits of the file, even those that put its bytes back."""
    inside = list_files(path) if path.is_dir() else []
    stats = map(os.stat, [str(path), *(os.path.join(path, name) for name in inside)])
    return [own for s in stats for own in (s.st_size, s.st_mtime_ns, s.st_ctime_ns, s.st_ino)]


def folder_digest(digests: dict[str, str]) -> str:
    """From those of its files, by their paths within it."""
    return sha256(json.dumps(sorted(digests.items())).encode())


def content_digest(path: Path) -> str:
    """Of a file, or of a folder's files and their names."""
    if not path.is_dir():
        return file_sha256(path)
    return folder_digest({name: file_sha256(path / name) for name in list_files(path)})


def data_digest(path: Path, key: str) -> str:
    """The SHA-256 of the file or folder that the config names under `key`."""
    if not (path.is_file() or path.is_dir()):
        near = [other.name for other in path.parent.glob("*")] if path.parent.is_dir() else []
        raise KnnlabError(
            f"{key}: the file {make_printable(str(path))} does not exist. Paths are relative to the "
            f"working directory, {Path.cwd()}.{suggest_spelling(path.name, near)}"
        )
    if Path.cwd().is_relative_to(path.resolve()):
        raise KnnlabError(
            f"{key}: the folder {make_printable(str(path))} holds the working directory, where the "
            "results would become data. Run knnlab from outside it."
        )
    return content_digest(path)


@contextmanager
def handed_down(digests: dict[str, str]) -> Iterator[None]:
    """Within the block, `inherited` gives these to any process that is started."""
    note = SCRATCH / "digests" / secrets.token_hex(8)
    write_atomically(note, json.dumps(digests).encode())
    os.environ[VARIABLE] = note.as_posix()
    try:
        yield
    finally:
        os.environ.pop(VARIABLE, None)
        note.unlink(missing_ok=True)


def inherited() -> dict[str, str]:
    """By path, those of the run that started this process, if one did."""
    note = Path(os.environ.get(VARIABLE, ""))
    return dict(json.loads(note.read_bytes())) if note.is_file() else {}
