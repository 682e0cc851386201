"""The SHA-256 digests of users' data files.

Each run computes them anew, since a file can change and keep its size and times, as it does under
`numpy.memmap`. The run shares them with the processes that it starts, which plan again.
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

# The environment variable that names the file of shared digests, which lasts as long as the run.
DIGESTS_VARIABLE = "KNNLAB_RUN_DIGESTS"


def signature(path: Path) -> list[int]:
    """Return the sizes, times and inodes of a file, or of a folder and its files.

    They change with most edits, even with those that put the bytes back.
    """
    paths = [str(path)]
    if path.is_dir():
        paths += [os.path.join(path, name) for name in list_files(path)]
    numbers = []
    for status in map(os.stat, paths):
        numbers += [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
    return numbers


def folder_digest(file_digests: dict[str, str]) -> str:
    """Return a folder's digest, given the digest of each file by its path in the folder."""
    return sha256(json.dumps(sorted(file_digests.items())).encode())


def content_digest(path: Path) -> str:
    """Return the digest of a file, or of a folder's files and their names."""
    if not path.is_dir():
        return file_sha256(path)
    return folder_digest({name: file_sha256(path / name) for name in list_files(path)})


def data_digest(path: Path, key: str) -> str:
    """Check the file or folder that the config names under `key`, and return its digest."""
    shown_path = make_printable(str(path))
    if not (path.is_file() or path.is_dir()):
        sibling_names = [sibling.name for sibling in path.parent.glob("*")]
        raise KnnlabError(
            f"{key}: the file {shown_path} does not exist. Paths are relative to the working "
            f"directory, {Path.cwd()}.{suggest_spelling(path.name, sibling_names)}"
        )
    if Path.cwd().is_relative_to(path.resolve()):
        raise KnnlabError(
            f"{key}: the folder {shown_path} holds the working directory, where the "
            "results would become data. Run knnlab from outside it."
        )
    return content_digest(path)


@contextmanager
def share_digests(digests: dict[str, str]) -> Iterator[None]:
    """Let the processes that are started in the block get these from `read_shared_digests`."""
    path = SCRATCH / "digests" / secrets.token_hex(8)
    write_atomically(path, json.dumps(digests).encode())
    os.environ[DIGESTS_VARIABLE] = path.as_posix()
    try:
        yield
    finally:
        os.environ.pop(DIGESTS_VARIABLE, None)
        path.unlink(missing_ok=True)


def read_shared_digests() -> dict[str, str]:
    """Return the digests, by path, of the run that started this process, or none if no run did."""
    path = Path(os.environ.get(DIGESTS_VARIABLE, ""))
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}
