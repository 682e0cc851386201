"""ParsedColumn a column as numbers."""

import itertools
from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knnlab.arrays.types import Bools, Numbers
from knnlab.io import spelling
from knnlab.io.table import Cells, Table


def mark_votes(cells: Iterable[str]) -> Counter[str]:
    """For each decimal mark, how many cells hold it and are a number with it alone."""
    votes: Counter[str] = Counter()
    for cell in map(spelling.without_bound, cells):
        for mark, other in (".,", ",."):
            if mark in cell and spelling.number(cell, mark) is not None:
                votes[mark] += spelling.number(cell, other) is None
    return +votes


def column_votes(cells: Cells) -> Counter[str]:
    """The `mark_votes` of a column's first cells that hold a mark."""
    marked = (cell for cell in cells.distinct if "," in cell or "." in cell)
    return mark_votes(itertools.islice(marked, 500))


def shows_its_mark(values: Numbers) -> bool:
    """Whether some fraction, however it was spelt, could not be taken for grouped thousands."""
    some = np.abs(values[:500][np.isfinite(values[:500])])
    return bool(((some % 1 > 0) & ((some < 1) | (some > 1000) | (some.round(3) != some))).any())


def compact(values: Numbers) -> Numbers:
    """In the smallest type that loses nothing; pixels take an eighth of the space."""
    # One number that float32 cannot hold settles it, and in measurements that is the first.
    first = float(values[0]) if len(values) else 0.0
    if 0 < abs(first) < 1e38 and float(np.float32(first)) != first:
        return values
    for dtype in (np.uint8, np.int16, np.float32):
        if values.itemsize < np.dtype(dtype).itemsize or values.dtype == dtype:
            return values
        with np.errstate(invalid="ignore", over="ignore"):
            if all(
                np.array_equal(some.astype(dtype), some, equal_nan=dtype is np.float32)
                for some in (values[:64], values)
            ):
                return values.astype(dtype)
    return values


@dataclass(frozen=True)
class ParsedColumn:
    """`values` has NaN for the missing cells, and for the `odd` ones, which are not numbers.

    `bounds` are the cells such as <5.5, whose value is that bound.
    """

    values: Numbers
    odd: Bools
    bounds: Bools

    @cached_property
    def numbers(self) -> int:
        return len(self.values) - int(np.count_nonzero(np.isnan(self.values)))

    @cached_property
    def has_fractions(self) -> bool:
        parts = (self.values[:64], self.values) if self.values.dtype.kind == "f" else ()
        return any((np.floor(some) < some).any() for some in parts)

    @cached_property
    def filled(self) -> int:
        return self.numbers + int(np.count_nonzero(self.odd))


class NumberReader:
    """Reads a table's columns, given the cell values that mean missing besides the usual ones.

    `usual_marks` are the decimal marks of an earlier file.
    """

    def __init__(self, table: Table, missing: list[str], usual_marks: Iterable[str] = ()) -> None:
        self.table, self._usual_marks = table, set(usual_marks)
        self._listed = {text.strip().casefold() for text in missing}
        self._texts = spelling.MISSING | self._listed
        values = (spelling.number(text, "," if "," in text else ".") for text in missing)
        self._values = [value for value in values if value is not None]
        self.settled_by_usual_mark: dict[int, str] = {}  # A doubtful cell, by its column.
        self._none = np.zeros(len(table), dtype=bool)
        self._parsed: dict[tuple[int, str | None], ParsedColumn] = {}

    def is_missing(self, cell: str, names: Container[str] = ()) -> bool:
        """`names` are cells that are values, although they look missing."""
        if cell.casefold() in (self._listed if cell in names else self._texts):
            return True
        return bool(self._values) and spelling.number(cell, ".") in self._values

    def _parse(self, position: int, cells: Cells, usual_mark: str | None) -> ParsedColumn:
        """Of the distinct cells."""
        none = np.zeros(len(cells.distinct), dtype=bool)
        if "".join(cells.distinct).isdecimal() and not self._listed:  # Many, in a row counter.
            return ParsedColumn(
                np.array([float(cell or "nan") for cell in cells.distinct]), none, none
            )
        mark = self._mark(position, cells, usual_mark)
        bare = list(map(spelling.without_bound, cells.distinct))
        found = [
            np.nan if cell.casefold() in self._texts else spelling.number(own, mark)
            for cell, own in zip(cells.distinct, bare, strict=True)
        ]
        values, odd = np.array(found, dtype=np.float64), np.array([v is None for v in found])
        cut = [own != cell for cell, own in zip(cells.distinct, bare, strict=True)]
        return ParsedColumn(values, odd, ~np.isnan(values) & cut)

    def read(self, position: int, usual_mark: str | None = None) -> ParsedColumn:
        """`usual_mark` is the decimal mark that the column had in an earlier file."""
        content = self.table.columns[position].content
        if isinstance(content, Cells):
            if (each := self._parsed.get((position, usual_mark))) is None:
                each = self._parsed[position, usual_mark] = self._parse(
                    position, content, usual_mark
                )
            values, odd, bounds = (a[content.codes] for a in (each.values, each.odd, each.bounds))
        else:
            values, odd, bounds = content, self._none, self._none
        if self._values:
            # In the column's own precision, so that -99.9 finds a float32's -99.9.
            with np.errstate(over="ignore"):
                codes = np.array(
                    self._values, dtype=values.dtype if values.dtype.kind == "f" else None
                )
            values = np.where(np.isin(values, codes), np.nan, values)
        return ParsedColumn(values, odd, bounds)

    def checked(self, position: int, reading: ParsedColumn) -> Numbers:
        """The values of a column that must be numeric."""
        if reading.odd.any():
            raise self.table.cell_error(
                position,
                int(reading.odd.argmax()),
                "is not a number, but the column is numeric. Correct the cell, or list it under "
                "data.missing if it means that there is no value. If the numbers are codes, list "
                "the column in data.categorical.",
            )
        return compact(reading.values)

    def written_mark(self, position: int) -> str | None:
        """The column's decimal mark, or that of the table. None for numbers that were no text."""
        table, content = self.table, self.table.columns[position].content
        mark = None
        if table.is_matrix and not isinstance(content, Cells):
            return None
        if table.columns[position].decimal:
            return None
        if not isinstance(content, Cells):
            mark = table.parsed_mark if self.read(position).has_fractions else None
        elif any("." in cell or "," in cell for cell in content.distinct):
            mark = self._mark(position, content, None)
        if mark is None and len(self._table_marks) == 1:
            (mark,) = self._table_marks
        return mark if table.separator or mark == "," else None

    @cached_property
    def _table_marks(self) -> set[str]:
        marks = set(self.table.marks)
        for column in self.table.columns:
            if isinstance(column.content, Cells):
                marks |= {mark for mark, _ in column_votes(column.content).most_common(1)}
            elif self.table.parsed_mark and shows_its_mark(column.content):
                marks.add(self.table.parsed_mark)
        return marks

    def _mark(self, position: int, cells: Cells, usual: str | None) -> str:
        """The column's decimal mark. 1,234 alone could be either.

        Then it is the `usual` one, unless the table's other columns show that this file is
        written otherwise than the earlier one.
        """
        table = self.table
        known_mark = table.columns[position].decimal or table.decimal
        if known_mark:
            return known_mark
        marked = [cell for cell in cells.distinct if "," in cell or "." in cell]
        if votes := mark_votes(marked[:500]) or mark_votes(marked[500:]):
            return max(".,", key=lambda mark: votes[mark])
        readings = {
            c: [spelling.number(spelling.without_bound(c), m) for m in ".,"] for c in marked
        }
        doubtful = [cell for cell, both in readings.items() if None not in both]
        if not doubtful:  # At most grouped thousands, as in 1.234.567.
            return "," if any(both[1] is not None for both in readings.values()) else "."
        if settled := [both for both in readings.values() if both.count(None) == 1]:
            return "," if settled[0][0] is None else "."
        if usual and self._table_marks <= self._usual_marks:
            if usual not in self._table_marks and (usual == "," or "," in doubtful[0]):
                self.settled_by_usual_mark[position] = doubtful[0]
            return usual
        only_points = not any("," in cell for cell in doubtful)
        if len(self._table_marks) == 1:
            return next(iter(self._table_marks))
        hundreds = any(len(cell) == 3 and cell.isdecimal() for cell in cells.distinct)
        if only_points and not self._table_marks and not (table.separator == ";" and hundreds):
            return "."
        raise table.cell_error(
            position,
            int((cells.codes == cells.distinct.index(doubtful[0])).argmax()),
            "could be a fraction or a number in the thousands. Set data.decimal to point or comma.",
        )
