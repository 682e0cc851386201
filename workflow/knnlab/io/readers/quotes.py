"""Telling the quotes that enclose a cell from those that are part of it, as an inch mark is."""

import re
from dataclasses import dataclass

import numpy as np

from knnlab.io.spelling import is_number

_LINES_JUDGED = 20


@dataclass(frozen=True)
class Mended:
    """`text` is whole rows in strict CSV. `rest` starts at a row whose quote is still open.

    `strays` are the lines, counted from 0, on which a quote was taken as a plain character.
    """

    text: str
    rest: str = ""
    strays: tuple[int, ...] = ()


def _is_strict(text: str, separator: str) -> bool:
    """Whether every quote opens a cell, is doubled, or closes a cell on the same line."""
    codes = np.frombuffer(text.encode(), np.uint8)
    quotes, ends = np.flatnonzero(codes == ord('"')), np.flatnonzero(codes == ord("\n"))
    before = codes[quotes[::2] - 1]  # For the first character, the closing line feed.
    at_start = (before == ord(separator)) | (before == ord("\n")) | (before == ord('"'))
    return bool(at_start.all() and not (np.searchsorted(quotes, ends) % 2).any())


def _swallows_rows(text: str, quoted: re.Match[str], separator: str) -> bool:
    """Whether the lines that a quoted cell spans are each a row of the table."""
    start, stop = text.rfind("\n", 0, quoted.start()) + 1, text.find("\n", quoted.end())
    lines = text[start:stop].split("\n", _LINES_JUDGED)[:_LINES_JUDGED]
    rows = [line.split(separator) for line in lines if line.strip()]
    alike = [row for row in rows if len(row) == len(rows[0])]
    if separator not in quoted[1] or len(rows[0]) < 2 or len(alike) < max(2, 0.75 * len(rows)):
        return False
    # Prose has no tabs, but a few of its lines may well have equally many commas.
    numeric = any(all(is_number(c.strip()) for c in cells) for cells in zip(*alike, strict=True))
    return separator == "\t" or numeric or min(len(alike), len(rows[0])) > 2


def mend(text: str, separator: str, is_last: bool) -> Mended:
    """`text` ends in a line feed. With `is_last`, nothing after it can close a quote."""
    if '"' not in text or _is_strict(text, separator):
        return Mended(text)
    mark, blanks = re.escape(separator), "" if separator == " " else " *+"
    quoted_cell = re.compile(rf'(?<![^{mark}\n]){blanks}"((?:[^"]++|"")*+)("?)')
    plain_cell = re.compile(rf"[^{mark}\n]*")
    pieces: list[str] = []
    strays: list[int] = []
    done = line = row_start = row_piece = 0
    while quoted := quoted_cell.search(text, done):
        if (newline := text.rfind("\n", done, quoted.start())) >= 0:
            pieces.append(text[done : newline + 1])
            line += pieces[-1].count("\n")
            done = row_start = newline + 1
            row_piece = len(pieces)
        pieces.append(text[done : quoted.start()])
        body, closed = quoted[1], bool(quoted[2])
        if not closed and not (is_last and separator == "\t"):
            return Mended("".join(pieces[:row_piece]), text[row_start:], tuple(strays))
        done = quoted.end()
        if not closed or ("\n" in body and _swallows_rows(text, quoted, separator)):
            cell = plain_cell.match(text, quoted.start())
            assert cell
            body, done = cell[0].replace('"', '""'), cell.end()
            strays.append(line)
        line += body.count("\n")
        pieces.append(f'"{body}"')
    return Mended("".join([*pieces, text[done:]]), "", tuple(strays))
