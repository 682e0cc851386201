"""Reading a column as numbers."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knnlab.data import spelling
from knnlab.data.table import Cells, Table
from knnlab.knn.types import Bools, Numbers


def mark_votes(cells: Iterable[str]) -> Counter[str]:
    """For each decimal mark, how many cells hold it and are a number with it alone."""
    votes: Counter[str] = Counter()
    for cell in cells:
        for mark, other in (".,", ",."):
            if mark in cell and spelling.number(cell, mark) is not None:
                votes[mark] += spelling.number(cell, other) is None
    return +votes


def compact(values: Numbers) -> Numbers:
    """In the smallest type that loses nothing; pixels take an eighth of the space."""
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
class Reading:
    """`values` has NaN for the missing cells, and for the `odd` ones, which are not numbers."""

    values: Numbers
    odd: Bools

    @cached_property
    def numbers(self) -> int:
        return len(self.values) - int(np.isnan(self.values).sum())

    @property
    def has_fractions(self) -> bool:
        return bool((self.values[np.isfinite(self.values)] % 1).any())

    @property
    def filled(self) -> int:
        return self.numbers + int(self.odd.sum())


class NumberReader:
    """Reads a table's columns, given the cell values that mean missing besides the usual ones."""

    def __init__(self, table: Table, missing: list[str]) -> None:
        self.table = table
        self._texts = spelling.MISSING | {text.strip().casefold() for text in missing}
        values = (spelling.number(text, "," if "," in text else ".") for text in missing)
        self._values = [value for value in values if value is not None]

    def is_missing(self, cell: str) -> bool:
        if cell.casefold() in self._texts:
            return True
        return bool(self._values) and spelling.number(cell, ".") in self._values

    def read(self, position: int) -> Reading:
        content = self.table.columns[position].content
        if isinstance(content, Cells):
            mark = self._mark(position, content)
            found = [
                np.nan if cell.casefold() in self._texts else spelling.number(cell, mark)
                for cell in content.distinct
            ]
            odd = np.array([value is None for value in found])[content.codes]
            values = np.array(found, dtype=np.float64)[content.codes]
        else:
            values, odd = content, np.zeros(len(content), dtype=bool)
        if self._values:
            # In the column's own precision, so that -99.9 finds a float32's -99.9.
            with np.errstate(over="ignore"):
                codes = np.array(
                    self._values, dtype=values.dtype if values.dtype.kind == "f" else None
                )
            values = np.where(np.isin(values, codes), np.nan, values)
        return Reading(values, odd)

    def checked(self, position: int, reading: Reading) -> Numbers:
        """The values of a column that must be numeric."""
        if reading.odd.any():
            raise self.table.cell_error(
                position,
                int(reading.odd.argmax()),
                "is not a number, but the column is numeric. Correct the cell, or list it under "
                "data.missing if it means that there is no value.",
            )
        if reading.values.dtype.kind == "f" and (infinite := np.isinf(reading.values)).any():
            raise self.table.cell_error(
                position,
                int(infinite.argmax()),
                "is infinite, so no distance can be measured. Correct the cell, or list it under "
                "data.missing.",
            )
        return compact(reading.values)

    @cached_property
    def _table_marks(self) -> set[str]:
        marks: set[str] = set()
        for column in self.table.columns:
            if isinstance(column.content, Cells):
                marks |= {
                    mark for mark, _ in mark_votes(column.content.distinct[:500]).most_common(1)
                }
            elif (np.nan_to_num(column.content[:500], posinf=0, neginf=0) % 1).any():
                marks.add(".")
        return marks

    def _mark(self, position: int, cells: Cells) -> str:
        """The column's decimal mark. 1,234 alone could be either, so then the table decides."""
        table = self.table
        if table.decimal:
            return table.decimal
        marked = [cell for cell in cells.distinct if "," in cell or "." in cell]
        if votes := mark_votes(marked[:500]) or mark_votes(marked[500:]):
            return max(".,", key=lambda mark: votes[mark])
        readings = {cell: [spelling.number(cell, mark) for mark in ".,"] for cell in marked}
        doubtful = [cell for cell, both in readings.items() if None not in both]
        if not doubtful:  # At most grouped thousands, as in 1.234.567.
            return "," if any(both[1] is not None for both in readings.values()) else "."
        if settled := [both for both in readings.values() if both.count(None) == 1]:
            return "," if settled[0][0] is None else "."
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
