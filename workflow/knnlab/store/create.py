"""Making an artifact, so that it is either whole or absent."""

import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path

from knnlab.store import lock
from knnlab.store.artifact import Artifact
from knnlab.store.files import FORMAT, Json, file_sha256, name_temporary_sibling, seal
from knnlab.store.layout import MANIFEST


def _move_into_place(temporary: Path, artifact: Artifact) -> None:
    """Rename the finished folder, unless another job has made the same artifact meanwhile.

    Two uses of the workflow as a module may share an artifact. Without the lock, one could finish
    between the other's check and its clearing of the folder, and lose its files.
    """
    with lock.wait_for("create"):
        if not artifact.exists():
            artifact.discard()  # A folder without a manifest may be in the way.
            os.rename(temporary, artifact.folder)


def create_artifact(
    artifact: Artifact, description: Json, make: Callable[[Path], Json | None]
) -> None:
    """Have `make` fill a temporary folder, then move that into place in one rename.

    An artifact is the folder of one task's results. Its manifest holds the fields of `description`,
    each file's digest, and under "facts" the result that `make` returns.
    """
    temporary = name_temporary_sibling(artifact.folder)
    temporary.mkdir(parents=True)
    try:
        start = time.perf_counter()
        facts = make(temporary)
        manifest = {
            "format": FORMAT,
            "step": artifact.step,
            "key": artifact.key,
            **description,
            "facts": facts or {},
            "files": {path.name: file_sha256(path) for path in sorted(temporary.iterdir())},
            "seconds": round(time.perf_counter() - start, 4),
        }
        (temporary / MANIFEST).write_bytes(seal(manifest))
        _move_into_place(temporary, artifact)
    finally:
        shutil.rmtree(temporary, ignore_errors=True)
