"""Laying out text for a terminal, as lines under short headings and as tables."""

import re
import textwrap

from knnlab.report.sentences import fill
from knnlab.report.text_table import TextTable
from knnlab.text.phrases import shorten_distinctly
from knnlab.text.tables import format_table, measure_width

SCREEN_LINES = 30
LINES_ABOVE_TABLE_ROWS = 3  # A blank line, the title and the header.
_WIDTH = 100
_HEADING_WIDTH = 10
_WIDEST_CELL = 44
_FEWEST_TABLE_ROWS = 2
_UNBREAKABLE_SPACE = "\0"  # This stands in for a space at which `textwrap` must not break.
# A line may break at a space or beside a wide character, but not on the inner side of a bracket or
# a quote, nor before other punctuation.
_WIDE = r"\u2e80-\ud7a3\uff00-\uff60"
_OPTION = rf"--set{_UNBREAKABLE_SPACE}'[^']*'"  # Its quoted value may have wide characters.
_UNBREAKABLE_RUN = re.compile(rf" *[（“]*(?:{_OPTION}|[^ （“{_WIDE}]+|.)[，。、；：）”]*")


def wrap_item(heading: str, text: str) -> list[str]:
    """Return a text's lines beside its heading. A `--set` option is never broken in two."""
    text = text.replace("--set ", f"--set{_UNBREAKABLE_SPACE}")
    width = _WIDTH - _HEADING_WIDTH
    if measure_width(text) > len(text):
        lines = _wrap_wide_text(text, width)
    else:
        lines = textwrap.wrap(text, width, break_on_hyphens=False, break_long_words=False)
    return [
        _pad_heading("" if number else heading) + line.replace(_UNBREAKABLE_SPACE, " ")
        for number, line in enumerate(lines)
    ]


def _wrap_wide_text(text: str, width: int) -> list[str]:
    """Wrap a text by the columns that it takes, of which a Chinese character takes two."""
    lines = [""]
    for run in _UNBREAKABLE_RUN.findall(text):
        if lines[-1] and measure_width(lines[-1] + run) > width:
            lines.append(run.lstrip(" "))
        else:
            lines[-1] += run
    return lines


def _pad_heading(heading: str) -> str:
    return heading + " " * (_HEADING_WIDTH - measure_width(heading))


def lay_out_table(title: str, table: TextTable, n_lines: int) -> list[str]:
    """Return a table in about that many lines. Rows with no significant result are cut first."""
    rows = table.rows
    most_rows = max(_FEWEST_TABLE_ROWS, n_lines - LINES_ABOVE_TABLE_ROWS)
    if len(rows) > most_rows:
        title = fill(
            "{title}: {n_shown} of {n:,} rows", title=title, n_shown=most_rows, n=len(rows)
        )
        by_priority = sorted(range(len(rows)), key=lambda row: row not in table.significant_rows)
        rows = [rows[position] for position in sorted(by_priority[:most_rows])]

    columns = []
    for position, column in enumerate(table.columns):
        header = column.translate_title()
        cells = [header[0].lower() + header[1:], *(row[position] for row in rows)]
        columns.append(
            shorten_distinctly(cells, _WIDEST_CELL) if column.may_be_shortened else cells
        )
    flush_left = [position for position, column in enumerate(table.columns) if column.is_text]
    text = format_table(list(zip(*columns, strict=True)), flush_left)
    return ["", title, *text.split("\n")]


def lay_out_ending(folder: str, answer: str, has_new_predictions: bool = False) -> list[str]:
    """Return the last lines: where the results are, and the answer."""
    location = fill("{folder} (start with report.html)", folder=folder)
    lines = ["", _pad_heading(fill("Files")) + location]
    if has_new_predictions:
        predictions = fill("their predictions are in {folder}new_predictions.csv", folder=folder)
        lines.append(_pad_heading(fill("New rows")) + predictions)
    return lines + wrap_item(fill("Answer"), answer)
