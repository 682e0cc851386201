"""How a job's one message reaches the end of the terminal, past Snakemake's own output."""

import shutil
from contextlib import suppress

from knnlab.store.layout import SCRATCH

_FOLDER = SCRATCH / "faults"
NOTE = "[knnlab] "  # Starts the lines that jobs print for the user.


def clear() -> None:
    shutil.rmtree(_FOLDER, ignore_errors=True)
    _FOLDER.mkdir(parents=True, exist_ok=True)


def leave(key: str, message: str) -> bool:
    """False if even that fails, as on a full disk."""
    with suppress(OSError):
        (_FOLDER / key).write_bytes(message.encode(errors="replace"))
        return True
    return False


def first() -> str | None:
    """Of several faults, one of the base comes before any variant's."""
    messages = [path.read_bytes().decode() for path in _FOLDER.glob("*")]
    return min(filter(None, messages), key=lambda text: (text.startswith("Variant"), text), default=None)
