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

INDEX = "archive.json"
CONFIG = "config.yaml"
PUBLISHED = "published/"
DATA = "data/"
BLOCK_BYTES = 2**20  # Members are read and written in blocks of this size.

_MAX_MEMBER_BYTES = 2**31  # Of a member that is read into memory.
_MAX_INDEX_BYTES = 2**26
# Other methods can pack far more than deflate's thousand to one.
_ALLOWED_COMPRESSIONS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    NotImplementedError,
    ValueError,
    OSError,
)


@dataclass(frozen=True)
class Archive:
    """An open archive, with the digests that its index gives.

    `members` has the digest of each member by its name. `data` has that of each data file or
    folder, also if the archive was made without it.
    """

    path: Path
    zip: zipfile.ZipFile
    members: dict[str, str]
    data: dict[str, str]

    @property
    def published(self) -> list[str]:
        """The names of the published files, as they are in `results/<name>`."""
        return [name.removeprefix(PUBLISHED) for name in self.members if name.startswith(PUBLISHED)]

    @cached_property
    def release(self) -> tuple[int, int]:
        """The major and minor version of the knnlab that made its results."""
        try:
            major, minor = self.json("provenance.json")["versions"]["knnlab"].split(".")[:2]
            return int(major), int(minor)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self.error("its provenance.json does not say which knnlab made it.") from None

    def error(self, message: str) -> KnnlabError:
        """Return an error whose message starts with the archive's path."""
        return _make_error(self.path, message)

    def check(self) -> None:
        """Raise an error that names every member that is missing, not listed or changed."""
        present = set(self.zip.namelist()) - {INDEX}
        listed = set(self.members)
        names_by_problem = {
            "missing": listed - present,
            "not listed": {name for name in present - listed if not name.endswith("/")},
            "changed": {name for name in present & listed if not self._matches_digest(name)},
        }
        problems = [
            f"{problem}: {format_list(sorted(names), 20, 200)}"
            for problem, names in names_by_problem.items()
            if names
        ]
        if problems:
            raise self.error(
                f"it is not as it was written ({'; '.join(problems)}). Get a fresh copy."
            )

    def read(self, name: str) -> bytes:
        """Return a member's content, after checking its digest."""
        if name not in self.members or not self._matches_digest(name):
            raise self.error(f"{make_printable(name)} is missing or has changed. Get a fresh copy.")
        if self.zip.getinfo(name).file_size > _MAX_MEMBER_BYTES:
            raise self.error(f"{make_printable(name)} is over the limit of 2 GB.")
        return self.zip.read(name)

    def json(self, name: str) -> Any:
        """Return the parsed content of a published JSON file, such as "summary.json"."""
        return json.loads(self.read(PUBLISHED + name))

    def list_parts(self, name: str) -> list[str]:
        """Return the members that make up a data file or folder, or none if it was left out."""
        return [
            member for member in self.members if member == name or member.startswith(f"{name}/")
        ]

    def _matches_digest(self, name: str) -> bool:
        digest = hashlib.sha256()
        try:
            with self.zip.open(name) as file:
                while block := file.read(BLOCK_BYTES):
                    digest.update(block)
        except (*_ZIP_ERRORS, KeyError):
            return False
        return digest.hexdigest() == self.members[name]


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    """Open an archive. It is refused unless its layout is one that knnlab could have written."""
    if not path.is_file():
        raise _make_error(path, "there is no such file. Check the path.")
    try:
        file = zipfile.ZipFile(path)
    except _ZIP_ERRORS:
        raise _make_error(path, "it is damaged, or is not a zip file. Get a fresh copy.") from None
    with file:
        _refuse_unsafe_members(path, file)
        index = _read_index(path, file)
        members = index.get("members")
        data = index.get("data")
        if not (isinstance(members, dict) and isinstance(data, dict) and _are_data_names(data)):
            raise _make_error(
                path, f"{INDEX} does not list its members as knnlab does, so it is refused."
            )
        yield Archive(path, file, members, data)


def _make_error(path: Path, message: str) -> KnnlabError:
    return KnnlabError(f"{make_printable(str(path))}: {message}")


def _are_data_names(data: Json) -> bool:
    return all(is_inside(name) and name.startswith(DATA) for name in data)


def _refuse_unsafe_members(path: Path, file: zipfile.ZipFile) -> None:
    """Stop at a member that leads outside the archive, occurs twice, or is packed unusually."""
    counts = Counter(file.namelist())
    for member in file.infolist():
        name = member.filename
        if (
            member.compress_type not in _ALLOWED_COMPRESSIONS
            or not is_inside(name)
            or counts[name] > 1
        ):
            raise _make_error(
                path,
                f"knnlab would not write a member like {make_printable(name)}, so it is refused.",
            )


def _read_index(path: Path, file: zipfile.ZipFile) -> Json:
    if INDEX not in file.namelist():
        raise _make_error(path, f"it has no {INDEX}, so it is not a knnlab archive.")
    try:
        with file.open(INDEX) as member:
            content = member.read(_MAX_INDEX_BYTES)
        index = unseal(content)
    except _ZIP_ERRORS:
        content = b""
        index = None
    if isinstance(index, dict):
        check_format(index.get("format"), path)
        return index
    # A newer format may have another kind of seal, and then calls for an upgrade.
    format_number = re.search(rb'"format":\s*(\d{1,9})\b', content)
    if format_number:
        check_format(int(format_number[1]), f"{INDEX} in {path} has changed, or it")
    raise _make_error(path, f"{INDEX} has changed since it was written. Get a fresh copy.")
