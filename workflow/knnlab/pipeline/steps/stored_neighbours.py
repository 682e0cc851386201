"""`neighbours.npz`, written and read a piece at a time: with a large k it outgrows the memory."""

import shutil
import struct
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy

from knnlab.search.neighbours import PIECE, Neighbours
from knnlab.store.artifact import Artifact

_FILE = "neighbours.npz"


@dataclass(frozen=True)
class _OnDisk:
    """Some rows of a matrix that starts at `offset`. Indexing reads them, unless they are many."""

    path: Path
    offset: int
    dtype: Any
    width: int
    span: range

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.span), self.width

    def __len__(self) -> int:
        return len(self.span)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            span = self.span[key]
            return replace(self, span=span) if len(span) * self.width > PIECE else self._read(key)
        # Mapped pages count as memory, so rows that lie far apart are read apart.
        runs = np.split(key, np.flatnonzero(np.diff(key // max(1, PIECE // self.width))) + 1)
        return np.concatenate(list(map(self._read, runs)))

    def _read(self, key: Any) -> Any:
        whole = np.memmap(self.path, self.dtype, "r", self.offset, (self.span.stop, self.width))
        return np.array(whole[self.span.start :][key])


def _matrix(file: IO[bytes], archive: ZipFile, name: str, path: Path) -> Any:
    file.seek(archive.getinfo(f"{name}.npy").header_offset + 26)  # The sizes of two more fields.
    file.seek(sum(struct.unpack("<HH", file.read(4))), 1)
    npy.read_magic(file)
    (count, width), _, dtype = npy.read_array_header_1_0(file)
    return _OnDisk(path, file.tell(), dtype, width, range(count))[:]


def load(artifact: Artifact) -> Neighbours:
    with artifact.open(_FILE) as file, ZipFile(file) as archive:
        path = artifact.folder / _FILE
        distances, rows = (_matrix(file, archive, name, path) for name in ("distances", "rows"))
        return Neighbours(distances, rows, npy.read_array(archive.open("overflow.npy")))


def save(folder: Path, pieces: Iterable[Neighbours], count: int, depth: int) -> None:
    """The pieces have `count` queries in all."""
    overflows, done = [np.empty((0, 3), np.int64)], 0
    header = {"fortran_order": False, "shape": (count, depth)}
    with ZipFile(folder / _FILE, "w") as archive, tempfile.TemporaryFile(dir=folder) as rows:
        with archive.open("distances.npy", "w", force_zip64=True) as distances:
            npy.write_array_header_1_0(distances, header | {"descr": "<f8"})
            for piece in pieces:
                distances.write(np.ascontiguousarray(piece.distances, "<f8").data.cast("B"))
                rows.write(np.ascontiguousarray(piece.rows, "<i4").data.cast("B"))
                overflows.append(piece.overflow + np.array([done, 0, 0]))
                done += len(piece)
        with archive.open("rows.npy", "w", force_zip64=True) as member:
            npy.write_array_header_1_0(member, header | {"descr": "<i4"})
            rows.seek(0)
            shutil.copyfileobj(rows, member, 2**20)
        with archive.open("overflow.npy", "w", force_zip64=True) as member:
            npy.write_array(member, np.concatenate(overflows))
