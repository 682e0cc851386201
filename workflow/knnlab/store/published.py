"""The readable folder `results/<name>/`: never two runs at once, never a user's file lost."""

import json
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path, PurePosixPath

from knnlab.errors import KnnlabError
from knnlab.store.artifact import Artifact
from knnlab.store.files import (
    TEMPORARY,
    Json,
    check_format,
    file_sha256,
    seal,
    temporary_beside,
    unseal,
)
from knnlab.store.layout import RESULTS

RECORD = ".files.json"  # Which files are knnlab's: for each name, the digests it may have.


def marker(name: str, run: str) -> Path:
    """Exists only while the folder holds that run, whole."""
    return RESULTS / name / f".run-{run}"


def folders() -> list[Path]:
    return sorted({path.parent for path in RESULTS.glob(f"*/{RECORD}")})


def _record(folder: Path) -> Json:
    return (unseal((folder / RECORD).read_bytes()) if (folder / RECORD).is_file() else None) or {}


def source(folder: Path) -> list[str] | None:
    """The marks of the data whose results the folder holds."""
    return _record(folder).get("source")


def own_files(folder: Path) -> dict[str, list[str]]:
    files: dict[str, list[str]] = _record(folder).get("files", {})
    return {name: digests for name, digests in files.items() if is_inside(name)}


def is_inside(name: str) -> bool:
    """Whether a stored file name stays inside its folder on every system."""
    path = PurePosixPath(name)
    plain = "\\" not in name and ":" not in name and "\0" not in name
    return plain and bool(path.parts) and not path.is_absolute() and ".." not in path.parts


def _is_ours(path: Path, digests: list[str]) -> bool:
    return path.is_file() and file_sha256(path) in digests


def changed_files(folder: Path) -> list[str]:
    """The published files that are no longer as they were published."""
    files = own_files(folder)
    if not files:
        return [RECORD]
    return [name for name, digests in files.items() if not _is_ours(folder / name, digests)]


def read(folder: Path, name: str) -> bytes:
    """One published file, as it was published."""
    if not _is_ours(folder / name, own_files(folder).get(name, [])):
        raise KnnlabError(
            f"{(folder / name).as_posix()} is missing or has changed since it was published. "
            "Run that experiment again to restore it."
        )
    return (folder / name).read_bytes()


def provenance(folder: Path) -> Json:
    record: Json = json.loads(read(folder, "provenance.json"))
    check_format(record["format"], folder.as_posix())
    return record


def publish(name: str, marks: list[str], files: Mapping[str, tuple[Artifact, str]]) -> list[str]:
    """Copy artifacts' files to their readable names. The caller then sets the marker.

    Returns a note for each file that was moved aside.
    """
    folder = RESULTS / name
    folder.mkdir(parents=True, exist_ok=True)
    for stale in folder.glob(f"{TEMPORARY}{'[0-9a-f]' * 12}"):
        shutil.rmtree(stale, ignore_errors=True)
    stage = temporary_beside(folder / RECORD)
    stage.mkdir()
    try:
        # All that can run out of space comes before the first change to the old run.
        for number, (artifact, file) in enumerate(files.values()):
            with artifact.open(file) as source, (stage / str(number)).open("wb") as target:
                shutil.copyfileobj(source, target)
        old = own_files(folder)
        new = {to: [item.manifest["files"][file]] for to, (item, file) in files.items()}
        both = {file: sorted({*old.get(file, []), *new.get(file, [])}) for file in old | new}
        (stage / RECORD).write_bytes(seal({"files": new, "source": marks}))
        (stage / "both").write_bytes(seal({"files": both, "source": marks}))
        with _undone_on_failure(folder) as move:
            for marker_ in folder.glob(f".run-{'[0-9a-f]' * 16}"):
                move(marker_, stage / marker_.name)
            if (folder / RECORD).is_file():
                shutil.copyfile(folder / RECORD, stage / "old")
                move(stage / "both", folder / RECORD, replacing=stage / "old")
            else:
                move(stage / "both", folder / RECORD)
            notes = []
            for number, (file, digests) in enumerate(both.items()):
                if _is_ours(path := folder / file, digests):
                    move(path, stage / f"old-{number}")
                elif path.exists():
                    notes.append(_keep(path, move))
            for number, file in enumerate(files):
                (folder / file).parent.mkdir(parents=True, exist_ok=True)
                move(stage / str(number), folder / file)
            os.replace(stage / RECORD, folder / RECORD)
        for file in old:
            with suppress(OSError):  # A folder that still holds something stays.
                for parent in PurePosixPath(file).parents[:-1]:
                    (folder / parent).rmdir()
    finally:
        shutil.rmtree(stage, ignore_errors=True)
    return notes


@contextmanager
def _undone_on_failure(folder: Path) -> Iterator[Callable[..., None]]:
    """Gives a function that moves a file. If a move fails, all earlier ones are taken back.

    A file that another program holds open cannot be moved on Windows.
    """
    undo: list[tuple[Path, Path]] = []

    def move(source: Path, target: Path, replacing: Path | None = None) -> None:
        try:
            os.replace(source, target)
        except OSError as error:
            path = target if source.parent.name.startswith(TEMPORARY) else source
            raise KnnlabError(
                f"{path.as_posix()} cannot be replaced ({error.strerror or error}), so "
                f"{folder.as_posix()}/ keeps the earlier results. Close the program that has the "
                "file open, and run again."
            ) from None
        undo.append((replacing, target) if replacing else (target, source))

    try:
        yield move
    except (KnnlabError, OSError):
        for now, before in reversed(undo):
            shutil.move(now, before)
        raise


def _keep(path: Path, move: Callable[[Path, Path], None]) -> str:
    """Rename a file that the user wrote or edited."""
    names = (path.with_stem(f"{path.stem}.yours-{number}") for number in count(1))
    move(path, kept := next(name for name in names if not name.exists()))
    return f"{path.as_posix()} was not as knnlab wrote it, so it is kept as {kept.name}."
