"""What a reader is asked to read."""

from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import IO

from knnlab.errors import KnnlabError
from knnlab.io.file_tree import FileTree
from knnlab.io.table import Picture, file_error
from knnlab.text.phrases import shorten


@dataclass(frozen=True)
class Hints:
    """What the config or an earlier file says, which settles a header or a matrix's orientation."""

    names: frozenset[str] = frozenset()  # Known column names, as `normalize_name` returns them.
    values: frozenset[str] = frozenset()  # Cells that are surely data, such as known classes.
    widths: frozenset[int] = frozenset()  # The numbers of columns that would fit.
    as_text: frozenset[str] = frozenset()  # Names or positions of columns in which 007 is not 7.
    missing: frozenset[str] = frozenset()  # Further cells that mean missing, in lower case.
    n_labels: int | None = None  # The length of the labels file, if there is one.
    labels_only: bool = False  # Whether this is a labels file.
    needs_labels: bool = True
    has_positions: bool = False  # Whether the config names some column by its position.
    required_features: frozenset[str] = frozenset()  # The features of a run that is repeated.
    is_series: bool = False  # Whether a 3-D array holds time series, and not images.
    bit_lengths: Container[int] = ()  # The lengths at which strings of 0 and 1 are bits.
    uses_old_rules: bool = False  # Whether an older archive is rerun, and must be read as it was.

    # These describe the training file, when a later file is read.
    marks: frozenset[str] = frozenset()  # Its decimal marks.
    separator: str | None = None
    n_features: int = 0
    is_text: bool = False
    picture: Picture | None = None


LABELS_FILE_HINTS = Hints(labels_only=True, needs_labels=False)


@dataclass(frozen=True)
class Request:
    """A file to read, with the reading keys of the config that hold for it.

    A file inside an archive has an `opener`, and its `path` only names it. With `most_characters`,
    only about that much of a text file is read.
    """

    path: Path
    separator: str | None = None
    decimal: str | None = None
    header: bool | None = None
    encoding: str | None = None
    sheet: str | None = None
    arrays: dict[str, str | None] | None = None
    transpose: bool | None = None
    image_size: list[int] | None = None
    colour: bool | None = None
    class_level: int | None = None
    member: str | None = None
    hints: Hints = field(default_factory=Hints)
    threads: int = 1
    opener: Callable[[], IO[bytes]] | None = None
    most_characters: int | None = None

    def open(self) -> IO[bytes]:
        """Open the file, to read its bytes."""
        return self.opener() if self.opener else self.path.open("rb")

    def for_file(self, tree: FileTree, name: str) -> "Request":
        """Return the request for one file of this folder or archive, whose files are `tree`."""
        opener = partial(tree.open, name) if tree.is_archive else None
        return replace(self, path=self.path / name, member=None, opener=opener)

    @property
    def array_names(self) -> set[str]:
        """The names that `data.arrays` gives."""
        return {name for name in (self.arrays or {}).values() if name}

    def error(self, message: str) -> KnnlabError:
        """Return an error whose message starts with the file's path."""
        return file_error(str(self.path), message)

    @contextmanager
    def needing_extra(self) -> Iterator[None]:
        """Report a library that the block cannot import as the missing extra `formats`."""
        try:
            yield
        except ImportError as error:
            raise self.error(
                f"reading it needs the package {error.name}. Install knnlab's extra for it, with "
                'pip install ".[formats]" in knnlab\'s source folder, or save the table as CSV.'
            ) from None

    @contextmanager
    def reading_as(self, kind: str) -> Iterator[None]:
        """Report a library's errors, which are of every type, as a damaged file of that kind."""
        try:
            yield
        except (KnnlabError, MemoryError, PermissionError, UnicodeError):
            raise
        except Exception as error:
            raise self.error(
                f"it is damaged, or is not {kind} ({shorten(str(error), 120)}). "
                "Save or download it again, or save it as CSV."
            ) from None
