"""Telling the quotes that enclose a cell from those that are part of it, as an inch mark is."""

import re
from dataclasses import dataclass

import numpy as np

from knnlab.io.spelling import is_number

_SAMPLED_LINES = 20
_MIN_REGULAR_SHARE = 0.75  # Of the lines within quotes, for them to be rows of the table.


@dataclass(frozen=True)
class RepairedText:
    """Text whose quotes follow strict CSV."""

    text: str  # Whole rows.
    unfinished: str = ""  # The rest, which starts at a row whose quote is still open.
    stray_lines: tuple[int, ...] = ()  # Counted from 0: where a quote became a plain character.


def _is_strict(text: str, separator: str) -> bool:
    """Return whether every quote opens a cell, is doubled, or closes a cell on the same line."""
    codes = np.frombuffer(text.encode(), np.uint8)
    quotes = np.flatnonzero(codes == ord('"'))
    line_ends = np.flatnonzero(codes == ord("\n"))
    preceding = codes[quotes[::2] - 1]  # For the first character, that is the last line feed.
    opens_cell = np.isin(preceding, (ord(separator), ord("\n"), ord('"')))
    is_open_at_line_end = np.searchsorted(quotes, line_ends) % 2
    return bool(opens_cell.all() and not is_open_at_line_end.any())


def _swallows_rows(text: str, quoted: re.Match[str], separator: str) -> bool:
    """Return whether the lines that a quoted cell spans are each a row of the table."""
    start = text.rfind("\n", 0, quoted.start()) + 1
    stop = text.find("\n", quoted.end())
    lines = text[start:stop].split("\n", _SAMPLED_LINES)[:_SAMPLED_LINES]
    rows = [line.split(separator) for line in lines if line.strip()]
    width = len(rows[0])
    regular = [row for row in rows if len(row) == width]
    if separator not in quoted["body"] or width < 2:
        return False
    if len(regular) < max(2, _MIN_REGULAR_SHARE * len(rows)):
        return False
    # Prose has no tabs, but a few of its lines may well have equally many commas.
    has_numeric_column = any(
        all(is_number(cell.strip()) for cell in column) for column in zip(*regular, strict=True)
    )
    return separator == "\t" or has_numeric_column or min(len(regular), width) > 2


def repair_quotes(text: str, separator: str, is_last: bool) -> RepairedText:
    """Escape the stray quotes in text that ends in a line feed.

    With `is_last`, no more text follows that could close a quote.
    """
    if '"' not in text or _is_strict(text, separator):
        return RepairedText(text)
    cell_end = re.escape(separator) + r"\n"
    blanks = "" if separator == " " else " *+"
    quoted_cell = re.compile(rf'(?<![^{cell_end}]){blanks}"(?P<body>(?:[^"]++|"")*+)(?P<end>"?)')
    plain_cell = re.compile(rf"[^{cell_end}]*")
    pieces: list[str] = []
    stray_lines: list[int] = []
    offset = 0  # The text before it is in the pieces.
    line = 0
    row_offset = 0  # Where the current row starts in the text,
    row_piece = 0  # and among the pieces.
    while quoted := quoted_cell.search(text, offset):
        line_end = text.rfind("\n", offset, quoted.start())
        if line_end >= 0:
            pieces.append(text[offset : line_end + 1])
            line += pieces[-1].count("\n")
            offset = line_end + 1
            row_offset = offset
            row_piece = len(pieces)
        pieces.append(text[offset : quoted.start()])
        body = quoted["body"]
        is_closed = bool(quoted["end"])
        if not is_closed and not (is_last and separator == "\t"):
            return RepairedText("".join(pieces[:row_piece]), text[row_offset:], tuple(stray_lines))
        offset = quoted.end()
        if not is_closed or ("\n" in body and _swallows_rows(text, quoted, separator)):
            cell = plain_cell.match(text, quoted.start())
            assert cell
            body = cell[0].replace('"', '""')
            offset = cell.end()
            stray_lines.append(line)
        line += body.count("\n")
        pieces.append(f'"{body}"')
    return RepairedText("".join([*pieces, text[offset:]]), "", tuple(stray_lines))
