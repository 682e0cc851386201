"""Reading a column as numbers, whichever decimal mark it has."""

import itertools
from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knnlab.arrays.types import Bools, Numbers
from knnlab.io.spelling import MISSING, parse_number, strip_bound
from knnlab.io.table import Cells, Table

_SAMPLED_CELLS = 500  # Enough to show a column's decimal mark.
_FIRST_ROWS = 64  # A test on these usually spares the test on the whole column.
_LARGEST_FLOAT32 = 1e38


def count_mark_votes(cells: Iterable[str]) -> Counter[str]:
    """Count, for each decimal mark, the cells that hold it and are a number with it alone."""
    votes: Counter[str] = Counter()
    for cell in map(strip_bound, cells):
        for mark, other_mark in (".,", ",."):
            is_number = mark in cell and parse_number(cell, mark) is not None
            if is_number and parse_number(cell, other_mark) is None:
                votes[mark] += 1
    return votes


def count_column_votes(cells: Cells) -> Counter[str]:
    """Count the votes for each decimal mark among a column's first cells that hold one."""
    marked = (cell for cell in cells.distinct if "," in cell or "." in cell)
    return count_mark_votes(itertools.islice(marked, _SAMPLED_CELLS))


def shows_its_mark(values: Numbers) -> bool:
    """Return whether some fraction, however it was spelt, cannot be taken for grouped thousands."""
    sample = values[:_SAMPLED_CELLS]
    sizes = np.abs(sample[np.isfinite(sample)])
    is_unlike_thousands = (sizes < 1) | (sizes > 1000) | (sizes.round(3) != sizes)
    return bool(((sizes % 1 > 0) & is_unlike_thousands).any())


def downcast(values: Numbers) -> Numbers:
    """Return the values in the smallest type that loses nothing, such as uint8 for pixels."""
    # One number that float32 cannot hold settles it, and in measurements that is the first.
    first = float(values[0]) if len(values) else 0.0
    if 0 < abs(first) < _LARGEST_FLOAT32 and float(np.float32(first)) != first:
        return values
    for dtype in (np.uint8, np.int16, np.float32):
        if values.itemsize < np.dtype(dtype).itemsize or values.dtype == dtype:
            return values
        with np.errstate(invalid="ignore", over="ignore"):
            if all(
                np.array_equal(sample.astype(dtype), sample, equal_nan=dtype is np.float32)
                for sample in (values[:_FIRST_ROWS], values)
            ):
                return values.astype(dtype)
    return values


@dataclass(frozen=True)
class ParsedColumn:
    """A column's cells as numbers. Each array is (rows,)."""

    values: Numbers  # NaN where the cell is missing or is text.
    is_text: Bools  # The cells that are neither a number nor missing.
    is_bound: Bools  # The cells such as <5.5, whose value is that bound.

    @cached_property
    def n_numbers(self) -> int:
        """The number of cells that are numbers."""
        return len(self.values) - int(np.count_nonzero(np.isnan(self.values)))

    @cached_property
    def n_filled(self) -> int:
        """The number of cells that are not missing."""
        return self.n_numbers + int(np.count_nonzero(self.is_text))

    @cached_property
    def has_fractions(self) -> bool:
        """Whether some number is not whole."""
        if self.values.dtype.kind != "f":
            return False
        samples = (self.values[:_FIRST_ROWS], self.values)
        return any((np.floor(sample) < sample).any() for sample in samples)


class NumberReader:
    """Reads a table's columns as numbers.

    `missing` are the cells that mean missing, beside the usual ones. `usual_marks` are the decimal
    marks of the training file, if this is a later one. `settled_by_usual_mark` collects, by
    position, an ambiguous cell of each column that was read with its mark from training.
    """

    def __init__(self, table: Table, missing: list[str], usual_marks: Iterable[str] = ()) -> None:
        self.table = table
        self.settled_by_usual_mark: dict[int, str] = {}
        self._usual_marks = set(usual_marks)
        self._listed_missing = {text.strip().casefold() for text in missing}
        self._missing_texts = MISSING | self._listed_missing
        numbers = (parse_number(text, "," if "," in text else ".") for text in missing)
        self._missing_numbers = [number for number in numbers if number is not None]
        self._no_rows = np.zeros(len(table), dtype=bool)
        self._cache: dict[tuple[int, str | None], ParsedColumn] = {}

    def is_missing(self, cell: str, not_missing: Container[str] = ()) -> bool:
        """Return whether a cell means missing. One in `not_missing` does only if it is listed."""
        missing_texts = self._listed_missing if cell in not_missing else self._missing_texts
        if cell.casefold() in missing_texts:
            return True
        return bool(self._missing_numbers) and parse_number(cell, ".") in self._missing_numbers

    def read(self, position: int, usual_mark: str | None = None) -> ParsedColumn:
        """Parse a column. `usual_mark` is the decimal mark that it had in the training file."""
        content = self.table.columns[position].content
        is_text = self._no_rows
        is_bound = self._no_rows
        if isinstance(content, Cells):
            key = (position, usual_mark)
            if key not in self._cache:
                self._cache[key] = self._parse_distinct(position, content, usual_mark)
            distinct = self._cache[key]
            values = distinct.values[content.codes]
            is_text = distinct.is_text[content.codes]
            is_bound = distinct.is_bound[content.codes]
        else:
            values = content
        if self._missing_numbers:
            # In the column's own precision, so that -99.9 finds a float32's -99.9.
            dtype = values.dtype if values.dtype.kind == "f" else None
            with np.errstate(over="ignore"):
                missing_numbers = np.array(self._missing_numbers, dtype=dtype)
            values = np.where(np.isin(values, missing_numbers), np.nan, values)
        return ParsedColumn(values, is_text, is_bound)

    def require_numbers(self, position: int, parsed: ParsedColumn) -> Numbers:
        """Return the values of a column that must be numeric, or stop at its first text."""
        if parsed.is_text.any():
            raise self.table.cell_error(
                position,
                int(parsed.is_text.argmax()),
                "is not a number, but the column is numeric. Correct the cell, or list it under "
                "data.missing if it means that there is no value. If the numbers are codes, list "
                "the column in data.categorical.",
            )
        return downcast(parsed.values)

    def find_written_mark(self, position: int) -> str | None:
        """Return the column's decimal mark, or else the table's; None if it never was text."""
        table = self.table
        column = table.columns[position]
        content = column.content
        if column.decimal or (table.is_matrix and not isinstance(content, Cells)):
            return None
        mark = None
        if not isinstance(content, Cells):
            mark = table.parsed_mark if self.read(position).has_fractions else None
        elif any("." in cell or "," in cell for cell in content.distinct):
            mark = self._choose_mark(position, content, None)
        if mark is None and len(self._table_marks) == 1:
            (mark,) = self._table_marks
        return mark if table.separator or mark == "," else None

    def _parse_distinct(self, position: int, cells: Cells, usual_mark: str | None) -> ParsedColumn:
        """Parse each distinct cell once."""
        if "".join(cells.distinct).isdecimal() and not self._listed_missing:
            # A row counter has many distinct cells, and needs none of the care below.
            values = np.array([float(cell or "nan") for cell in cells.distinct])
            no_cells = np.zeros(len(values), dtype=bool)
            return ParsedColumn(values, no_cells, no_cells)
        mark = self._choose_mark(position, cells, usual_mark)
        pairs = [(cell, strip_bound(cell)) for cell in cells.distinct]
        numbers = [
            np.nan if cell.casefold() in self._missing_texts else parse_number(stripped, mark)
            for cell, stripped in pairs
        ]
        values = np.array(numbers, dtype=np.float64)
        is_text = np.array([number is None for number in numbers])
        is_bound = ~np.isnan(values) & [cell != stripped for cell, stripped in pairs]
        return ParsedColumn(values, is_text, is_bound)

    @cached_property
    def _table_marks(self) -> set[str]:
        """The decimal marks that some column shows beyond doubt."""
        marks = set(self.table.marks)
        for column in self.table.columns:
            if isinstance(column.content, Cells):
                marks |= {mark for mark, _ in count_column_votes(column.content).most_common(1)}
            elif self.table.parsed_mark and shows_its_mark(column.content):
                marks.add(self.table.parsed_mark)
        return marks

    def _choose_mark(self, position: int, cells: Cells, usual_mark: str | None) -> str:
        """Return the decimal mark that the config, the column's cells or the table show."""
        known_mark = self.table.columns[position].decimal or self.table.decimal
        if known_mark:
            return known_mark
        marked = [cell for cell in cells.distinct if "," in cell or "." in cell]
        votes = count_mark_votes(marked[:_SAMPLED_CELLS])
        votes = votes or count_mark_votes(marked[_SAMPLED_CELLS:])
        if votes:
            return max(".,", key=lambda mark: votes[mark])
        # For each cell, the marks with which it is a number.
        fitting = {
            cell: [mark for mark in ".," if parse_number(strip_bound(cell), mark) is not None]
            for cell in marked
        }
        ambiguous = [cell for cell, marks in fitting.items() if len(marks) == 2]
        if not ambiguous:  # There are at most grouped thousands, as in 1.234.567.
            return "," if any("," in marks for marks in fitting.values()) else "."
        for marks in fitting.values():
            if len(marks) == 1:
                return marks[0]
        return self._settle_ambiguous(position, cells, ambiguous, usual_mark)

    def _settle_ambiguous(
        self, position: int, cells: Cells, ambiguous: list[str], usual_mark: str | None
    ) -> str:
        """Return the mark of a column with only cells such as 1,234, which could have either.

        It is the `usual_mark`, unless other columns show that this file is written otherwise.
        """
        if usual_mark and self._table_marks <= self._usual_marks:
            involves_comma = usual_mark == "," or "," in ambiguous[0]
            if usual_mark not in self._table_marks and involves_comma:
                self.settled_by_usual_mark[position] = ambiguous[0]
            return usual_mark
        if len(self._table_marks) == 1:
            return next(iter(self._table_marks))
        has_only_points = not any("," in cell for cell in ambiguous)
        has_hundreds = any(len(cell) == 3 and cell.isdecimal() for cell in cells.distinct)
        may_be_thousands = self.table.separator == ";" and has_hundreds  # As in 950;1.250
        if has_only_points and not self._table_marks and not may_be_thousands:
            return "."
        raise self.table.cell_error(
            position,
            int((cells.codes == cells.distinct.index(ambiguous[0])).argmax()),
            "could be a fraction or a number in the thousands. Set data.decimal to point or comma.",
        )
