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

from knnlab.common.errors import KnnlabError
from knnlab.common.text import printable, suggestion
from knnlab.store.files import file_sha256, write_atomically
from knnlab.store.layout import SCRATCH

VARIABLE = "KNNLAB_RUN_DIGESTS"  # Names a file that lasts only as long as the run.


def signature(path: Path) -> list[int]:
    """Changes with most edits of the file, even those that put its bytes back."""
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
    return file_sha256(path)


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
