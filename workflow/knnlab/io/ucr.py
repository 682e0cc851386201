"""Recognising a file of the UCR time series archive.

The planner imports this module, so it needs no NumPy.
"""

import gzip
import re
from pathlib import Path

_NAME = re.compile(r".+_(TRAIN|TEST)(\.tsv|\.txt|\.csv)?(\.gz)?")
_SAMPLED_BYTES = 2000
_FEWEST_POINTS = 10


def is_archive_file(path: Path) -> bool:
    """Return whether a file is named as the archive's are, and starts with a class and numbers."""
    if not (_NAME.fullmatch(path.name) and path.is_file()):
        return False
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            line = file.readline(_SAMPLED_BYTES).decode("utf-8-sig")
        label, *points = map(float, line.replace(",", " ").split()[: _FEWEST_POINTS + 1])
    except (OSError, EOFError, ValueError):  # The reader reports a damaged file.
        return False
    return label.is_integer() and len(points) == _FEWEST_POINTS
