"""Reading a task's data file, and making sure that it is the one in the task's key."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from knnlab.data.read import read_table
from knnlab.data.readers.request import Hints, Request
from knnlab.data.table import Table, file_error
from knnlab.store.digests import signature
from knnlab.store.files import file_sha256
from knnlab.store.task import Task


def read_source(task: Task, key: str, hints: Hints, label: str | None = None) -> Table:
    source = task.settings[key]
    paths = {
        role: Path(task.paths[f"{key}/{role}"]) for role in ("file", "labels_file") if source[role]
    }
    before = {role: signature(path) for role, path in paths.items()}
    request = Request(paths["file"], **source["reading"], hints=hints, threads=task.threads)
    with ThreadPoolExecutor(1) as pool:
        digests = pool.map(file_sha256, paths.values())
        try:
            return read_table(request, paths.get("labels_file"), label)
        finally:  # Also after a fault, which a half-written file may have caused.
            for (role, path), digest in zip(paths.items(), digests, strict=True):
                if digest != source[role]["sha256"] or signature(path) != before[role]:
                    raise file_error(str(path), "the file changed during the run. Run again.")
