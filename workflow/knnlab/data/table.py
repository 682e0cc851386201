"""A file's cells, before anything is decided about what they mean."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from knnlab.errors import KnnlabError
from knnlab.knn.types import Ints, Numbers
from knnlab.text import listing, printable, shorten, suggestion

Declared = Literal["category", "text", "date"]


def fold(name: str) -> str:
    """A column's name without its letter case and stray blanks."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def number_text(value: Any) -> str:
    """A stored number as a person would write it; NaN is an empty cell."""
    text = str(value)
    return "" if text == "nan" else text.removesuffix(".0")


@dataclass(frozen=True)
class Cells:
    """A column of text: its distinct trimmed cells, and for each row which one it holds."""

    distinct: list[str]
    codes: Ints

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Cells":
        seen: dict[str, int] = {}
        codes = [seen.setdefault(text.strip(), len(seen)) for text in texts]
        return cls(list(seen), np.array(codes, dtype=np.int32))

    def __len__(self) -> int:
        return len(self.codes)

    def texts(self) -> list[str]:
        return [self.distinct[code] for code in self.codes.tolist()]


@dataclass(frozen=True)
class Column:
    """`content` is text, or numbers with NaN for an empty cell. `header` may be empty."""

    header: str
    content: Cells | Numbers
    declared: Declared | None = None

    @cached_property
    def cells(self) -> Cells:
        if isinstance(self.content, Cells):
            return self.content
        values, codes = np.unique(self.content, return_inverse=True)
        return Cells([number_text(value) for value in values], codes)

    @property
    def is_blank(self) -> bool:
        if isinstance(self.content, Cells):
            return not any(self.content.distinct)
        return bool(np.isnan(self.content[0]) and np.isnan(self.content).all())


@dataclass(frozen=True)
class Table:
    """`file` names it in messages, and `lines` gives each row's line in it, where that is known.

    `labels` is set where the labels were kept apart from the other columns.
    """

    file: str
    columns: list[Column]
    has_header: bool
    labels: Column | None = None
    lines: Ints | None = None
    separator: str | None = None  # Of delimited text.
    decimal: str | None = None  # As the config gives it.
    is_matrix: bool = False

    def __len__(self) -> int:
        return len(self.columns[0].content) if self.columns else 0

    @cached_property
    def names(self) -> list[str]:
        return [column.header or f"column_{i}" for i, column in enumerate(self.columns, 1)]

    @cached_property
    def positions(self) -> dict[str, int]:
        """Each column's position, by its folded name."""
        positions: dict[str, int] = {}
        for position, name in enumerate(self.names):
            if (first := positions.setdefault(fold(name), position)) != position:
                raise self.error(
                    f"columns {first + 1} and {position + 1} are both named {shorten(name)} "
                    "(letter case does not count). Rename one of them."
                )
        return positions

    def without_blank_columns(self) -> "Table":
        """Without the columns that have neither a name nor a cell, which only space a sheet."""
        return replace(self, columns=[c for c in self.columns if c.header or not c.is_blank])

    def find(self, reference: str, key: str) -> int:
        """The column that the config names under `key`: by header, position, first or last."""
        name, count = fold(reference), len(self.columns)
        if name in self.positions:
            return self.positions[name]
        if name == "first":  # An index that R or pandas put in front does not count.
            return int(self.has_header and not self.columns[0].header and count > 1)
        if name == "last":
            return count - 1
        if name.isdecimal() and len(name) < 10 and 1 <= int(name) <= count:
            return int(name) - 1
        raise self.error(
            f"{key} names the column {shorten(reference)}, which is not there."
            f"{suggestion(reference, self.names[:5000])} Use one of {listing(self.names, 15)}, "
            f"or a position from 1 to {count}."
        )

    def place(self, row: int) -> str:
        line = row + 1 if self.lines is None else self.lines[row]
        return f"row {row + 1}" + (f" (line {line})" if line != row + 1 else "")

    def error(self, message: str) -> KnnlabError:
        return file_error(self.file, message)

    def cell_error(self, position: int, row: int, problem: str) -> KnnlabError:
        cells = self.columns[position].cells
        cell = shorten(cells.distinct[cells.codes[row]])
        return self.error(
            f"{self.place(row)}, column {shorten(self.names[position])}: '{cell}' {problem}"
        )


def file_error(file: str, message: str) -> KnnlabError:
    return KnnlabError(f"{printable(file)}: {message}")
