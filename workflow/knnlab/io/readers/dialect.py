"""How a text file's lines are split into cells. Arrow does the splitting, at every size."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa
from pyarrow import csv

from knnlab.errors import KnnlabError
from knnlab.io.readers.quotes import repair_quotes
from knnlab.io.readers.request import Request
from knnlab.io.spelling import MISSING, is_number
from knnlab.limits import check_column_limit

_TAB_RUNS = re.compile(r"\t[\t ]*")
_BLANK_RUNS = re.compile(r'("[^"]*")|(?<= ) +')
_NULLS = sorted({"NaN", *MISSING, *map(str.upper, MISSING)})
_UNUSED_CHARACTER = "\x1f"  # ASCII's unit separator, which no table holds.
_ONE_BLOCK = 2**30  # So large that Arrow does not divide the text again.
_SAMPLED_ROWS = 50
_SAMPLED_COLUMNS = 50
_SAMPLED_CELLS = 10_000


class _RawRow(NamedTuple):
    """A row's number of cells and its text; or for a row of one cell, that cell."""

    width: int
    text: str


@dataclass(frozen=True)
class Dialect:
    """A separator. With `merges_runs`, several in a row count as one, as blanks always do."""

    separator: str
    merges_runs: bool = False

    @property
    def delimiter(self) -> str:
        """The separator in normalized text, since Arrow takes only ASCII for one."""
        return self.separator if self.separator.isascii() else _UNUSED_CHARACTER

    def normalize(self, text: str) -> str:
        """Return the same lines, with one `delimiter` between cells."""
        if not self.merges_runs:
            return text.replace(self.separator, self.delimiter)
        lines = map(str.strip, text.replace("\t", self.separator).split("\n"))
        if self.separator == "\t":
            return _TAB_RUNS.sub("\t", "\n".join(lines))
        return "\n".join(
            _BLANK_RUNS.sub(r"\1", line) if '"' in line else " ".join(filter(None, line.split(" ")))
            for line in lines
        )

    def parse_columns(
        self, text: str, width: int, numeric: Container[int], mark: str | None
    ) -> Any:
        """Return an Arrow batch of numbers and coded text, or None if some row does not fit that.

        Without a decimal `mark`, only whole numbers fit the `numeric` columns.
        """
        number_type = pa.float64()
        text_type = pa.dictionary(pa.int32(), pa.string())
        types = {str(i): number_type if i in numeric else text_type for i in range(width)}
        try:
            batches = self._parse(text, types, mark or _UNUSED_CHARACTER).to_batches()
        except pa.ArrowInvalid:
            return None
        return batches[0] if batches else None

    def split_rows(self, text: str, first_line: int, file: str) -> Iterator[tuple[int, list[str]]]:
        """Yield each row's line number and its cells, however many it has."""
        rows = self.measure_rows(text, file)
        line = first_line
        for row, cells in zip(rows, self.split_cells(rows), strict=True):
            yield line, cells
            line += 1 + row.text.count("\n")

    def measure_rows(self, text: str, file: str) -> list[_RawRow]:
        """Return each row with its number of cells. `file` names the text in an error."""
        wider: dict[int, _RawRow] = {}

        def set_aside(row: Any) -> str:
            wider[row.number] = _RawRow(row.actual_columns, row.text)
            return "skip"

        # Arrow reads rows of one width at a time, and hands over the others.
        single_cells = self._parse_cells(text, 1, invalid_row_handler=set_aside) if text else []
        check_column_limit(max((row.width for row in wider.values()), default=0), file)
        narrow = (_RawRow(1, cell) for (cell,) in single_cells)
        n_rows = len(single_cells) + len(wider)
        return [wider.get(number) or next(narrow) for number in range(1, n_rows + 1)]

    def split_cells(self, rows: list[_RawRow]) -> list[list[str]]:
        """Return the cells of the rows that `measure_rows` gave."""
        texts_by_width: dict[int, list[str]] = defaultdict(list)
        for row in rows:
            texts_by_width[row.width].append(row.text)
        cells_by_width = {
            width: iter(self._parse_cells("\n".join([*texts, ""]), width))
            for width, texts in texts_by_width.items()
            if width > 1
        }
        return [next(cells_by_width[row.width]) if row.width > 1 else [row.text] for row in rows]

    def _parse(self, text: str, types: dict[str, Any], mark: str = ".", **options: Any) -> Any:
        has_quotes = '"' in text  # Arrow is quicker where it need not look for them.
        return csv.read_csv(
            pa.BufferReader(text.encode()),
            csv.ReadOptions(column_names=list(types), use_threads=False, block_size=_ONE_BLOCK),
            csv.ParseOptions(
                delimiter=self.delimiter,
                quote_char='"' if has_quotes else False,
                newlines_in_values=has_quotes,
                **options,
            ),
            csv.ConvertOptions(
                column_types=types, null_values=_NULLS, decimal_point=mark, check_utf8=False
            ),
        )

    def _parse_cells(self, text: str, width: int, **options: Any) -> list[list[str]]:
        types = dict.fromkeys(map(str, range(width)), pa.string())
        table = self._parse(text, types, ignore_empty_lines=False, **options)
        chunks = [chunk for column in table.columns for chunk in column.chunks]
        cells_by_column = pa.chunked_array(chunks, pa.string()).to_pylist()
        n_rows = table.num_rows
        return [cells_by_column[row::n_rows] for row in range(n_rows)]


_COMMAS = Dialect(",")
_BLANKS = Dialect(" ", merges_runs=True)
# Of two that fit equally well, the earlier is taken.
_DIALECTS = (
    Dialect("\t"),
    Dialect(";"),
    Dialect("|"),
    _COMMAS,
    Dialect("\t", merges_runs=True),
    _BLANKS,
)


@dataclass(frozen=True)
class _DialectFit:
    """How well a dialect splits a sample."""

    split_share: float  # Of the rows that have several cells.
    regular_share: float  # Of the rows that have the most frequent width.
    cells: list[str]  # Some filled cells of the last rows.

    @property
    def score(self) -> float:
        """The fit as one number, which rises with regular rows and with numeric cells."""
        numeric_share = sum(map(is_number, self.cells)) / max(1, len(self.cells))
        return self.regular_share * (0.5 + numeric_share)


def detect_dialect(sample: str, request: Request) -> Dialect:
    """Return the dialect that splits the first lines most evenly, and into the most numbers."""
    if request.separator:
        return Dialect(request.separator, merges_runs=request.separator == " ")
    fits = _fit_all(sample, str(request.path))
    if request.decimal == "," and (len(fits) > 1 or '"' not in sample):
        fits.pop(_COMMAS, None)
    if _BLANKS in fits and (request.hints.labels_only or _are_blanks_within_cells(fits)):
        del fits[_BLANKS]
    default = Dialect("\t") if request.decimal == "," else _COMMAS
    return max(fits, key=lambda dialect: fits[dialect].score, default=default)


def _are_blanks_within_cells(fits: dict[Dialect, _DialectFit]) -> bool:
    """Return whether another dialect explains the lines.

    Tabs that are mixed with blanks do not, and nor do commas that are mostly decimal commas.
    """
    with_commas = [cell for cell in fits[_BLANKS].cells if "," in cell]
    has_decimal_commas = 2 * sum(map(is_number, with_commas)) > len(with_commas)
    for dialect, fit in fits.items():
        is_ragged_tabs = dialect.separator == "\t" and fit.regular_share != fit.split_share
        splits_numbers = dialect == _COMMAS and has_decimal_commas
        if not (dialect == _BLANKS or is_ragged_tabs or splits_numbers):
            return True
    return False


def _fit_all(sample: str, file: str) -> dict[Dialect, _DialectFit]:
    """Return the fit of each dialect that splits most of the lines."""
    fits = {}
    errors = []
    for dialect in _DIALECTS:
        try:
            fit = _fit_dialect(dialect, sample, file)
        except KnnlabError as error:  # The blanks of a long text would make too many columns.
            errors.append(error)
            continue
        if fit:
            fits[dialect] = fit
    if errors and not fits:
        raise errors[0]
    return fits


def _fit_dialect(dialect: Dialect, sample: str, file: str) -> _DialectFit | None:
    text = dialect.normalize(sample)
    if dialect.delimiter not in text:
        return None
    # The sample may end inside a quoted cell, which leaves that row out.
    text = repair_quotes(text, dialect.delimiter, is_last=True).text
    blank_characters = f'{dialect.delimiter}" \t'
    rows = [row for row in dialect.measure_rows(text, file) if row.text.strip(blank_characters)]
    widths = Counter(row.width for row in rows if row.width > 1)
    if 2 * widths.total() < max(1, len(rows)):
        return None
    n_sampled = max(2, min(_SAMPLED_ROWS, _SAMPLED_CELLS // max(widths)))
    last_rows = dialect.split_cells(rows[-n_sampled:])
    cells = [cell.strip() for row in last_rows for cell in row[:_SAMPLED_COLUMNS]]
    return _DialectFit(
        split_share=widths.total() / len(rows),
        regular_share=max(widths.values()) / len(rows),
        cells=list(filter(None, cells)),
    )
