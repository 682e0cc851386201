"""The table of file formats, each with its reader.

The planner imports this module, so the readers are imported only when they are called.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

from knnlab.io.file_tree import is_archive
from knnlab.methods.deferred import defer

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zip")


@dataclass(frozen=True)
class FileFormat:
    """A kind of data file, which is recognised by the `endings` of its name.

    `read` takes a `Request` and returns a `Table`. A format that `is_compressible` may have one
    of the `COMPRESSIONS` after its ending. One that `has_typed_columns` cannot be transposed, and
    one that `needs_path` cannot be read from inside an archive.
    """

    name: str
    read: Callable[..., Any]
    endings: tuple[str, ...] = ()
    is_compressible: bool = False
    has_typed_columns: bool = False
    needs_path: bool = False

    def matches(self, path: PurePath) -> bool:
        """Return whether the file's name has one of this format's endings."""
        if self.is_compressible and path.suffix.lower() in COMPRESSIONS:
            path = PurePath(path.stem)
        return path.name.lower().endswith(self.endings)


DELIMITED = FileFormat("delimited", defer("knnlab.io.readers.delimited", "read"))
JSON = FileFormat(
    "json",
    defer("knnlab.io.readers.json_records", "read"),
    (".json", ".jsonl", ".ndjson"),
    is_compressible=True,
    has_typed_columns=True,
)
PARQUET = FileFormat(
    "parquet", defer("knnlab.io.readers.parquet", "read"), (".parquet",), has_typed_columns=True
)
IDX = FileFormat(
    "idx",
    defer("knnlab.io.readers.idx", "read"),
    (".idx", *(f"idx{n_axes}-{kind}" for n_axes in range(1, 5) for kind in ("ubyte", "int"))),
    is_compressible=True,
)
FORMATS = (
    DELIMITED,
    JSON,
    PARQUET,
    IDX,
    FileFormat(
        "workbook",
        defer("knnlab.io.readers.workbook", "read"),
        (".xlsx", ".xlsm", ".xls", ".ods"),
        needs_path=True,
    ),
    FileFormat("matlab", defer("knnlab.io.readers.matlab", "read"), (".mat",), needs_path=True),
    FileFormat("npz", defer("knnlab.io.readers.numpy_files", "read"), (".npz",), needs_path=True),
    FileFormat("npy", defer("knnlab.io.readers.numpy_files", "read"), (".npy",), needs_path=True),
    FileFormat(
        "arff",
        defer("knnlab.io.readers.weka", "read"),
        (".arff",),
        is_compressible=True,
        has_typed_columns=True,
    ),
    FileFormat(
        "ts",
        defer("knnlab.io.readers.sktime", "read"),
        (".ts",),
        is_compressible=True,
        has_typed_columns=True,
    ),
    FileFormat(
        "stata",
        defer("knnlab.io.readers.stata_spss", "read_stata"),
        (".dta",),
        has_typed_columns=True,
    ),
    FileFormat(
        "spss",
        defer("knnlab.io.readers.stata_spss", "read_spss"),
        (".sav", ".zsav"),
        has_typed_columns=True,
        needs_path=True,
    ),
    FileFormat(
        "rds", defer("knnlab.io.readers.r_data", "read_rds"), (".rds",), has_typed_columns=True
    ),
    FileFormat(
        "rda",
        defer("knnlab.io.readers.r_data", "read_rda"),
        (".rda", ".rdata"),
        has_typed_columns=True,
    ),
    FileFormat(
        "anndata",
        defer("knnlab.io.readers.h5ad", "read"),
        (".h5ad",),
        has_typed_columns=True,
        needs_path=True,
    ),
)


def find_format(path: PurePath) -> FileFormat:
    """Return the format of a file. One with an unknown ending is delimited text."""
    return next((file_format for file_format in FORMATS if file_format.matches(path)), DELIMITED)


def get_format_name(path: Path) -> str:
    """Return all that a file's name contributes to how it is read: its format and compression."""
    if path.is_dir():
        return "folder"
    suffix = path.suffix.lower()
    name = "archive" if is_archive(path) else find_format(path).name
    return name + (suffix if suffix in COMPRESSIONS else "")
