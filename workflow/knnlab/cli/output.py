"""Checking and writing the file that `knnlab predict -o` names."""

import re
from pathlib import Path

from knnlab.errors import KnnlabError
from knnlab.store.files import write_atomically
from knnlab.text.phrases import make_printable

_PREDICTIONS_HEADER = re.compile(
    rb"(\xef\xbb\xbf)?"  # A byte order mark.
    rb"row,(.*,)?predicted,tied"  # Any identifiers come after `row`.
    rb"(,distance,novelty(,rejected)?(,set|,low,high)?)?"
    rb'(,p_[^,"]*|,"p_([^"]|"")*")*\s*'  # A probability for each class, whose name may be quoted.
)
_PAGE_START = re.compile(rb'\s*<!doctype html>\s*<html lang="[\w-]+" class="knnlab-why">')
_MAX_HEADER_BYTES = 2**20


def _holds_predictions(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(_MAX_HEADER_BYTES)
    return bool(_PAGE_START.match(start) or _PREDICTIONS_HEADER.fullmatch(start.split(b"\n")[0]))


def check(output: Path, inputs: list[Path], force: bool) -> None:
    """Refuse an output that is an input, or without `force` any file but earlier predictions."""
    if not output.is_file() or output.stat().st_size == 0:
        return
    name = make_printable(str(output))
    if any(path.exists() and output.samefile(path) for path in inputs):
        raise KnnlabError(f"-o {name} would overwrite an input. Choose another file.")
    if not force and not _holds_predictions(output):
        raise KnnlabError(
            f"{name} exists, and is not a file of predictions. Choose another, or add --force "
            "to replace it."
        )


def write(output: Path, content: bytes) -> None:
    """Replace a plain file atomically, but write through a link, a pipe or a device."""
    is_plain_file = output.is_file() and output.stat().st_nlink == 1
    if not output.is_symlink() and (is_plain_file or not output.exists()):
        write_atomically(output, content)
    else:
        output.write_bytes(content)
