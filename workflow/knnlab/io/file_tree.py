"""The files of a folder, or of a zip or tar archive.

An archive's files are read where they are, and nothing is unpacked to the disk. The planner
imports this module, so it needs no NumPy.
"""

import io
import tarfile
import threading
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import IO, TypeVar

from knnlab.errors import KnnlabError
from knnlab.io.folders import is_system_file, list_files, make_path_key
from knnlab.limits import MOST_PACKED_FILES, MOST_UNPACKED_BYTES
from knnlab.text.phrases import make_printable, shorten

T = TypeVar("T")

TAR_ENDINGS = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")


@dataclass(frozen=True)
class FileTree:
    """The `names` of some files, as relative paths in natural order, and a way to `open` each."""

    names: list[str]
    open: Callable[[str], IO[bytes]]
    is_archive: bool = True

    def enter(self, folder: str) -> "FileTree":
        """Return the files below one of the folders."""
        prefix = f"{folder}/"
        names = [name.removeprefix(prefix) for name in self.names if name.startswith(prefix)]
        return FileTree(names, lambda name: self.open(prefix + name), self.is_archive)


def is_archive(path: Path) -> bool:
    """Return whether a path has the name of a zip or tar archive, and is no folder."""
    return path.name.lower().endswith((".zip", *TAR_ENDINGS)) and not path.is_dir()


def open_tree(path: Path, encoding: str | None = None) -> FileTree:
    """Return the data files of a folder or an archive. `encoding` is that of an archive's names."""
    if path.is_dir():
        return FileTree(list_files(path), lambda name: (path / name).open("rb"), is_archive=False)
    encoding = (encoding or "utf-8").removesuffix("-sig")
    with _reading_archive(path):
        return _open_zip(path, encoding) if path.suffix.lower() == ".zip" else _open_tar(path)


def _make_error(path: Path, message: str) -> KnnlabError:
    return KnnlabError(f"{make_printable(str(path))}: {message}")


@contextmanager
def _reading_archive(path: Path) -> Iterator[None]:
    try:
        yield
    except (KnnlabError, MemoryError, PermissionError):
        raise
    except UnicodeError:
        raise _make_error(
            path,
            "its files' names are not in UTF-8. Unpack it, or name their encoding in "
            "data.encoding, such as gbk.",
        ) from None
    except Exception as error:  # The libraries and their codecs raise errors of many types.
        raise _make_error(
            path,
            f"it is damaged, or is not an archive ({shorten(str(error), 120)}). Save or download "
            "it again.",
        ) from None


def _index_members(path: Path, members: Iterable[tuple[str, int, T]]) -> dict[str, T]:
    """Return the data files among an archive's (name, size, entry), by name in natural order."""
    entries: dict[str, T] = {}
    n_bytes = 0
    for n_files, (stored_name, size, entry) in enumerate(members, 1):
        n_bytes += size
        if n_files > MOST_PACKED_FILES or n_bytes > MOST_UNPACKED_BYTES:
            raise _make_error(
                path,
                f"it is over the limit of {MOST_PACKED_FILES:,} files or "
                f"{MOST_UNPACKED_BYTES / 1e9:g} GB for an archive. Unpack it, and name the folder.",
            )
        member = PureWindowsPath(stored_name)  # This takes both / and \ for separators.
        if member.anchor or ".." in member.parts:
            raise _make_error(
                path, f"its file {shorten(stored_name, 100)} lies outside it. Pack the folder anew."
            )
        if any(map(is_system_file, member.parts)):
            continue
        if entries.setdefault(member.as_posix(), entry) is not entry:
            raise _make_error(path, f"it holds {shorten(stored_name, 100)} twice. Pack it anew.")
    return {name: entries[name] for name in sorted(entries, key=make_path_key)}


def _list_zip_files(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    return [info for info in archive.infolist() if not info.filename.endswith(("/", "\\"))]


def _open_zip(path: Path, encoding: str) -> FileTree:
    with zipfile.ZipFile(path) as archive:
        paths = [info.filename.split("/") for info in _list_zip_files(archive)]
    visible = [parts for parts in paths if not any(map(is_system_file, parts))]
    # A lone table is streamed, as a .gz file is. So its size and its name's encoding do not matter.
    is_lone = len(visible) == 1
    archive = zipfile.ZipFile(path, metadata_encoding=None if is_lone else encoding)
    files = _list_zip_files(archive)
    members = ((info.filename, 0 if is_lone else info.file_size, info) for info in files)
    entries = _index_members(path, members)
    return FileTree(list(entries), lambda name: archive.open(entries[name]))


def _list_tar_files(
    path: Path, archive: tarfile.TarFile
) -> Iterator[tuple[str, int, tarfile.TarInfo]]:
    for info in archive:
        if not (info.isfile() or info.isdir()):
            raise _make_error(
                path, f"its {shorten(info.name, 100)} is a link, and not a file. Unpack it."
            )
        if info.isfile():
            yield info.name, info.size, info


def _open_tar(path: Path) -> FileTree:
    with tarfile.open(path) as archive:
        entries = _index_members(path, _list_tar_files(path, archive))
    contents: dict[str, bytes] = {}
    lock = threading.Lock()

    def open_member(name: str) -> IO[bytes]:
        """Open a file. A compressed tar is slow to read out of order, so all are read at once."""
        with lock:
            if not contents:
                with _reading_archive(path), tarfile.open(path) as archive:
                    for other in sorted(entries, key=lambda other: entries[other].offset):
                        file = archive.extractfile(entries[other])
                        contents[other] = file.read() if file else b""
        return io.BytesIO(contents[name])

    return FileTree(list(entries), open_member)
