"""How a text file's lines are cut into cells."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from knnlab.data.spelling import is_number

_END = "\0"  # Follows the last line. It stands alone unless an open quote has swallowed it.
_TAB_RUNS = re.compile(r"\t[\t ]*")


class OpenQuoteError(Exception):
    """Its argument is the line on which the quote's row starts."""


@dataclass(frozen=True)
class Dialect:
    """With `runs`, several separators in a row count as one. Blanks always do."""

    separator: str
    runs: bool = False

    def tidy(self, lines: Iterable[str]) -> Iterable[str]:
        if self.separator == " ":
            return (line.replace("\t", " ").strip() + "\n" for line in lines)
        if self.runs:
            return (_TAB_RUNS.sub("\t", line.strip()) + "\n" for line in lines)
        return lines

    def rows(self, lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
        """Each row's first line, counted from 1, and its cells."""
        csv.field_size_limit(2**31 - 1)
        source = itertools.chain(self.tidy(lines), [_END])
        reader = csv.reader(source, delimiter=self.separator, skipinitialspace=True)
        number = 1
        for cells in reader:
            if cells and cells[-1].endswith(_END):
                if cells != [_END]:
                    raise OpenQuoteError(number)
                return
            yield number, cells
            number = reader.line_num + 1


@dataclass(frozen=True)
class _Trial:
    """The shares of rows that are cut at all, of rows cut alike, and of cells that are numbers."""

    cut: float
    alike: float
    numeric: float
    cells: list[str]

    @property
    def merit(self) -> float:
        return self.alike * (0.5 + self.numeric)


def _try(dialect: Dialect, sample: list[str]) -> _Trial:
    rows = []
    try:
        for _, cells in dialect.rows(sample):
            if any(map(str.strip, cells)):
                rows.append(cells)
    except OpenQuoteError:  # The sample may end inside a quoted cell.
        pass
    if not rows:
        return _Trial(0, 0, 0, [])
    lengths = Counter(len(cells) for cells in rows if len(cells) > 1)
    filled = [cell for row in rows[-50:] for cell in map(str.strip, row[:50]) if cell]
    return _Trial(
        lengths.total() / len(rows),
        max(lengths.values(), default=0) / len(rows),
        sum(map(is_number, filled)) / max(1, len(filled)),
        filled,
    )


def detect(
    sample: list[str], separator: str | None, decimal: str | None, blanks: bool = True
) -> Dialect:
    """The dialect that cuts the first lines most evenly, and into the most numbers."""
    if separator:
        return Dialect(separator, runs=separator == " ")
    comma, spaces = Dialect(","), Dialect(" ", runs=True)
    options = [Dialect("\t"), Dialect(";"), Dialect("|"), comma, Dialect("\t", runs=True), spaces]
    trials = {d: trial for d in options if (trial := _try(d, sample)).cut >= 0.5}
    if decimal == "," and (len(trials) > 1 or not any('"' in line for line in sample)):
        trials.pop(comma, None)
    if spaces in trials:
        # Blanks also stand inside cells, so they separate only where nothing else explains the
        # lines: tabs mixed with them, or commas that are all decimal commas.
        commas = [cell for cell in trials[spaces].cells if "," in cell]
        decimal_commas = 2 * sum(map(is_number, commas)) > len(commas)
        explained = any(
            trial.alike == trial.cut if d.separator == "\t" else d != comma or not decimal_commas
            for d, trial in trials.items()
            if d != spaces
        )
        if explained or not blanks:
            del trials[spaces]
    return max(
        trials, key=lambda d: trials[d].merit, default=Dialect("\t" if decimal == "," else ",")
    )
