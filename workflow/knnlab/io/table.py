"""A file's cells, before anything is decided about what they mean."""

import unicodedata
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np

from knnlab.arrays.types import Bools, Ints, Numbers
from knnlab.errors import KnnlabError
from knnlab.text.phrases import format_list, make_printable, shorten, suggest_spelling

Declared = Literal["category", "text", "date"]
Role = Literal["label", "ignored", "identifier", "text"]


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

    @classmethod
    def coded(cls, texts: list[str], codes: Ints) -> "Cells":
        """From each row's place in `texts`, which may be untrimmed and may repeat."""
        trimmed = list(map(str.strip, texts))
        if len(set(trimmed)) == len(trimmed):
            return cls(trimmed, codes)
        merged = cls.of(trimmed)
        return cls(merged.distinct, merged.codes[codes])

    @classmethod
    def joined(cls, pieces: list["Cells"]) -> "Cells":
        """One below the other. The pieces' cells may be untrimmed."""
        starts = np.cumsum([0, *(len(piece.distinct) for piece in pieces)], dtype=np.int32)
        codes = [piece.codes + start for piece, start in zip(pieces, starts, strict=False)]
        return cls.coded([c for piece in pieces for c in piece.distinct], np.concatenate(codes))

    def where(self, test: Callable[[str], bool]) -> Bools:
        """(rows,): whether each row's cell passes the test."""
        return np.array([test(cell) for cell in self.distinct], dtype=bool)[self.codes]

    def __len__(self) -> int:
        return len(self.codes)

    def texts(self) -> list[str]:
        return [self.distinct[code] for code in self.codes.tolist()]


@dataclass(frozen=True)
class Column:
    """`content` is text, or numbers with NaN for an empty cell. `header` may be empty.

    `declared` and `role` are what the file itself says of the column. `vector` names the column
    of vectors that this is an element of. `spelling` reads the text behind the numbers.
    `decimal` is the decimal mark of its text, where that is certain.
    """

    header: str
    content: Cells | Numbers
    declared: Declared | None = None
    role: Role | None = None
    vector: str | None = None
    spelling: Callable[[], Cells] | None = None
    decimal: str | None = None

    is_sparse: ClassVar[bool] = False

    def named(self, header: str) -> "Column":
        return replace(self, header=header)

    @cached_property
    def spelt(self) -> Cells:
        """The cells just as the file has them, where 007 is not 7. This may read it again."""
        is_numeric = not isinstance(self.content, Cells)
        return self.spelling() if self.spelling and is_numeric else self.cells

    @cached_property
    def cells(self) -> Cells:
        if isinstance(self.content, Cells):
            return self.content
        values, codes = np.unique(self.content, return_inverse=True)
        return Cells([number_text(value) for value in values], codes)

    @property
    def holds_days(self) -> bool:
        """Return whether the column's numbers are dates, as days since 1970."""
        return self.declared == "date" and not isinstance(self.content, Cells)

    @property
    def is_blank(self) -> bool:
        if isinstance(self.content, Cells):
            return not any(self.content.distinct)
        return bool(np.isnan(self.content[0]) and np.isnan(self.content).all())


class SparseColumn(Column):
    """One column of a `matrix` in SciPy's CSC form. It is dense only while it is looked at."""

    is_sparse = True
    matrix: Any
    position: int

    def __init__(self, header: str, matrix: Any, position: int) -> None:
        self.__dict__.update(header=header, matrix=matrix, position=position)

    @property
    def content(self) -> Numbers:
        values, span = (
            np.zeros(self.matrix.shape[0]),
            slice(*self.matrix.indptr[self.position :][:2]),
        )
        values[self.matrix.indices[span]] = self.matrix.data[span]
        return values

    @property
    def is_blank(self) -> bool:
        return False

    def named(self, header: str) -> Column:
        return SparseColumn(header, self.matrix, self.position)


@dataclass(frozen=True)
class Picture:
    """How a row's features make a picture. One that `is_deep` has more than 8 bits.

    Its pixels run along the lines, or `by_columns` as in MATLAB.
    """

    height: int
    width: int
    channels: int = 1
    is_deep: bool = False
    by_columns: bool = False

    @property
    def n_values(self) -> int:
        """The number of features that make up one image."""
        return self.height * self.width * self.channels


@dataclass(frozen=True)
class Table:
    """`file` names it in messages, and `line_of` gives a row's line in it, where that is known.

    `labels` is set where the labels were kept apart from the other columns. `notes` say what the
    reader skipped or filled in.
    """

    file: str
    columns: list[Column]
    has_header: bool
    labels: Column | None = None
    line_of: Callable[[int], int] | None = None
    separator: str | None = None  # Of delimited text.
    decimal: str | None = None  # As the config gives it.
    parsed_mark: str | None = None  # The decimal mark of the text that is held as numbers.
    marks: frozenset[str] = frozenset()  # Those that the first lines show beyond doubt.
    is_matrix: bool = False
    label_is_last: bool = False  # By the format's custom.
    notes: list[str] = field(default_factory=list)
    picture: Picture | None = None
    index_range: range | None = None  # Of a LIBSVM file. An index without a column is all zeros.

    def __len__(self) -> int:
        return len(self.columns[0].content) if self.columns else 0

    @cached_property
    def is_sparse(self) -> bool:
        return any(column.is_sparse for column in self.columns)

    @cached_property
    def names(self) -> list[str]:
        return [column.header or f"column_{i}" for i, column in enumerate(self.columns, 1)]

    @cached_property
    def positions(self) -> dict[str, int]:
        """Return each column's position, by its exact name."""
        self.check_names()
        return {name: position for position, name in enumerate(self.names)}

    @cached_property
    def _names_by_folded_name(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.names:
            names.setdefault(fold(name), []).append(name)
        return names

    def check_names(self) -> None:
        """Refuse two columns of exactly the same name."""
        positions: dict[str, int] = {}
        for position, name in enumerate(self.names):
            first = positions.setdefault(name, position)
            if first != position:
                raise self.error(
                    f"columns {first + 1} and {position + 1} are both named {shorten(name)}. "
                    "Rename one of them."
                )

    def position_of(self, name: str, others: Container[str] = ()) -> int | None:
        """Return the position of the column of that name, or None if there is none.

        The exact name wins. Without it, letter case and stray blanks do not count, except that a
        column with exactly one of the names in `others` is not taken.
        """
        if name in self.positions:
            return self.positions[name]
        similar = self._names_by_folded_name.get(fold(name), [])
        matches = [match for match in similar if match not in others]
        if len(matches) > 1:
            raise self.error(
                f"{shorten(name)} could be the column {shorten(matches[0])} or "
                f"{shorten(matches[1])}. Write the name in the same letter case in both places."
            )
        return self.positions[matches[0]] if matches else None

    def without_blank_columns(self) -> "Table":
        """Without the columns that have neither a name nor a cell, which only space a sheet."""
        return replace(self, columns=[c for c in self.columns if c.header or not c.is_blank])

    def find(self, reference: str, key: str) -> int:
        """The column that the config names under `key`: by header, position, first or last."""
        position = self.position_of(reference)
        if position is not None:
            return position
        name = fold(reference)
        count = len(self.columns)
        if name == "first":  # An index that R or pandas put in front does not count.
            return int(self.has_header and not self.columns[0].header and count > 1)
        if name == "last":
            return count - 1
        if name.isdecimal() and len(name) < 10 and 1 <= int(name) <= count:
            return int(name) - 1
        raise self.error(
            f"{key} names the column {shorten(reference)}, which is not there."
            f"{suggest_spelling(reference, self.names[:5000])} Use one of {format_list(self.names, 15)}, "
            f"or a position from 1 to {count}."
        )

    def find_all(self, references: Iterable[str], key: str) -> list[int]:
        """Find each column as `find` does. A column of vectors stands for all its elements."""
        elements: dict[str, list[int]] = {}
        for position, column in enumerate(self.columns):
            if column.vector:
                elements.setdefault(column.vector, []).append(position)
        vectors = {fold(vector): vector for vector in elements}
        positions = []
        for name in references:
            if name in elements:
                positions += elements[name]
            elif fold(name) in vectors and name not in self.positions:
                positions += elements[vectors[fold(name)]]
            else:
                positions.append(self.find(name, key))
        return list(dict.fromkeys(positions))

    def place(self, row: int) -> str:
        line = self.line_of(row) if self.line_of else row + 1
        return f"row {row + 1}" + (f" (line {line})" if line != row + 1 else "")

    def error(self, message: str) -> KnnlabError:
        return file_error(self.file, message)

    def cell_error(self, position: int, row: int, problem: str) -> KnnlabError:
        cells = self.columns[position].spelt
        cell = shorten(cells.distinct[cells.codes[row]])
        return self.error(
            f"{self.place(row)}, column {shorten(self.names[position])}: '{cell}' {problem}"
        )


def file_error(file: str, message: str) -> KnnlabError:
    return KnnlabError(f"{make_printable(file)}: {message}")
