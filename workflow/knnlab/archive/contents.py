"""An archive's layout, and opening one that may come from a stranger."""

import hashlib
import json
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from knnlab.errors import KnnlabError
from knnlab.store.files import Json, check_format, unseal
from knnlab.store.published import is_inside
from knnlab.text.phrases import format_list, make_printable

INDEX, CONFIG, PUBLISHED, DATA = "archive.json", "config.yaml", "published/", "data/"
_ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    NotImplementedError,
    ValueError,
    OSError,
)
_MOST_IN_MEMORY = 2**31


@dataclass(frozen=True)
class Archive:
    """`members` and `data` map names to digests. `data` also has the files that were left out."""

    path: Path
    zip: zipfile.ZipFile
    members: dict[str, str]
    data: dict[str, str]

    def error(self, message: str) -> KnnlabError:
        return _error(self.path, message)

    def _is_whole(self, name: str) -> bool:
        try:
            with self.zip.open(name) as file:
                digest = hashlib.sha256()
                while block := file.read(2**20):
                    digest.update(block)
        except (*_ZIP_ERRORS, KeyError):
            return False
        return digest.hexdigest() == self.members[name]

    def check(self) -> None:
        present = set(self.zip.namelist()) - {INDEX}
        problems = {
            "missing": self.members.keys() - present,
            "not listed": {
                name for name in present - self.members.keys() if not name.endswith("/")
            },
            "changed": {name for name in present & self.members.keys() if not self._is_whole(name)},
        }
        if found := [
            f"{kind}: {format_list(sorted(names), 20, 200)}"
            for kind, names in problems.items()
            if names
        ]:
            raise self.error(f"it is not as it was written ({'; '.join(found)}). Get a fresh copy.")

    def read(self, name: str) -> bytes:
        if name not in self.members or not self._is_whole(name):
            raise self.error(f"{make_printable(name)} is missing or has changed. Get a fresh copy.")
        if self.zip.getinfo(name).file_size > _MOST_IN_MEMORY:
            raise self.error(f"{make_printable(name)} is over the limit of 2 GB.")
        return self.zip.read(name)

    def json(self, name: str) -> Any:
        """A published file."""
        return json.loads(self.read(PUBLISHED + name))

    def held(self, name: str) -> list[str]:
        """The members that make up a data file or folder; none if it was left out."""
        return [own for own in self.members if own == name or own.startswith(f"{name}/")]

    @cached_property
    def release(self) -> tuple[int, int]:
        """The major and minor version of the knnlab that made its results."""
        try:
            major, minor = self.json("provenance.json")["versions"]["knnlab"].split(".")[:2]
            return int(major), int(minor)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self.error("its provenance.json does not say which knnlab made it.") from None

    @property
    def published(self) -> list[str]:
        return [name.removeprefix(PUBLISHED) for name in self.members if name.startswith(PUBLISHED)]


def _error(path: Path, message: str) -> KnnlabError:
    return KnnlabError(f"{make_printable(str(path))}: {message}")


def _index(path: Path, file: zipfile.ZipFile) -> Json:
    if INDEX not in file.namelist():
        raise _error(path, f"it has no {INDEX}, so it is not a knnlab archive.")
    try:
        with file.open(INDEX) as member:
            content = member.read(2**26)
        index = unseal(content)
    except _ZIP_ERRORS:
        content, index = b"", None
    # A newer format may seal its index otherwise, so its number is looked at first.
    if (number := re.search(rb'"format":\s*(\d{1,9})\b', content)) and not isinstance(index, dict):
        check_format(int(number[1]), f"{INDEX} in {path} has changed, or it")
    if not isinstance(index, dict):
        raise _error(path, f"{INDEX} has changed since it was written. Get a fresh copy.")
    check_format(index.get("format"), path)
    return index


@contextmanager
def opened(path: Path) -> Iterator[Archive]:
    if not path.is_file():
        raise _error(path, "there is no such file. Check the path.")
    try:
        file = zipfile.ZipFile(path)
    except _ZIP_ERRORS:
        raise _error(path, "it is damaged, or is not a zip file. Get a fresh copy.") from None
    with file:
        counts = Counter(file.namelist())
        for info in file.infolist():
            # Other methods can pack far more than deflate's thousand to one.
            plain = info.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            if not (plain and is_inside(info.filename) and counts[info.filename] == 1):
                raise _error(
                    path,
                    f"knnlab would not write a member like {make_printable(info.filename)}, so it is"
                    " refused.",
                )
        index = _index(path, file)
        members, data = index.get("members"), index.get("data")
        if not (isinstance(members, dict) and isinstance(data, dict)) or not all(
            is_inside(name) and name.startswith(DATA) for name in data
        ):
            raise _error(
                path, f"{INDEX} does not list its members as knnlab does, so it is refused."
            )
        yield Archive(path, file, members, data)
