"""A step's output: a folder of files and a manifest that vouches for them."""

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

DAMAGE = "is damaged or missing: it does not match its manifest"


@dataclass(frozen=True)
class Artifact:
    step: str
    key: str

    @property
    def folder(self) -> Path:
        return STORE / self.step / self.key

    @property
    def manifest_path(self) -> Path:
        return self.folder / MANIFEST

    def exists(self) -> bool:
        return self.manifest_path.is_file()

    def read_manifest(self) -> Json | None:
        """The manifest, or None if it is missing, damaged or another artifact's."""
        try:
            manifest = unseal(self.manifest_path.read_bytes())
        except FileNotFoundError:
            return None
        return manifest if manifest and manifest["key"] == self.key else None

    @cached_property
    def manifest(self) -> Json:
        return self.read_manifest() or self._condemn(MANIFEST)

    @property
    def facts(self) -> Json:
        """What the step tells the plan and the report without their loading an array."""
        facts: Json = self.manifest["facts"]
        return facts

    @property
    def settings(self) -> Json:
        settings: Json = self.manifest["settings"]
        return settings

    @property
    def files(self) -> list[str]:
        return list(self.manifest["files"])

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        """One of the files, once its bytes are known to be those that the step wrote."""
        expected, path = self.manifest["files"][name], self.folder / name
        if path.is_file():
            with path.open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() == expected:
                    file.seek(0)
                    yield file
                    return
        self._condemn(name)

    def json(self, name: str) -> Any:
        with self.open(name) as file:
            return json.load(file)

    def is_whole(self) -> bool:
        manifest = self.read_manifest()
        return manifest is not None and all(
            (self.folder / name).is_file() and file_sha256(self.folder / name) == digest
            for name, digest in manifest["files"].items()
        )

    def discard(self) -> None:
        self.manifest_path.unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _condemn(self, name: str) -> NoReturn:
        self.discard()
        raise KnnlabError(
            f"{(self.folder / name).as_posix()} {DAMAGE}. The artifact has been discarded; "
            "run again to rebuild it."
        )
