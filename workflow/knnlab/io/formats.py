"""The table of file formats, each with its reader.

The planner imports this module, so the readers are imported only when they are called.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from knnlab.methods.deferred import defer

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zip")


@dataclass(frozen=True)
class FileFormat:
    """A kind of data file, which is recognised by the `endings` of its name.

    `read` takes a `Request` and returns a `Table`. A format that `is_compressible` may have one
    of the `COMPRESSIONS` after its ending. One that `has_typed_columns` cannot be transposed.
    """

    name: str
    read: Callable[..., Any]
    endings: tuple[str, ...] = ()
    is_compressible: bool = False
    has_typed_columns: bool = False

    def matches(self, path: Path) -> bool:
        """Return whether the file's name has one of this format's endings."""
        if self.is_compressible and path.suffix.lower() in COMPRESSIONS:
            path = Path(path.stem)
        return path.suffix.lower() in self.endings


FOLDER = FileFormat("folder", defer("knnlab.io.readers.folder", "read"))
DELIMITED = FileFormat("delimited", defer("knnlab.io.readers.delimited", "read"))
FORMATS = (
    FOLDER,
    DELIMITED,
    FileFormat(
        "workbook",
        defer("knnlab.io.readers.workbook", "read"),
        (".xlsx", ".xlsm", ".xls", ".ods"),
    ),
    FileFormat("matlab", defer("knnlab.io.readers.matlab", "read"), (".mat",)),
    FileFormat("npz", defer("knnlab.io.readers.numpy_files", "read"), (".npz",)),
    FileFormat("npy", defer("knnlab.io.readers.numpy_files", "read"), (".npy",)),
    FileFormat(
        "parquet",
        defer("knnlab.io.readers.parquet", "read"),
        (".parquet",),
        has_typed_columns=True,
    ),
    FileFormat(
        "arff",
        defer("knnlab.io.readers.weka", "read"),
        (".arff",),
        is_compressible=True,
        has_typed_columns=True,
    ),
)


def find_format(path: Path) -> FileFormat:
    """Return the format of a file or folder. A file with an unknown ending is delimited text."""
    if path.is_dir():
        return FOLDER
    return next((file_format for file_format in FORMATS if file_format.matches(path)), DELIMITED)


def get_format_name(path: Path) -> str:
    """Return all that a file's name contributes to how it is read: its format and compression."""
    suffix = path.suffix.lower()
    return find_format(path).name + (suffix if suffix in COMPRESSIONS else "")
