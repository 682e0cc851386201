"""Reading a task's data file, and making sure that it is the one in the task's key."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from knnlab.io.read import read_table
from knnlab.io.readers.request import Hints, Request
from knnlab.io.table import Table, file_error
from knnlab.records.reading import DataSource
from knnlab.store.digests import content_digest, signature
from knnlab.store.task import Task


@contextmanager
def open_table(
    source: DataSource, task: Task, hints: Hints, label: str | None = None
) -> Iterator[Table]:
    """Read one of a task's data files, and check at the end of the block that it is unchanged.

    A table may go back to its file for a column's spelling, so use it within the block.
    """
    with guard_files(source, task) as paths:
        request = Request(paths["file"], **source.reading, hints=hints, threads=task.threads)
        yield read_table(request, paths.get("labels_file"), label)


@contextmanager
def guard_files(source: DataSource, task: Task) -> Iterator[dict[str, Path]]:
    """Yield a source's paths by role, and check at the end of the block that they are unchanged."""
    expected_digests = {"file": source.file.sha256}
    if source.labels_file:
        expected_digests["labels_file"] = source.labels_file.sha256
    paths = {role: Path(task.paths[f"{source.key}/{role}"]) for role in expected_digests}
    signatures = {role: signature(path) for role, path in paths.items()}
    with ThreadPoolExecutor(1) as pool:
        digests = pool.map(content_digest, paths.values())
        try:
            yield paths
        finally:  # Also after an error, which a half-written file may have caused.
            for (role, path), digest in zip(paths.items(), digests, strict=True):
                if digest != expected_digests[role] or signature(path) != signatures[role]:
                    raise file_error(str(path), "the file changed during the run. Run again.")
