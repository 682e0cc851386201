"""Finding the artifacts that no published folder needs."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from knnlab.store import published
from knnlab.store.artifact import Artifact
from knnlab.store.files import KEY_LENGTH, is_temporary
from knnlab.store.layout import MANIFEST, STORE, VECTORS

_KEY = re.compile(f"[0-9a-f]{{{KEY_LENGTH}}}")


@dataclass(frozen=True)
class UnusedArtifact:
    """The files that knnlab wrote for an unused artifact, or for one that it did not finish."""

    folder: Path
    files: list[Path]

    @property
    def n_bytes(self) -> int:
        """The size of all the files together."""
        return sum(path.stat().st_size for path in self.files)

    def remove(self) -> None:
        """Remove the files, and their folder unless the user keeps something in it."""
        for path in self.files:
            path.unlink()
        with suppress(OSError):
            self.folder.rmdir()


def _find_needed_keys() -> set[str]:
    """Return the keys of the artifacts that the published folders were made from."""
    needed_keys = set()
    for folder in published.list_folders():
        provenance = published.read_provenance(folder)
        needed_keys.add(provenance["run"])
        needed_keys.update(step["key"] for step in provenance["steps"])
    return needed_keys


def _list_written_files(folder: Path) -> list[Path]:
    """Return the paths that knnlab wrote in a folder of the store, and none of the user's."""
    if is_temporary(folder):
        return list(folder.iterdir())
    if not _KEY.fullmatch(folder.name):
        return []
    manifest = Artifact(folder.parent.name, folder.name).read_manifest()
    if manifest is None:
        return []
    # The manifest goes first, so that an interrupted clean leaves nothing that looks whole.
    names = [MANIFEST, *filter(published.is_inside, manifest["files"])]
    return [folder / name for name in names]


def find_unused_artifacts() -> list[UnusedArtifact]:
    """Return all that `knnlab clean` would remove from the steps' folders."""
    needed_keys = _find_needed_keys()
    unused_artifacts = []
    for folder in sorted(STORE.glob("*/*")):
        if folder.is_symlink() or not folder.is_dir() or folder.name in needed_keys:
            continue
        files = [path for path in _list_written_files(folder) if path.is_file()]
        if files:
            unused_artifacts.append(UnusedArtifact(folder, files))
    return unused_artifacts + _find_unused_vectors()


def _find_unused_vectors() -> list[UnusedArtifact]:
    """Return the cached vectors of the encoders that no published folder uses."""
    needed_weights = set()
    for folder in published.list_folders():
        for step in published.read_provenance(folder)["steps"]:
            manifest = Artifact("encode", step["key"]).read_manifest()
            if manifest and manifest["facts"]:
                needed_weights.add(manifest["facts"]["identity"]["weights_sha256"])
    unused = []
    for folder in sorted(VECTORS.glob("*/*")):
        files = [path for path in folder.glob("*.npz") if _KEY.fullmatch(path.stem)]
        if files and not folder.is_symlink() and folder.parent.name not in needed_weights:
            unused.append(UnusedArtifact(folder, files))
    return unused
