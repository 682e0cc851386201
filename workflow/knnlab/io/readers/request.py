"""What a reader is asked to read."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from knnlab.errors import KnnlabError
from knnlab.io.table import Picture, file_error
from knnlab.text.phrases import shorten


@dataclass(frozen=True)
class Hints:
    """What is already known, which settles a header or a matrix's orientation.

    `names` are folded column names and `values` cells that are surely data. `widths` are the
    numbers of columns that would do. `as_text` are the config's references to columns whose
    spelling matters even if they hold numbers. `marks` are the first file's decimal marks, and
    `rows` is how many labels are kept apart. Without `asks`, a doubt that is not a fault passes.
    `features`, `is_text` and `picture` describe the first file's. `has_positions` says that the
    config names a column by its position, and `archived_features` are those of a repeated run.
    """

    names: frozenset[str] = frozenset()
    values: frozenset[str] = frozenset()
    widths: frozenset[int] = frozenset()
    as_text: frozenset[str] = frozenset()
    missing: frozenset[str] = frozenset()
    marks: frozenset[str] = frozenset()
    rows: int | None = None
    asks: bool = True
    labels_only: bool = False
    needs_labels: bool = True
    features: int = 0
    is_text: bool = False
    picture: Picture | None = None
    has_positions: bool = False
    archived_features: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Request:
    """A file and the reading keys that hold for it."""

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
    hints: Hints = field(default_factory=Hints)
    threads: int = 1

    def error(self, message: str) -> KnnlabError:
        return file_error(str(self.path), message)

    @contextmanager
    def library(self, kind: str) -> Iterator[None]:
        """Format libraries raise errors of every type on a damaged file; all mean the same."""
        try:
            yield
        except (KnnlabError, MemoryError, PermissionError, UnicodeError):
            raise
        except Exception as error:
            raise self.error(
                f"it is damaged, or is not {kind} ({shorten(str(error), 120)}). "
                "Save or download it again, or save it as CSV."
            ) from None
