"""Laying out text for a terminal, as lines under short headings and as tables."""

import textwrap

from knnlab.report.sentences import fill
from knnlab.report.text_table import TextTable
from knnlab.text.phrases import shorten_distinctly
from knnlab.text.tables import format_table

SCREEN_LINES = 30
LINES_ABOVE_TABLE_ROWS = 3  # A blank line, the title and the header.
_WIDTH = 100
_HEADING_WIDTH = 10
_WIDEST_CELL = 44
_FEWEST_TABLE_ROWS = 2
_UNBREAKABLE_SPACE = "\0"  # This stands in for a space at which `textwrap` must not break.


def wrap_item(heading: str, text: str) -> list[str]:
    """Return a text's lines beside its heading. A `--set` option is never broken in two."""
    lines = textwrap.wrap(
        text.replace("--set ", f"--set{_UNBREAKABLE_SPACE}"),
        _WIDTH,
        initial_indent=heading.ljust(_HEADING_WIDTH),
        subsequent_indent=" " * _HEADING_WIDTH,
        break_on_hyphens=False,
        break_long_words=False,
    )
    return [line.replace(_UNBREAKABLE_SPACE, " ") for line in lines]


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
        cells = [column.title[0].lower() + column.title[1:], *(row[position] for row in rows)]
        columns.append(
            shorten_distinctly(cells, _WIDEST_CELL) if column.may_be_shortened else cells
        )
    flush_left = [position for position, column in enumerate(table.columns) if column.is_text]
    text = format_table(list(zip(*columns, strict=True)), flush_left)
    return ["", title, *text.split("\n")]


def lay_out_ending(folder: str, answer: str, has_new_predictions: bool = False) -> list[str]:
    """Return the last lines: where the results are, and the answer."""
    location = fill("{folder} (start with report.html)", folder=folder)
    lines = ["", "Files".ljust(_HEADING_WIDTH) + location]
    if has_new_predictions:
        predictions = fill("their predictions are in {folder}new_predictions.csv", folder=folder)
        lines.append("New rows".ljust(_HEADING_WIDTH) + predictions)
    return lines + wrap_item("Answer", answer)
