"""Whether a line of text looks like a title, a header or data."""

import itertools
import re
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from knnlab.io import spelling
from knnlab.io.readers.request import Request
from knnlab.io.table import fold
from knnlab.io.words import words as split_words

Role = Literal["title", "header", "data", "doubtful"]
MOST_ABOVE = 40  # Rows that may stand above the data.
_NO_UNIT = ("-", "--", "–", "—", "[-]", "(-)")
_STARTS_LIKE_A_NUMBER = re.compile(r"[-+<>~.]*\d")


def plain_name(cell: str) -> str:
    """A header's cell, as it may stand again where two files were joined."""
    return cell.strip().lstrip("\ufeff").strip('"').casefold()


@dataclass(frozen=True)
class Line:
    """A row that is not empty: the line on which it starts, and its trimmed cells."""

    number: int
    cells: list[str]

    @property
    def reach(self) -> int:
        """The cells up to the last filled one."""
        return next((i for i in range(len(self.cells), 0, -1) if self.cells[i - 1]), 0)

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(map(plain_name, self.cells[: self.reach]))


def _is_value(cell: str) -> bool:
    return spelling.is_number(spelling.without_bound(cell)) or spelling.is_date(cell)


class Profile:
    """What the rows of data look like, judged by the later of the first lines."""

    def __init__(self, head: list[Line], request: Request) -> None:
        self.hints = request.hints
        self.body = head[min(MOST_ABOVE, len(head) // 2) :]
        lengths = Counter(len(line.cells) for line in self.body + head[-len(self.body) - 1 :])
        self.size = lengths.most_common(1)[0][0]
        self.body = [line for line in self.body if len(line.cells) == self.size] or self.body
        self.reach = max(line.reach for line in self.body)
        # The two ends of a wide table tell enough.
        self.sampled = sorted(
            {*range(min(self.reach, 100)), *range(max(0, self.reach - 20), self.reach)}
        )
        # A line that stands a few times, as the header of joined files does, is counted once.
        samples = Counter(tuple(_cell(line, i) for i in self.sampled) for line in head)
        counted = [s for s, n in samples.items() for _ in range(1 if 5 * n <= len(head) else n)]
        self.counts = dict(zip(self.sampled, map(Counter, zip(*counted, strict=True)), strict=True))
        self.values = {
            i: [c for line in self.body if not self.is_missing(c := _cell(line, i))]
            for i in self.sampled
        }
        self.used = [i for i in self.sampled if any(_cell(line, i) for line in self.body)]
        self.numeric = {
            i for i, cells in self.values.items() if 2 * sum(map(_is_value, cells)) > len(cells)
        }

    def is_missing(self, cell: str) -> bool:
        return cell.casefold() in spelling.MISSING or cell.casefold() in self.hints.missing

    def is_sparse(self, line: Line) -> bool:
        filled = [i for i in self.used if _cell(line, i)]
        if len(self.used) <= 2:
            return len(self.used) == 2 and filled in ([], self.used[:1])
        return 2 * len(filled) <= len(self.used)

    def names(self, line: Line) -> int:
        """How many of its cells are known or usual column names."""
        cells = ((i, _cell(line, i)) for i in self.sampled)
        return sum(
            self.counts[i][cell] == 1
            and not spelling.is_number(cell)
            and cell not in self.hints.values
            and (fold(cell) in self.hints.names or fold(cell) in {"id", *spelling.LABEL_HEADERS})
            for i, cell in cells
        )

    def words(self, line: Line) -> list[str]:
        """Its text in numeric columns. A dash stands for no value, and is not a word."""
        cells = (_cell(line, i) for i in self.numeric)
        return [
            c
            for c in cells
            if any(map(str.isalnum, c)) and not self.is_missing(c) and not _is_value(c)
        ]

    def numbers(self, line: Line) -> int:
        """How many of its cells in numeric columns are values."""
        return sum(_is_value(_cell(line, i)) for i in self.numeric)

    def is_units(self, line: Line) -> bool:
        """Whether the line, which stands below a header, is a row of units or a second header."""
        if self.numbers(line):
            return False
        # Dashes alone could be a row of missing values, unless a label is due and there is none.
        dashes = [cell for cell in line.cells if cell in _NO_UNIT and not self.is_missing(cell)]
        no_text = all(cell in _NO_UNIT for _, cell in self._texts(line))
        if dashes and no_text and (self.words(line) or (self.hints.needs_labels and self.numeric)):
            return True
        return self.role(line) == "header" and len(self.words(line)) > 1 and not self.repeats(line)

    def _is_cut_short(self, line: Line) -> bool:
        """A row of data that lacks cells. It must be reported, not skipped as a title."""
        data = [
            spelling.is_number(cell) or any(counts[cell] > 1 for counts in self.counts.values())
            for cell in filter(None, line.cells[:100])
        ]
        return len(line.cells) < self.reach and bool(data) and all(data)

    def _texts(self, line: Line) -> list[tuple[int, str]]:
        return [(i, c) for i in self.used if i not in self.numeric and (c := _cell(line, i))]

    def repeats(self, line: Line) -> int:
        """How many of its cells in text columns stand in other rows too, as data does."""
        return sum(self.counts[i][c] > 1 or c in self.hints.values for i, c in self._texts(line))

    def role(self, line: Line) -> Role:
        if self._is_cut_short(line):
            return "data"
        numbers, words, repeats = self.numbers(line), self.words(line), self.repeats(line)
        if self.is_sparse(line):
            known = (numbers or repeats) and not words and len(line.cells) >= self.reach
            lone_number = numbers == sum(map(bool, line.cells)) and numbers
            return "data" if known or lone_number else "title"
        if self.names(line):
            return "header"
        is_sentence = len(self.used) <= 2 and any(len(split_words(c[:500])) > 6 for c in line.cells)
        if is_sentence and not self.words(line):
            return "data"
        if not repeats and (found := self._role_of_rising_numbers(line)):
            return found
        if not self.numeric or (self.numeric == {0} and not line.cells[0]):  # As over an index.
            return "header" if 3 * repeats < len(self._texts(line)) else "data"
        typos = all(_STARTS_LIKE_A_NUMBER.match(word) for word in words)
        if not words or (typos and (repeats or numbers > len(words))):
            return "data"
        if not numbers or (len(words) > numbers and not repeats):
            return "header"
        return "data" if repeats else "doubtful"

    def _role_of_rising_numbers(self, line: Line) -> Role | None:
        """As pandas saves an array (0, 1, 2, ...), or as years and wavelengths head columns."""
        cells = [cell for cell in line.cells if cell]
        if self.hints.names and all(fold(cell) in self.hints.names for cell in cells):
            return "header"
        numbered = {
            i: value
            for i in self.sampled
            if (value := spelling.number(_cell(line, i), ".")) is not None
        }
        values = list(numbered.values())
        if len(values) < 2 or any(a >= b for a, b in itertools.pairwise(values)):
            return None
        below = {
            i: [v for cell in self.values[i] if (v := either_mark(cell)) is not None]
            for i in numbered
        }
        has_name = len(values) < sum(bool(_cell(line, i)) for i in self.sampled)
        first = [cell for cell in cells if spelling.is_number(cell)][:100]
        if first == [str(i) for i in range(len(first))]:
            fractions = any(value % 1 for column in below.values() for value in column)
            text_below = not self.numeric.issuperset(numbered)
            sure = len(values) >= 5 or (len(values) + has_name >= 3 and (fractions or text_below))
            return "header" if sure else None
        outside = [not min(v) <= numbered[i] <= max(v) for i, v in below.items() if v]
        steps = {round(b - a, 6) for a, b in itertools.pairwise(values[:100])}
        if not has_name or len(self.body) < 5 or 2 * sum(outside) <= len(outside):
            return None
        if len(values) >= 3 and len(steps) == 1:
            return "header"
        # A name where the other rows have a few classes, and numbers unlike any below them.
        over_classes = any(
            2 * len(set(self.values[i])) <= len(self.body) for i, _ in self._texts(line)
        )
        return "doubtful" if over_classes and all(outside) and not self.words(line) else None


def either_mark(cell: str) -> float | None:
    value = spelling.number(cell, ".")
    return spelling.number(cell, ",") if value is None else value


def _cell(line: Line, position: int) -> str:
    return line.cells[position] if position < len(line.cells) else ""
