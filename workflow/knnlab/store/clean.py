"""Finding what no published folder needs."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from knnlab.store import published
from knnlab.store.artifact import Artifact
from knnlab.store.files import TEMPORARY
from knnlab.store.layout import MANIFEST, STORE

_KEY = re.compile("[0-9a-f]{16}")
_LEFTOVER = re.compile(re.escape(TEMPORARY) + "[0-9a-f]{12}")


@dataclass(frozen=True)
class Unused:
    """The files of one artifact or one interrupted write. Only those that knnlab wrote."""

    folder: Path
    files: list[Path]

    @property
    def size(self) -> int:
        return sum(path.stat().st_size for path in self.files)

    def remove(self) -> None:
        for path in self.files:
            path.unlink()
        with suppress(OSError):  # It stays if a user keeps a file in it.
            self.folder.rmdir()


def unused() -> list[Unused]:
    needed: set[str] = set()
    for folder in published.folders():
        record = published.provenance(folder)
        needed |= {record["run"], *(step["key"] for step in record["steps"])}
    found = []
    for folder in sorted(STORE.glob("*/*")):
        if folder.is_symlink() or not folder.is_dir() or folder.name in needed:
            continue
        step, files = folder.parent.name, []
        if _LEFTOVER.fullmatch(folder.name):
            files = list(folder.iterdir())
        elif _KEY.fullmatch(folder.name) and (own := Artifact(step, folder.name).read_manifest()):
            # The manifest goes first, so that an interrupted clean leaves no half artifact.
            names = [MANIFEST, *filter(published.is_inside, own["files"])]
            files = [folder / name for name in names]
        if files := [path for path in files if path.is_file()]:
            found.append(Unused(folder, files))
    return found
