"""The result of one task: a folder of files, and a manifest with their digests."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any, NoReturn

from knnlab.errors import KnnlabError
from knnlab.store.files import Json, file_sha256, unseal
from knnlab.store.layout import MANIFEST, STORE

# The words by which the end of a run recognises a job's message about a damaged artifact.
DAMAGE = "is damaged or missing: it does not match its manifest"


@dataclass(frozen=True)
class Artifact:
    """The folder `results/store/<step>/<key>/`, which may or may not exist yet.

    The key is a digest of all that decides the folder's content. Reading a file that does not match
    the manifest discards the artifact and raises `KnnlabError`, so the next run makes it again.
    """

    step: str
    key: str

    @property
    def folder(self) -> Path:
        """The folder that holds the artifact's files."""
        return STORE / self.step / self.key

    @property
    def manifest_path(self) -> Path:
        """The file that says what made the artifact, and lists its other files."""
        return self.folder / MANIFEST

    def exists(self) -> bool:
        """Return whether the artifact has been made, without checking its files."""
        return self.manifest_path.is_file()

    def read_manifest(self) -> Json | None:
        """Return the manifest, or None if it is missing, damaged or another artifact's."""
        try:
            manifest = unseal(self.manifest_path.read_bytes())
        except FileNotFoundError:
            return None
        return manifest if manifest and manifest["key"] == self.key else None

    @cached_property
    def manifest(self) -> Json:
        """The manifest of an artifact that must exist."""
        return self.read_manifest() or self._discard_as_damaged(MANIFEST)

    @property
    def facts(self) -> Json:
        """The small results, such as sizes, that can be read without loading an array."""
        facts: Json = self.manifest["facts"]
        return facts

    @property
    def settings(self) -> Json:
        """The settings of the task that made the artifact."""
        settings: Json = self.manifest["settings"]
        return settings

    @property
    def files(self) -> list[str]:
        """The names of the artifact's files, other than the manifest."""
        return list(self.manifest["files"])

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        """Open one of the files, after checking that it has the bytes that the step wrote."""
        expected_digest = self.manifest["files"][name]
        path = self.folder / name
        if path.is_file():
            with path.open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() == expected_digest:
                    file.seek(0)
                    yield file
                    return
        self._discard_as_damaged(name)

    def json(self, name: str) -> Any:
        """Return the parsed content of one of the artifact's JSON files."""
        with self.open(name) as file:
            return json.load(file)

    def is_whole(self) -> bool:
        """Return whether the artifact exists and all its files match the manifest."""
        manifest = self.read_manifest()
        return manifest is not None and all(
            (self.folder / name).is_file() and file_sha256(self.folder / name) == digest
            for name, digest in manifest["files"].items()
        )

    def discard(self) -> None:
        """Remove the artifact. The manifest goes first, so that half an artifact never `exists`."""
        self.manifest_path.unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _discard_as_damaged(self, file_name: str) -> NoReturn:
        self.discard()
        raise KnnlabError(
            f"{(self.folder / file_name).as_posix()} {DAMAGE}. The artifact has been discarded; "
            "run again to rebuild it."
        )
