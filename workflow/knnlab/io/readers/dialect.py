"""How a text file's lines are cut into cells. Arrow does the cutting, for files of every size."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pyarrow import csv

from knnlab.errors import KnnlabError
from knnlab.io.readers import quotes
from knnlab.io.readers.request import Request
from knnlab.io.spelling import MISSING, is_number
from knnlab.limits import check_column_limit

_TAB_RUNS = re.compile(r"\t[\t ]*")
_BLANK_RUNS = re.compile(r'("[^"]*")|(?<= ) +')
_NULLS = sorted({"NaN", *MISSING, *map(str.upper, MISSING)})
_ROWS_JUDGED, _CELLS_JUDGED = 50, 10_000
_UNUSED = "\x1f"  # ASCII's unit separator, which no table holds.


@dataclass(frozen=True)
class Dialect:
    """With `runs`, several separators in a row count as one. Blanks always do."""

    separator: str
    runs: bool = False

    @property
    def delimiter(self) -> str:
        """The separator in tidied text, since Arrow takes only ASCII for one."""
        return self.separator if self.separator.isascii() else _UNUSED

    def tidy(self, text: str) -> str:
        """The same lines, with one `delimiter` between cells."""
        if not self.runs:
            return text.replace(self.separator, self.delimiter)
        lines = map(str.strip, text.replace("\t", self.separator).split("\n"))
        if self.separator == "\t":
            return _TAB_RUNS.sub("\t", "\n".join(lines))
        return "\n".join(
            _BLANK_RUNS.sub(r"\1", line) if '"' in line else " ".join(filter(None, line.split(" ")))
            for line in lines
        )

    def _parse(self, text: str, types: dict[str, Any], mark: str = ".", **options: Any) -> Any:
        quoted = '"' in text  # Arrow is quicker where it need not look for quotes.
        return csv.read_csv(
            pa.BufferReader(text.encode()),
            csv.ReadOptions(column_names=list(types), use_threads=False, block_size=2**30),
            csv.ParseOptions(
                delimiter=self.delimiter,
                quote_char=quoted and '"',
                newlines_in_values=quoted,
                **options,
            ),
            csv.ConvertOptions(
                column_types=types, null_values=_NULLS, decimal_point=mark, check_utf8=False
            ),
        )

    def columns(self, text: str, width: int, numeric: Container[int], mark: str | None) -> Any:
        """An Arrow batch of numbers and coded text, or None if some row does not fit that.

        Without a decimal `mark`, only whole numbers fit.
        """
        number, coded = pa.float64(), pa.dictionary(pa.int32(), pa.string())
        types = {str(i): number if i in numeric else coded for i in range(width)}
        try:
            return next(iter(self._parse(text, types, mark or _UNUSED).to_batches()), None)
        except pa.ArrowInvalid:
            return None

    def _cells(self, text: str, width: int, **options: Any) -> list[list[str]]:
        types = dict.fromkeys(map(str, range(width)), pa.string())
        table = self._parse(text, types, ignore_empty_lines=False, **options)
        chunks = [chunk for column in table.columns for chunk in column.chunks]
        cells, rows = pa.chunked_array(chunks, pa.string()).to_pylist(), table.num_rows
        return [cells[row::rows] for row in range(rows)]

    def measured(self, text: str, file: str) -> list[tuple[int, str]]:
        """Each row's number of cells, and its text; or for a row of one cell, that cell."""
        wider: dict[int, tuple[int, str]] = {}

        def set_aside(row: Any) -> str:
            wider[row.number] = row.actual_columns, row.text
            return "skip"

        # Arrow reads rows of one width at a time, and hands over the others.
        single = self._cells(text, 1, invalid_row_handler=set_aside) if text else []
        check_column_limit(max((width for width, _ in wider.values()), default=0), file)
        rest = ((1, cell) for (cell,) in single)
        return [wider.get(n) or next(rest) for n in range(1, len(single) + len(wider) + 1)]

    def cut(self, rows: list[tuple[int, str]]) -> list[list[str]]:
        """The cells of `measured` rows."""
        texts: dict[int, list[str]] = defaultdict(list)
        for width, text in rows:
            texts[width].append(text)
        cells = {
            w: iter(self._cells("\n".join([*own, ""]), w)) for w, own in texts.items() if w > 1
        }
        return [next(cells[width]) if width > 1 else [text] for width, text in rows]

    def rows(self, text: str, first_line: int, file: str) -> Iterator[tuple[int, list[str]]]:
        """Each row's first line and its cells, however many it has."""
        rows = self.measured(text, file)
        for (_, own), cells in zip(rows, self.cut(rows), strict=True):
            yield first_line, cells
            first_line += 1 + own.count("\n")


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


def _try(dialect: Dialect, sample: str, file: str) -> _Trial:
    text = dialect.tidy(sample)
    # The sample may end inside a quoted cell, which leaves that row out.
    text = quotes.mend(text, dialect.delimiter, True).text if dialect.delimiter in text else ""
    empty = f'{dialect.delimiter}" \t'
    rows = [(width, own) for width, own in dialect.measured(text, file) if own.strip(empty)]
    lengths = Counter(width for width, _ in rows if width > 1)
    if 2 * lengths.total() < max(1, len(rows)):
        return _Trial(0, 0, 0, [])
    last = rows[-max(2, min(_ROWS_JUDGED, _CELLS_JUDGED // max(lengths))) :]
    filled = [cell for row in dialect.cut(last) for cell in map(str.strip, row[:50]) if cell]
    return _Trial(
        lengths.total() / len(rows),
        max(lengths.values(), default=0) / len(rows),
        sum(map(is_number, filled)) / max(1, len(filled)),
        filled,
    )


def _trials(options: list[Dialect], sample: str, file: str) -> dict[Dialect, _Trial]:
    """Of the dialects that cut most lines."""
    trials, too_wide = {}, None
    for dialect in options:
        try:
            if (trial := _try(dialect, sample, file)).cut >= 0.5:
                trials[dialect] = trial
        except KnnlabError as error:  # The blanks of a long text would make too many columns.
            too_wide = too_wide or error
    if too_wide and not trials:
        raise too_wide
    return trials


def detect(sample: str, request: Request) -> Dialect:
    """The dialect that cuts the first lines most evenly, and into the most numbers."""
    if request.separator:
        return Dialect(request.separator, runs=request.separator == " ")
    comma, spaces = Dialect(","), Dialect(" ", runs=True)
    options = [Dialect("\t"), Dialect(";"), Dialect("|"), comma, Dialect("\t", runs=True), spaces]
    trials = _trials(options, sample, str(request.path))
    if request.decimal == "," and (len(trials) > 1 or '"' not in sample):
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
        if explained or request.hints.labels_only:
            del trials[spaces]
    default = Dialect("\t" if request.decimal == "," else ",")
    return max(trials, key=lambda d: trials[d].merit, default=default)
