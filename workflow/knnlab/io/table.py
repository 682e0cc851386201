"""A file's cells, before anything is decided about what they mean."""

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np

from knnlab.arrays.types import Bools, Ints, Numbers
from knnlab.errors import KnnlabError
from knnlab.io.file_tree import FileTree
from knnlab.io.spelling import normalize_name, parse_position_range
from knnlab.text.phrases import format_list, make_printable, shorten, suggest_spelling
from knnlab.text.translation import Message

DeclaredType = Literal["category", "text", "date"]
ColumnRole = Literal["label", "ignored", "identifier", "text", "bit"]

_MAX_POSITION_DIGITS = 9
_MAX_NAMES_COMPARED = 5000  # In the search for a misspelt name.


def format_stored_number(value: Any) -> str:
    """Return a stored number as a person would write it. NaN is an empty cell."""
    text = str(value)
    return "" if text == "nan" else text.removesuffix(".0")


@dataclass(frozen=True)
class Cells:
    """A column of text: its `distinct` trimmed cells, and each row's position among them."""

    distinct: list[str]
    codes: Ints

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Cells":
        """Return the column of these cells, trimmed."""
        code_of: dict[str, int] = {}
        codes = [code_of.setdefault(text.strip(), len(code_of)) for text in texts]
        return cls(list(code_of), np.array(codes, dtype=np.int32))

    @classmethod
    def from_codes(cls, texts: list[str], codes: Ints) -> "Cells":
        """Return the column with `texts[code]` in each row. They may be untrimmed, and repeat."""
        trimmed = list(map(str.strip, texts))
        if len(set(trimmed)) == len(trimmed):
            return cls(trimmed, codes)
        merged = cls.of(trimmed)
        return cls(merged.distinct, merged.codes[codes])

    @classmethod
    def concatenate(cls, pieces: list["Cells"]) -> "Cells":
        """Return the pieces one below the other. Their cells may be untrimmed."""
        offsets = np.cumsum([0, *(len(piece.distinct) for piece in pieces)], dtype=np.int32)
        codes = [piece.codes + offset for piece, offset in zip(pieces, offsets, strict=False)]
        texts = [cell for piece in pieces for cell in piece.distinct]
        return cls.from_codes(texts, np.concatenate(codes))

    def where(self, test: Callable[[str], bool]) -> Bools:
        """Return a mask (rows,) of the cells that pass the test."""
        return np.array([test(cell) for cell in self.distinct], dtype=bool)[self.codes]

    def __len__(self) -> int:
        return len(self.codes)

    def texts(self) -> list[str]:
        """Return each row's cell."""
        return [self.distinct[code] for code in self.codes.tolist()]


@dataclass(frozen=True)
class Column:
    """A column of text, or of numbers with NaN for an empty cell. Its `header` may be empty."""

    header: str
    content: Cells | Numbers
    declared: DeclaredType | None = None  # The type that the file itself gives it.
    role: ColumnRole | None = None  # Likewise.
    vector: str | None = None  # The name of the column of vectors that this is an element of.
    read_text: Callable[[], Cells] | None = None  # Reads the text behind the numbers.
    decimal: str | None = None  # The decimal mark of its text, where that is certain.
    separator: str | None = None  # What the format puts between several labels in one cell.

    is_sparse: ClassVar[bool] = False

    def named(self, header: str) -> "Column":
        """Return the column under another header."""
        return replace(self, header=header)

    @cached_property
    def verbatim_cells(self) -> Cells:
        """The cells just as the file has them, where 007 is not 7. This may read it again."""
        if self.read_text and not isinstance(self.content, Cells):
            return self.read_text()
        return self.cells

    @cached_property
    def cells(self) -> Cells:
        """The column as text, with any numbers in their shortest spelling."""
        if isinstance(self.content, Cells):
            return self.content
        values, codes = np.unique(self.content, return_inverse=True)
        return Cells([format_stored_number(value) for value in values], codes)

    @property
    def holds_days(self) -> bool:
        """Whether the column's numbers are dates, as days since 1970."""
        return self.declared == "date" and not isinstance(self.content, Cells)

    @property
    def is_blank(self) -> bool:
        """Whether all cells are empty."""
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
        """The column's dense values (rows,)."""
        entries = slice(self.matrix.indptr[self.position], self.matrix.indptr[self.position + 1])
        values = np.zeros(self.matrix.shape[0])
        values[self.matrix.indices[entries]] = self.matrix.data[entries]
        return values

    @property
    def is_blank(self) -> bool:
        """Whether all cells are empty, which zeros are not."""
        return False

    def named(self, header: str) -> Column:
        """Return the column under another header."""
        return SparseColumn(header, self.matrix, self.position)


@dataclass(frozen=True)
class Picture:
    """The shape of the image that a row's features make.

    One that `is_deep` has more than 8 bits. It may then say whether it `is_float`, and so has no
    fixed value for white. Its pixels run along the lines, or `by_columns` as in MATLAB.
    """

    height: int
    width: int
    channels: int = 1
    is_deep: bool = False
    by_columns: bool = False
    is_float: bool | None = None

    @property
    def n_values(self) -> int:
        """The number of features that make up one image."""
        return self.height * self.width * self.channels


@dataclass(frozen=True)
class Table:
    """The columns of a file or of a Python object, and what its reader noticed."""

    file: str  # What messages call it.
    columns: list[Column]
    has_header: bool
    labels: Column | None = None  # Set if they were kept apart from the other columns.
    find_line: Callable[[int], int] | None = None  # Gives the line on which a row starts.
    separator: str | None = None  # Of delimited text.
    decimal: str | None = None  # As the config gives it.
    parsed_mark: str | None = None  # The decimal mark of the text that is held as numbers.
    marks: frozenset[str] = frozenset()  # Those that the first lines show beyond doubt.
    is_matrix: bool = False  # Whether it came from an array, whose width is no accident.
    label_is_last: bool = False  # By the format's custom.
    possible_labels: list[str] | None = None  # Set if the format rules the other columns out.
    notes: list[Message] = field(default_factory=list)  # What the reader skipped or filled in.
    picture: Picture | None = None
    resizing_note: Message | None = None  # It holds for the pixels, and not for an encoder.
    image_files: FileTree | None = None  # If the rows are image files, those files in order.
    index_range: range | None = None  # Of a LIBSVM file. An index without a column is all zeros.
    n_channels: int = 0  # Set if the format holds time series, laid out as in `arrays.series`.
    has_numeric_label: bool = False  # Whether the format says that the label is a measurement.
    bit_lengths: list[int] = field(default_factory=list)  # Of the columns of bit strings.

    def __len__(self) -> int:
        return len(self.columns[0].content) if self.columns else 0

    @cached_property
    def is_sparse(self) -> bool:
        """Whether some column is sparse."""
        return any(column.is_sparse for column in self.columns)

    @cached_property
    def names(self) -> list[str]:
        """Each column's header, or for one without a header a name such as column_1."""
        return [column.header or f"column_{i}" for i, column in enumerate(self.columns, 1)]

    @cached_property
    def positions(self) -> dict[str, int]:
        """Each column's position, by its exact name."""
        self.check_names()
        return {name: position for position, name in enumerate(self.names)}

    @cached_property
    def _names_by_folded_name(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.names:
            names.setdefault(normalize_name(name), []).append(name)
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
        similar = self._names_by_folded_name.get(normalize_name(name), [])
        matches = [match for match in similar if match not in others]
        if len(matches) > 1:
            raise self.error(
                f"{shorten(name)} could be the column {shorten(matches[0])} or "
                f"{shorten(matches[1])}. Write the name in the same letter case in both places."
            )
        return self.positions[matches[0]] if matches else None

    def without_blank_columns(self) -> "Table":
        """Return the table without the columns that have neither a name nor a cell."""
        return replace(
            self,
            columns=[column for column in self.columns if column.header or not column.is_blank],
        )

    def find(self, reference: str, key: str) -> int:
        """Return the column that the config's `key` names by header, position, first or last."""
        position = self.position_of(reference)
        if position is not None:
            return position
        name = normalize_name(reference)
        count = len(self.columns)
        if name == "first":  # An index that R or pandas put in front does not count.
            has_index = self.has_header and not self.columns[0].header and count > 1
            return 1 if has_index else 0
        if name == "last":
            return count - 1
        if name.isdecimal() and len(name) <= _MAX_POSITION_DIGITS and 1 <= int(name) <= count:
            return int(name) - 1
        raise self.error(
            f"{key} names the column {shorten(reference)}, which is not there."
            f"{suggest_spelling(reference, self.names[:_MAX_NAMES_COMPARED])} Use one of "
            f"{format_list(self.names, 15)}, or a position from 1 to {count}."
        )

    def find_all(self, references: Iterable[str], key: str) -> list[int]:
        """Find each column as `find` does.

        A column of vectors stands for its elements, and a range such as 3:5 for those positions.
        """
        elements: dict[str, list[int]] = {}
        for position, column in enumerate(self.columns):
            if column.vector:
                elements.setdefault(column.vector, []).append(position)
        vectors = {normalize_name(vector): vector for vector in elements}
        positions: list[int] = []
        for name in references:
            span = parse_position_range(name)
            if span and name not in self.positions:
                positions += range(self.find(span[0], key), self.find(span[1], key) + 1)
            elif name in elements:
                positions += elements[name]
            elif normalize_name(name) in vectors and name not in self.positions:
                positions += elements[vectors[normalize_name(name)]]
            else:
                positions.append(self.find(name, key))
        return list(dict.fromkeys(positions))

    def describe_row(self, row: int) -> str:
        """Return how a message refers to a row: by its number, and its line if that differs."""
        line = self.find_line(row) if self.find_line else row + 1
        return f"row {row + 1}" if line == row + 1 else f"row {row + 1} (line {line})"

    def error(self, message: str) -> KnnlabError:
        """Return an error whose message starts with the file's name."""
        return file_error(self.file, message)

    def cell_error(self, position: int, row: int, problem: str) -> KnnlabError:
        """Return an error that locates and quotes a cell, and goes on with the `problem`."""
        cells = self.columns[position].verbatim_cells
        cell = shorten(cells.distinct[cells.codes[row]])
        return self.error(
            f"{self.describe_row(row)}, column {shorten(self.names[position])}: '{cell}' {problem}"
        )


def file_error(file: str, message: str) -> KnnlabError:
    """Return an error whose message starts with a file's name."""
    return KnnlabError(f"{make_printable(file)}: {message}")
