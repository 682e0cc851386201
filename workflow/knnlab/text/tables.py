"""Tables for a terminal, as plain text."""

import unicodedata
from collections.abc import Container, Sequence

from knnlab.text.phrases import shorten

_MAX_CELL_WIDTH = 120
_GAP = "  "  # It comes before every column.


def measure_width(text: str) -> int:
    """Return the columns that a text takes in a terminal: two for Chinese, and none for accents."""
    n_wide = sum(unicodedata.east_asian_width(character) in ("W", "F") for character in text)
    n_combining = sum(bool(unicodedata.combining(character)) for character in text)
    return len(text) + n_wide - n_combining


def format_table(rows: Sequence[Sequence[str]], left: Container[int] = (0,)) -> str:
    """Return the rows as lines, with the columns in `left` flush left and the rest flush right."""
    short_rows = [[shorten(cell, _MAX_CELL_WIDTH) for cell in row] for row in rows]
    widths = [max(map(measure_width, column)) for column in zip(*short_rows, strict=True)]

    def pad_cell(column: int, text: str) -> str:
        padding = " " * (widths[column] - measure_width(text))
        return text + padding if column in left else padding + text

    lines = [
        "".join(_GAP + pad_cell(column, text) for column, text in enumerate(row))
        for row in short_rows
    ]
    return "\n".join(line.rstrip() for line in lines)
