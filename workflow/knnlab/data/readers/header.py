"""Where the data starts in rows of text: past any title, header and row of units."""

import itertools
import re
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from knnlab.data import spelling
from knnlab.data.readers.request import Request
from knnlab.data.table import fold
from knnlab.text import count, shorten

Role = Literal["title", "header", "data", "doubtful"]
_MOST_ABOVE = 40  # Rows that may stand above the data.
_STARTS_LIKE_A_NUMBER = re.compile(r"[-+<>~.]*\d")


@dataclass(frozen=True)
class Line:
    """A row that is not empty: the line on which it starts, and its trimmed cells."""

    number: int
    cells: list[str]

    @property
    def reach(self) -> int:
        """The cells up to the last filled one."""
        return next((i for i in range(len(self.cells), 0, -1) if self.cells[i - 1]), 0)


@dataclass(frozen=True)
class Layout:
    """Data starts at the line with index `start`. A row must have `least` to `width` cells."""

    start: int
    header: list[str] | None
    least: int
    width: int


def _is_value(cell: str) -> bool:
    return spelling.is_number(cell) or spelling.is_date(cell)


class _Profile:
    """What the rows of data look like, judged by the later of the first lines."""

    def __init__(self, head: list[Line], request: Request) -> None:
        self.hints = request.hints
        self.body = head[min(_MOST_ABOVE, len(head) // 2) :]
        lengths = Counter(len(line.cells) for line in self.body + head[-len(self.body) - 1 :])
        self.size = lengths.most_common(1)[0][0]
        self.body = [line for line in self.body if len(line.cells) == self.size] or self.body
        self.reach = max(line.reach for line in self.body)
        # The two ends of a wide table tell enough.
        self.sampled = sorted(
            {*range(min(self.reach, 100)), *range(max(0, self.reach - 20), self.reach)}
        )
        self.counts = {i: Counter(_cell(line, i) for line in head) for i in self.sampled}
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

    def _is_cut_short(self, line: Line) -> bool:
        """A row of data that lacks cells. It must be reported, not skipped as a title."""
        data = [
            spelling.is_number(cell) or any(counts[cell] > 1 for counts in self.counts.values())
            for cell in filter(None, line.cells[:100])
        ]
        return len(line.cells) < self.reach and bool(data) and all(data)

    def role(self, line: Line) -> Role:
        if self._is_cut_short(line):
            return "data"
        numbers = sum(_is_value(_cell(line, i)) for i in self.numeric)
        words = self.words(line)
        texts = [(i, c) for i in self.used if i not in self.numeric and (c := _cell(line, i))]
        repeats = sum(self.counts[i][c] > 1 or c in self.hints.values for i, c in texts)
        if self.is_sparse(line):
            known = (numbers or repeats) and not words and len(line.cells) >= self.reach
            lone_number = numbers == sum(map(bool, line.cells)) and numbers
            return "data" if known or lone_number else "title"
        if self.names(line) or self._has_numbers_for_names(line, repeats):
            return "header"
        if not self.numeric:
            return "header" if 3 * repeats < len(texts) else "data"
        typos = all(_STARTS_LIKE_A_NUMBER.match(word) for word in words)
        if not words or (typos and (repeats or numbers > len(words))):
            return "data"
        if not numbers or (len(words) > numbers and not repeats):
            return "header"
        return "data" if repeats else "doubtful"

    def _has_numbers_for_names(self, line: Line, repeats: int) -> bool:
        """As pandas saves an array (0, 1, 2, ...), or as years and wavelengths head columns."""
        cells = [cell for cell in line.cells if cell]
        if self.hints.names and all(fold(cell) in self.hints.names for cell in cells):
            return True
        numbered = {
            i: value
            for i in self.sampled
            if (value := spelling.number(_cell(line, i), ".")) is not None
        }
        values = list(numbered.values())
        if repeats or len(values) < 2 or any(a >= b for a, b in itertools.pairwise(values)):
            return False
        below = {
            i: [v for cell in self.values[i] if (v := _either_mark(cell)) is not None]
            for i in numbered
        }
        has_name = len(values) < sum(bool(_cell(line, i)) for i in self.sampled)
        first = [cell for cell in cells if spelling.is_number(cell)][:100]
        if first == [str(i) for i in range(len(first))]:
            fractions = any(value % 1 for column in below.values() for value in column)
            text_below = not self.numeric.issuperset(numbered)
            return len(values) >= 5 or (len(values) + has_name >= 3 and (fractions or text_below))
        outside = [not min(v) <= numbered[i] <= max(v) for i, v in below.items() if v]
        steps = {round(b - a, 6) for a, b in itertools.pairwise(values[:100])}
        regular = len(values) >= 3 and len(steps) == 1
        return has_name and regular and len(self.body) >= 5 and 2 * sum(outside) > len(outside)


def _either_mark(cell: str) -> float | None:
    value = spelling.number(cell, ".")
    return spelling.number(cell, ",") if value is None else value


def _cell(line: Line, position: int) -> str:
    return line.cells[position] if position < len(line.cells) else ""


def _header_line(
    head: list[Line], profile: _Profile, request: Request, blanks: bool
) -> tuple[int | None, int]:
    """The indices of the header, if there is one, and of the first line of data."""

    def role(line: Line) -> Role:
        # With blanks for separators a title has several cells, but seldom the right number.
        misfit = blanks and line.reach not in (profile.reach - 1, profile.reach)
        found = profile.role(line)
        too_short = line.reach < profile.reach - 1 and not profile.names(line)
        return "title" if found in ("header", "doubtful") and (misfit or too_short) else found

    roles = [role(line) for line in head[:_MOST_ABOVE]]
    start = next((i for i, found in enumerate(roles) if found != "title"), 0)
    if request.header is False:
        return None, start
    # Export details such as "Rows, 150" look like sparse data, until a header follows them.
    first = next(
        (
            i
            for i, found in enumerate(roles)
            if found != "title" and not (found == "data" and profile.is_sparse(head[i]))
        ),
        start,
    )
    if roles[first] != "header":
        first = start
    if roles[first] == "doubtful" and request.header is None:
        raise request.error(
            f"line {head[first].number} has both numbers and text "
            f"('{shorten(profile.words(head[first])[0])}') in numeric columns, so it could be a "
            "header or a row with a typo. Correct it, or set data.header to true or false."
        )
    if roles[first] != "header" and request.header is None:
        return None, start
    if roles[first + 1 : first + 2] != ["header"] or len(profile.words(head[first + 1])) < 2:
        return first, first + 1

    def merit(index: int) -> tuple[int, int, int]:
        line = head[index]
        return profile.names(line), len(set(filter(None, line.cells))), index if blanks else -index

    return max(first, first + 1, key=merit), first + 2  # The other holds group names or units.


def find_layout(head: list[Line], request: Request, blanks: bool = False) -> Layout:
    """`head` is the first lines, and `blanks` whether runs of blanks separate the cells."""
    profile = _Profile(head, request)
    if request.hints.labels_only:  # Whether a first label is a heading shows in their number.
        return Layout(0, None, profile.reach, profile.size)
    at, start = _header_line(head, profile, request, blanks)
    if at is None:
        return Layout(start, None, profile.reach, profile.size)
    header = head[at].cells
    if len(header) < profile.reach and start < len(head):
        firsts = [line.cells[0] for line in head[start:]]
        row_names = len(set(firsts)) == len(firsts) and not any(
            (_either_mark(c) or 0) % 1 for c in firsts
        )
        if len(header) == profile.reach - 1 and row_names:
            header = ["", *header]  # R's write.table leaves out the name of the row names.
        elif blanks and request.header is None and not profile.names(head[at]):
            return Layout(start, None, profile.reach, profile.size)
        else:
            raise request.error(
                f"the header (line {head[at].number}) has {count(len(header), 'name')}, but line "
                f"{profile.body[0].number} has {count(profile.reach, 'cell')}. Name every column, "
                "or set data.separator."
            )
    least = Line(0, header).reach
    return Layout(start, header, least, max(least, min(len(header), profile.size)))
