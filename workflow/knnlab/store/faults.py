"""How a job's one message reaches the end of the terminal, past Snakemake's own output."""

import shutil
from contextlib import suppress
from pathlib import Path

from knnlab.store.layout import SCRATCH

_FOLDER = SCRATCH / "faults"
NOTE = "[knnlab] "  # Starts the lines that jobs print for the user.
QUIET = "KNNLAB_QUIET"  # Set when knnlab starts Snakemake, and prints the ending itself.
_HERE = Path()


def clear(folder: Path = _HERE) -> None:
    shutil.rmtree(folder / _FOLDER, ignore_errors=True)
    (folder / _FOLDER).mkdir(parents=True, exist_ok=True)


def leave(key: str, message: str) -> bool:
    """False if even that fails, as on a full disk."""
    with suppress(OSError):
        (_FOLDER / key).write_bytes(message.encode(errors="replace"))
        return True
    return False


def first(folder: Path = _HERE) -> str | None:
    """Of several faults, one of the base comes before any variant's."""
    messages = [path.read_bytes().decode() for path in (folder / _FOLDER).glob("*")]
    return min(
        filter(None, messages), key=lambda text: (text.startswith("Variant"), text), default=None
    )
