"""The file that `knnlab predict -o` writes."""

import re
from pathlib import Path

from knnlab.errors import KnnlabError
from knnlab.store.files import write_atomically
from knnlab.text.phrases import make_printable

_PREDICTIONS = re.compile(
    rb'(\xef\xbb\xbf)?row,(.*,)?predicted,tied(,p_[^,"]*|,"p_([^"]|"")*")+\s*'
)


def check(output: Path, inputs: list[Path], force: bool) -> None:
    """Refuses to replace anything but earlier predictions, unless with `force`."""
    if not output.is_file() or not output.stat().st_size:
        return
    name = make_printable(str(output))
    if any(path.exists() and output.samefile(path) for path in inputs):
        raise KnnlabError(f"-o {name} would overwrite an input. Choose another file.")
    with output.open("rb") as file:
        if not (force or _PREDICTIONS.fullmatch(file.readline(2**20))):
            raise KnnlabError(
                f"{name} exists, and is not a file of predictions. Choose another, or add --force "
                "to replace it."
            )


def write(output: Path, content: bytes) -> None:
    """A link, a pipe or a device is written through, and so stays what it is."""
    is_plain = not output.exists() or (output.is_file() and output.stat().st_nlink == 1)
    if is_plain and not output.is_symlink():
        write_atomically(output, content)
    else:
        output.write_bytes(content)
