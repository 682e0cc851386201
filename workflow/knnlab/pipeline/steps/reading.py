"""Reading a task's data file, and making sure that it is the one in the task's key."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from knnlab.io.read import read_table
from knnlab.io.readers.request import Hints, Request
from knnlab.io.table import Table, file_error
from knnlab.store.digests import content_digest, signature
from knnlab.store.task import Task


@contextmanager
def open_table(task: Task, key: str, hints: Hints, label: str | None = None) -> Iterator[Table]:
    """Read the file under a key such as "data.path", and check at the end that it is unchanged.

    A table may go back to its file for a column's spelling, so use it within the block.
    """
    source = task.settings[key]
    paths = {
        role: Path(task.paths[f"{key}/{role}"]) for role in ("file", "labels_file") if source[role]
    }
    signatures = {role: signature(path) for role, path in paths.items()}
    request = Request(paths["file"], **source["reading"], hints=hints, threads=task.threads)
    with ThreadPoolExecutor(1) as pool:
        digests = pool.map(content_digest, paths.values())
        try:
            yield read_table(request, paths.get("labels_file"), label)
        finally:  # Also after an error, which a half-written file may have caused.
            for (role, path), digest in zip(paths.items(), digests, strict=True):
                if digest != source[role]["sha256"] or signature(path) != signatures[role]:
                    raise file_error(str(path), "the file changed during the run. Run again.")
