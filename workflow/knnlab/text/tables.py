"""Tables for a terminal, as plain text."""

import unicodedata
from collections.abc import Container, Sequence

from knnlab.text.phrases import shorten


def _width(text: str) -> int:
    """Chinese characters take two cells, and accents none."""
    return sum(
        (unicodedata.east_asian_width(c) in "WF") + (not unicodedata.combining(c)) for c in text
    )


def format_table(rows: Sequence[Sequence[str]], left: Container[int] = (0,)) -> str:
    """The columns in `left` are set flush left, and the others flush right."""
    texts = [[shorten(cell, 120) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*texts, strict=True)]

    def padded(position: int, text: str) -> str:
        padding = " " * (widths[position] - _width(text))
        return text + padding if position in left else padding + text

    return "\n".join(
        ("  " + "  ".join(map(padded, range(len(row)), row))).rstrip() for row in texts
    )
