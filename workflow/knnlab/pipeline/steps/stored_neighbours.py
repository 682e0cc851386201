"""Writing and reading `neighbours.npz` in chunks, since with a large k it outgrows memory."""

import shutil
import struct
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy

from knnlab.arrays.types import Ints, Numbers
from knnlab.search.neighbours import NEIGHBOURS_IN_MEMORY, Neighbours, TieTotals
from knnlab.store.artifact import Artifact

_FILE = "neighbours.npz"
_TIE_FIELDS = [field.name for field in fields(TieTotals)]
# A zip member's local header ends with the lengths of two fields that come before its data.
_OFFSET_OF_FIELD_LENGTHS = 26


@dataclass(frozen=True)
class _MatrixOnDisk:
    """The `rows` of a matrix whose data starts at `offset` in a file.

    Indexing reads the rows that are asked for, unless they are a slice of too many to hold.
    """

    path: Path
    offset: int
    dtype: Any
    n_columns: int
    rows: range

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), self.n_columns

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            rows = self.rows[index]
            assert rows.step == 1
            is_too_large = len(rows) * self.n_columns > NEIGHBOURS_IN_MEMORY
            return replace(self, rows=rows) if is_too_large else self._read_contiguous(rows)
        # Mapped pages count as memory, so rows that lie far apart are read by separate mappings.
        region_of_row = index // max(1, NEIGHBOURS_IN_MEMORY // self.n_columns)
        groups = np.split(index, np.flatnonzero(np.diff(region_of_row)) + 1)
        return np.concatenate([self._read_scattered(group) for group in groups])

    def _read_contiguous(self, rows: range) -> Numbers:
        offset = self.offset + rows.start * self.n_columns * self.dtype.itemsize
        cells = np.fromfile(self.path, self.dtype, len(rows) * self.n_columns, offset=offset)
        return cells.reshape(len(rows), self.n_columns)

    def _read_scattered(self, index: Ints) -> Numbers:
        mapped = np.memmap(
            self.path, self.dtype, "r", self.offset, (self.rows.stop, self.n_columns)
        )
        return np.array(mapped[self.rows.start :][index])


def load(artifact: Artifact) -> Neighbours:
    """Open an artifact's neighbours. Very many stay on disk until they are indexed."""
    path = artifact.folder / _FILE
    with artifact.open(_FILE) as file, ZipFile(file) as archive:
        distances = _open_matrix(file, archive, "distances", path)
        indices = _open_matrix(file, archive, "indices", path)
        ties = {name: npy.read_array(archive.open(f"tie_{name}.npy")) for name in _TIE_FIELDS}
    return Neighbours(distances, indices, TieTotals(**ties))


def _open_matrix(file: IO[bytes], archive: ZipFile, name: str, path: Path) -> Any:
    """Return an uncompressed member of the file as an array, or as a view of the disk."""
    file.seek(archive.getinfo(f"{name}.npy").header_offset + _OFFSET_OF_FIELD_LENGTHS)
    file.seek(sum(struct.unpack("<HH", file.read(4))), 1)
    npy.read_magic(file)
    (n_rows, n_columns), _, dtype = npy.read_array_header_1_0(file)
    return _MatrixOnDisk(path, file.tell(), dtype, n_columns, range(n_rows))[:]


def save(folder: Path, chunks: Iterable[Neighbours], n_queries: int, depth: int) -> None:
    """Write the neighbours of `n_queries` queries, a chunk at a time."""
    header = {"fortran_order": False, "shape": (n_queries, depth)}
    tie_totals = []
    chunk_sizes = []
    # A zip file is written one member at a time, so the indices wait in a temporary file.
    with ZipFile(folder / _FILE, "w") as archive, tempfile.TemporaryFile(dir=folder) as indices:
        with archive.open("distances.npy", "w", force_zip64=True) as member:
            npy.write_array_header_1_0(member, header | {"descr": "<f8"})
            for chunk in chunks:
                member.write(np.ascontiguousarray(chunk.distances, "<f8").data.cast("B"))
                indices.write(np.ascontiguousarray(chunk.indices, "<i4").data.cast("B"))
                tie_totals.append(chunk.tie_totals)
                chunk_sizes.append(len(chunk))
        with archive.open("indices.npy", "w", force_zip64=True) as member:
            npy.write_array_header_1_0(member, header | {"descr": "<i4"})
            indices.seek(0)
            shutil.copyfileobj(indices, member, 2**20)
        for name, array in vars(TieTotals.concatenate(tie_totals, chunk_sizes)).items():
            with archive.open(f"tie_{name}.npy", "w", force_zip64=True) as member:
                npy.write_array(member, array)
