"""Which reader a file's name calls for. The plan needs this too, so it imports nothing heavy."""

from pathlib import Path

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zip")
_READERS = {
    ".xlsx": "workbook",
    ".xlsm": "workbook",
    ".xls": "workbook",
    ".ods": "workbook",
    ".mat": "matlab",
    ".npz": "numpy_files",
    ".npy": "numpy_files",
    ".parquet": "parquet",
    ".arff": "weka",
}


def reader_of(path: Path) -> str:
    """A module of `knnlab.io.readers`."""
    if path.is_dir():
        return "folder"
    if path.name.lower().endswith(tuple(f".arff{ending}" for ending in COMPRESSIONS)):
        return "weka"
    return _READERS.get(path.suffix.lower(), "delimited")


def get_format_name(path: Path) -> str:
    """All that a file's name contributes to how it is read."""
    suffix = path.suffix.lower()
    return reader_of(path) + (suffix if suffix in (*COMPRESSIONS, ".npy") else "")
