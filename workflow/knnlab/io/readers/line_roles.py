"""Judging whether a line looks like a title, a header, a row of units or data."""

import itertools
import re
from collections import Counter
from typing import Literal

from knnlab.io import spelling
from knnlab.io.prose import FirstLine, is_prose, judge_first_line
from knnlab.io.readers.lines import Line
from knnlab.io.readers.request import Hints
from knnlab.io.spelling import normalize_name
from knnlab.io.words import split_words

LineRole = Literal["title", "header", "data", "doubtful"]
MAX_LINES_ABOVE_DATA = 40

# The two ends of a wide table tell enough.
_FIRST_COLUMNS = 100
_LAST_COLUMNS = 20
_MAX_HEADER_SHARE = 0.2  # A line that makes up more of the first lines is no repeated header.
_MAX_WORDS_IN_HEADER = 6
_SAMPLED_CHARACTERS = 500
_MIN_ROWS_FOR_RANGE = 5  # To say that a number lies outside its column's range.
_NO_UNIT = ("-", "--", "–", "—", "[-]", "(-)")
_USUAL_NAMES = {"id", *spelling.LABEL_HEADERS}
_STARTS_LIKE_A_NUMBER = re.compile(r"[-+<>~.]*\d")


def _is_value(cell: str) -> bool:
    """Return whether a cell is a number, a bound or a date."""
    return spelling.is_number(spelling.strip_bound(cell)) or spelling.is_date(cell)


class DataProfile:
    """What the rows of data look like, judged by the later of a file's first lines, its `head`.

    `body` are those later lines. They have `n_cells` cells, filled up to `filled_width`.
    """

    def __init__(self, head: list[Line], hints: Hints) -> None:
        self._hints = hints
        body = head[min(MAX_LINES_ABOVE_DATA, len(head) // 2) :]
        lengths = Counter(len(line.cells) for line in body + head[-len(body) - 1 :])
        self.n_cells = lengths.most_common(1)[0][0]
        self.body = [line for line in body if len(line.cells) == self.n_cells] or body
        self.filled_width = max(line.filled_width for line in self.body)

        positions = range(self.filled_width)
        self._sampled = sorted({*positions[:_FIRST_COLUMNS], *positions[-_LAST_COLUMNS:]})
        self._cell_counts = self._count_cells(head)
        columns = {i: [line.get_cell(i) for line in self.body] for i in self._sampled}
        self._used = [i for i, cells in columns.items() if any(cells)]
        self._present_cells = {
            i: [cell for cell in cells if not self._is_missing(cell)]
            for i, cells in columns.items()
        }
        self._numeric = {
            i
            for i, cells in self._present_cells.items()
            if 2 * sum(map(_is_value, cells)) > len(cells)
        }

    def judge_role(self, line: Line) -> LineRole:
        """Return what a line is likely to be."""
        if self._is_cut_short(line):
            return "data"
        n_values = self._count_values(line)
        stray_words = self._list_words_among_values(line)
        n_repeats = self._count_repeats(line)
        if self.is_mostly_empty(line):
            is_full_width = len(line.cells) >= self.filled_width
            is_like_data = (n_values or n_repeats) and not stray_words and is_full_width
            has_only_values = 0 < n_values == sum(map(bool, line.cells))
            return "data" if is_like_data or has_only_values else "title"
        if self.count_names(line):
            return "header"
        first_line = self.judge_above_messages(line)
        if first_line:
            return "header" if first_line.is_header else "data"
        if self._is_long_message(line) and not stray_words:
            return "data"
        role = None if n_repeats else self._judge_rising_numbers(line)
        if role:
            return role
        is_over_index = self._numeric == {0} and not line.cells[0]
        if not self._numeric or is_over_index:
            return "header" if 3 * n_repeats < len(self._get_text_cells(line)) else "data"
        are_typos = all(_STARTS_LIKE_A_NUMBER.match(word) for word in stray_words)
        if not stray_words or (are_typos and (n_repeats or n_values > len(stray_words))):
            return "data"
        if not n_values or (len(stray_words) > n_values and not n_repeats):
            return "header"
        return "data" if n_repeats else "doubtful"

    def judge_above_messages(self, line: Line) -> FirstLine | None:
        """Return whether a line is a header, or None unless the table is labels and messages."""
        if len(self._used) != 2 or self._hints.uses_old_rules:
            return None
        for label, text in itertools.permutations(self._used):
            labels = self._present_cells[label]
            has_classes = 0 < 2 * len(set(labels)) <= len(labels)
            if has_classes and is_prose(self._present_cells[text]):
                counts = self._cell_counts[label] - Counter([line.get_cell(label)])
                classes = {*counts, *self._hints.values}
                return judge_first_line(line.get_cell(label), line.get_cell(text), classes)
        return None

    def is_mostly_empty(self, line: Line) -> bool:
        """Return whether a line fills at most half of the columns that the data uses."""
        filled = [i for i in self._used if line.get_cell(i)]
        if len(self._used) <= 2:
            return len(self._used) == 2 and filled in ([], self._used[:1])
        return 2 * len(filled) <= len(self._used)

    def count_names(self, line: Line) -> int:
        """Count the line's cells that are known or usual column names."""
        cells = ((i, line.get_cell(i)) for i in self._sampled)
        return sum(
            self._cell_counts[i][cell] == 1
            and not spelling.is_number(cell)
            and cell not in self._hints.values
            and (normalize_name(cell) in self._hints.names or normalize_name(cell) in _USUAL_NAMES)
            for i, cell in cells
        )

    def is_units(self, line: Line) -> bool:
        """Return whether a line below a header is a row of units or a second header."""
        if self._count_values(line) and not self._hints.uses_old_rules:
            return False
        stray_words = self._list_words_among_values(line)
        has_dashes = any(cell in _NO_UNIT and not self._is_missing(cell) for cell in line.cells)
        has_no_text = all(cell in _NO_UNIT for cell in self._get_text_cells(line).values())
        # Dashes alone could be a row of missing values, unless a label is due and there is none.
        lacks_label = self._hints.needs_labels and bool(self._numeric)
        if has_dashes and has_no_text and (stray_words or lacks_label):
            return True
        is_header = self.judge_role(line) == "header"
        return is_header and len(stray_words) > 1 and not self._count_repeats(line)

    def _count_cells(self, head: list[Line]) -> dict[int, Counter[str]]:
        """Count each sampled column's cells. A line that may be a repeated header counts once."""
        line_counts = Counter(tuple(map(line.get_cell, self._sampled)) for line in head)
        rows = []
        for row, count in line_counts.items():
            rows += [row] if count / len(head) <= _MAX_HEADER_SHARE else [row] * count
        return dict(zip(self._sampled, map(Counter, zip(*rows, strict=True)), strict=True))

    def _is_missing(self, cell: str) -> bool:
        return cell.casefold() in spelling.MISSING or cell.casefold() in self._hints.missing

    def _list_words_among_values(self, line: Line) -> list[str]:
        """Return the line's text in numeric columns. A dash stands for no value, and is no word."""
        return [
            cell
            for cell in map(line.get_cell, self._numeric)
            if any(map(str.isalnum, cell)) and not self._is_missing(cell) and not _is_value(cell)
        ]

    def _count_values(self, line: Line) -> int:
        return sum(_is_value(line.get_cell(i)) for i in self._numeric)

    def _get_text_cells(self, line: Line) -> dict[int, str]:
        """Return the line's filled cells in columns of text, by position."""
        cells = {i: line.get_cell(i) for i in self._used if i not in self._numeric}
        return {i: cell for i, cell in cells.items() if cell}

    def _count_repeats(self, line: Line) -> int:
        """Count the line's cells in text columns that stand in other rows too, as data does."""
        return sum(
            self._cell_counts[i][cell] > 1 or cell in self._hints.values
            for i, cell in self._get_text_cells(line).items()
        )

    def _is_cut_short(self, line: Line) -> bool:
        """Return whether it is a row of data that lacks cells, which must not pass for a title."""
        cells = list(filter(None, line.cells[:_FIRST_COLUMNS]))
        if len(line.cells) >= self.filled_width or not cells:
            return False
        return all(
            spelling.is_number(cell)
            or any(counts[cell] > 1 for counts in self._cell_counts.values())
            for cell in cells
        )

    def _is_long_message(self, line: Line) -> bool:
        """Return whether a table of one or two columns has a cell too long for a heading here."""
        lengths = (len(split_words(cell[:_SAMPLED_CHARACTERS])) for cell in line.cells)
        return len(self._used) <= 2 and max(lengths) > _MAX_WORDS_IN_HEADER

    def _judge_rising_numbers(self, line: Line) -> LineRole | None:
        """Recognise a header of numbers: 0, 1, 2, ... from pandas, or years or wavelengths."""
        cells = list(filter(None, line.cells))
        if self._hints.names and all(normalize_name(cell) in self._hints.names for cell in cells):
            return "header"
        parsed = {i: spelling.parse_number(line.get_cell(i), ".") for i in self._sampled}
        number_at = {i: number for i, number in parsed.items() if number is not None}
        numbers = list(number_at.values())
        if len(numbers) < 2 or any(left >= right for left, right in itertools.pairwise(numbers)):
            return None
        below = {i: self._parse_column(i) for i in number_at}
        has_name = len(numbers) < sum(bool(line.get_cell(i)) for i in self._sampled)

        spellings = list(filter(spelling.is_number, cells))[:_FIRST_COLUMNS]
        if spellings == [str(i) for i in range(len(spellings))]:
            has_fractions = any(value % 1 for column in below.values() for value in column)
            is_unlike_data = has_fractions or not self._numeric.issuperset(number_at)
            # A short count from 0 could well be a row of data.
            is_sure = len(numbers) >= 5 or (len(numbers) + has_name >= 3 and is_unlike_data)
            return "header" if is_sure else None

        is_outside = [
            not min(column) <= number_at[i] <= max(column) for i, column in below.items() if column
        ]
        if not has_name or len(self.body) < _MIN_ROWS_FOR_RANGE:
            return None
        if 2 * sum(is_outside) <= len(is_outside):
            return None
        pairs = itertools.pairwise(numbers[:_FIRST_COLUMNS])
        is_even_series = len({round(right - left, 6) for left, right in pairs}) == 1
        if len(numbers) >= 3 and is_even_series:
            return "header"
        # A name where the other rows have a few classes, and numbers unlike any below them.
        is_over_classes = any(
            2 * len(set(self._present_cells[i])) <= len(self.body)
            for i in self._get_text_cells(line)
        )
        if is_over_classes and all(is_outside) and not self._list_words_among_values(line):
            return "doubtful"
        return None

    def _parse_column(self, position: int) -> list[float]:
        numbers = map(spelling.parse_with_either_mark, self._present_cells[position])
        return [number for number in numbers if number is not None]
