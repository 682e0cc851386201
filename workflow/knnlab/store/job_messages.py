"""The files in which failed jobs leave their messages, so that one can be printed last.

A message that a job printed itself would be buried under Snakemake's own account of the failure.
"""

import shutil
from contextlib import suppress
from pathlib import Path

from knnlab.store.layout import SCRATCH

NOTE = "[knnlab] "  # This starts each line that a job prints for the user.
# This environment variable is set when knnlab starts Snakemake, and prints the outcome itself.
QUIET = "KNNLAB_QUIET"
_MESSAGES = SCRATCH / "errors"
_WORKING_DIRECTORY = Path()


def clear_messages(folder: Path = _WORKING_DIRECTORY) -> None:
    """Remove the messages that earlier runs left in the working `folder`."""
    shutil.rmtree(folder / _MESSAGES, ignore_errors=True)
    (folder / _MESSAGES).mkdir(parents=True, exist_ok=True)


def leave(name: str, message: str) -> bool:
    """Save a message under a name, and return False if even that fails, as on a full disk."""
    with suppress(OSError):
        (_MESSAGES / name).write_bytes(message.encode(errors="replace"))
        return True
    return False


def read_first_message(folder: Path = _WORKING_DIRECTORY) -> str | None:
    """Return one of the saved messages, or None. The base experiment's come before a variant's."""
    messages = [path.read_bytes().decode() for path in (folder / _MESSAGES).glob("*")]
    return min(
        filter(None, messages),
        key=lambda message: (message.startswith("Variant"), message),
        default=None,
    )
