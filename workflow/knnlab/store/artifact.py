"""A step's output: a folder of files and a manifest that vouches for them."""

import hashlib
import json
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any, NoReturn

from knnlab import __version__
from knnlab.common.errors import KnnlabError
from knnlab.store.files import FORMAT, Json, file_sha256, seal, temporary_beside, unseal
from knnlab.store.layout import MANIFEST, STORE

_LIBRARIES = ("numpy", "scipy", "numba", "llvmlite", "pandas", "pyarrow", "h5py", "matplotlib")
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

    def create(self, description: Json, make: Callable[[Path], Json | None]) -> None:
        """Have `make` fill a temporary folder, then move that into place in one rename."""
        temporary = temporary_beside(self.folder)
        temporary.mkdir(parents=True)
        try:
            start = time.perf_counter()
            facts = make(temporary)
            manifest = {
                "format": FORMAT,
                "step": self.step,
                "key": self.key,
                **description,
                "facts": facts or {},
                "files": {path.name: file_sha256(path) for path in sorted(temporary.iterdir())},
                "versions": _versions(),
                "seconds": round(time.perf_counter() - start, 4),
            }
            (temporary / MANIFEST).write_bytes(seal(manifest))
            if not self.exists():  # Two uses of the workflow as a module may share an artifact.
                self.discard()
                os.rename(temporary, self.folder)
        finally:
            shutil.rmtree(temporary, ignore_errors=True)


def _versions() -> dict[str, str]:
    loaded = {name: sys.modules[name].__version__ for name in _LIBRARIES if name in sys.modules}
    if "python_calamine" in sys.modules:  # It has no __version__.
        from importlib import metadata

        loaded["python-calamine"] = metadata.version("python-calamine")
    return {"knnlab": __version__, "python": sys.version.split()[0], **loaded}
