"""Replacing the run in a published folder, without mixing two runs or losing a user's file.

The new files are first copied to a staging folder, so that all that can run out of space comes
before the first change. Renames then move every old file out before they move any new one in.
"""

import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PurePosixPath

from knnlab.errors import KnnlabError
from knnlab.store.artifact import Artifact
from knnlab.store.files import KEY_LENGTH, is_temporary, name_temporary_sibling, seal
from knnlab.store.layout import RESULTS
from knnlab.store.published import FILE_RECORD, MARKER_PREFIX, has_digest, read_file_digests

_MARKER_GLOB = MARKER_PREFIX + "[0-9a-f]" * KEY_LENGTH


@dataclass(frozen=True)
class ArtifactFile:
    """One file of an artifact."""

    artifact: Artifact
    name: str

    @property
    def digest(self) -> str:
        """The SHA-256 that the artifact's manifest gives for the file."""
        return str(self.artifact.manifest["files"][self.name])

    def copy_to(self, path: Path) -> None:
        """Check the file against its digest, and copy it."""
        with self.artifact.open(self.name) as source, path.open("wb") as target:
            shutil.copyfileobj(source, target)


class _Transaction:
    """The renames between a published folder and its staging folder, which can all be undone.

    One may well fail: on Windows, a file that another program holds open cannot be moved.
    """

    def __init__(self, folder: Path, staging: Path) -> None:
        self.folder = folder
        self.staging = staging
        self._undoing_moves: list[tuple[Path, Path]] = []

    def move(self, source: Path, target: Path, target_backup: Path | None = None) -> None:
        """Rename a file. If the target exists, `target_backup` must be a copy of it."""
        try:
            os.replace(source, target)
        except OSError as error:
            blocked_path = target if source.parent == self.staging else source
            raise KnnlabError(
                f"{blocked_path.as_posix()} cannot be replaced ({error.strerror or error}), so "
                f"{self.folder.as_posix()}/ keeps the earlier results. Close the program that has "
                "the file open, and run again."
            ) from None
        self._undoing_moves.append((target_backup, target) if target_backup else (target, source))

    def roll_back(self) -> None:
        """Put every file back where it was."""
        for source, target in reversed(self._undoing_moves):
            shutil.move(source, target)


def _begin_replacement(transaction: _Transaction, interim_record: Path) -> None:
    """Remove the old run's marker, and put in place the record that lists both runs' files."""
    for marker in transaction.folder.glob(_MARKER_GLOB):
        transaction.move(marker, transaction.staging / marker.name)
    record = transaction.folder / FILE_RECORD
    record_backup = None
    if record.is_file():
        record_backup = transaction.staging / "old-record"
        shutil.copyfile(record, record_backup)
    transaction.move(interim_record, record, record_backup)


def _move_old_files_out(transaction: _Transaction, digests: dict[str, list[str]]) -> list[str]:
    """Free all these names, and return a note for each file of the user's that had one of them."""
    notes = []
    for index, name in enumerate(digests):
        path = transaction.folder / name
        if has_digest(path, digests[name]):
            transaction.move(path, transaction.staging / f"old-{index}")
        elif path.exists():
            other_paths = (path.with_stem(f"{path.stem}.yours-{number}") for number in count(1))
            kept_path = next(other for other in other_paths if not other.exists())
            transaction.move(path, kept_path)
            notes.append(
                f"{path.as_posix()} was not as knnlab wrote it, so it is kept as {kept_path.name}."
            )
    return notes


def _replace_files(
    transaction: _Transaction, data_fingerprints: list[str], files: Mapping[str, ArtifactFile]
) -> list[str]:
    """Stage the new files and swap them for the old. Return the notes for the user."""
    folder = transaction.folder
    staged_paths = {name: transaction.staging / f"new-{index}" for index, name in enumerate(files)}
    for name, file in files.items():
        file.copy_to(staged_paths[name])

    old_digests = read_file_digests(folder)
    new_digests = {name: [file.digest] for name, file in files.items()}
    # If the process is killed midway, the next run must know the files of both runs for knnlab's.
    interim_digests = {
        name: sorted({*old_digests.get(name, []), *new_digests.get(name, [])})
        for name in old_digests | new_digests
    }
    final_record = transaction.staging / "final-record"
    final_record.write_bytes(seal({"files": new_digests, "source": data_fingerprints}))
    interim_record = transaction.staging / "interim-record"
    interim_record.write_bytes(seal({"files": interim_digests, "source": data_fingerprints}))

    _begin_replacement(transaction, interim_record)
    notes = _move_old_files_out(transaction, interim_digests)
    for name, staged_path in staged_paths.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        transaction.move(staged_path, folder / name)
    os.replace(final_record, folder / FILE_RECORD)
    _remove_empty_subfolders(folder, old_digests)
    return notes


def _remove_empty_subfolders(folder: Path, file_names: Iterable[str]) -> None:
    """Remove the subfolders that held these files, unless they still hold something."""
    for name in file_names:
        with suppress(OSError):
            for subfolder in PurePosixPath(name).parents[:-1]:
                (folder / subfolder).rmdir()


def publish_files(
    name: str, data_fingerprints: list[str], files: Mapping[str, ArtifactFile]
) -> list[str]:
    """Replace knnlab's files in `results/<name>/` with `files`, which are keyed by their new paths.

    Return a note for each file of the user's that was renamed to make room. The caller then sets
    the run's marker. After an error, the folder holds the earlier results.
    """
    folder = RESULTS / name
    folder.mkdir(parents=True, exist_ok=True)
    for leftover in filter(is_temporary, folder.iterdir()):
        shutil.rmtree(leftover, ignore_errors=True)
    staging = name_temporary_sibling(folder / FILE_RECORD)
    staging.mkdir()
    transaction = _Transaction(folder, staging)
    try:
        return _replace_files(transaction, data_fingerprints, files)
    except (KnnlabError, OSError):
        transaction.roll_back()
        raise
    finally:
        shutil.rmtree(staging, ignore_errors=True)
