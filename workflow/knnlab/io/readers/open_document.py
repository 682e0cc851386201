"""What calamine does not report of an OpenDocument sheet, or not before it has loaded it."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

Place = tuple[int, int]  # Row and column, counted from 0.
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_LONG_GAP = re.compile(
    rb'rows-repeated="\d{4}(?:(?!</table:table>).)*?value-type'
    rb'|columns-repeated="\d{3}(?:(?!</table:table-row>).)*?value-type',
    re.DOTALL,
)


def is_one(path: Path) -> bool:
    return path.suffix.lower() == ".ods"


def _number(element: ElementTree.Element, what: str) -> int:
    return max(1, int(element.get(f"{_TABLE}number-{what}", "1")))


def _cells(
    path: Path, sheet: str, sign: re.Pattern[bytes]
) -> Iterator[tuple[Place, ElementTree.Element]]:
    """None unless the `sign` is in the file, since this is a slow way to read it."""
    with zipfile.ZipFile(path) as book:
        content = book.read("content.xml")
    if not sign.search(content):
        return
    tables = ElementTree.fromstring(content).iter(f"{_TABLE}table")
    own, top = next(table for table in tables if table.get(f"{_TABLE}name") == sheet), 0
    for row in own.iter(f"{_TABLE}table-row"):
        left = 0
        for cell in row:
            yield (top, left), cell
            left += _number(cell, "columns-repeated")
        top += _number(row, "rows-repeated")


def merged_ranges(path: Path, sheet: str) -> list[tuple[Place, Place]]:
    """Each one's first and last cell."""
    ranges = []
    for (top, left), cell in _cells(path, sheet, re.compile(b"-spanned")):
        height, width = _number(cell, "rows-spanned"), _number(cell, "columns-spanned")
        if height * width > 1:
            ranges.append(((top, left), (top + height - 1, left + width - 1)))
    return ranges


def scattered_cells(path: Path, sheet: str) -> list[Place]:
    """The filled cells, or none if no long gap lies between them."""
    return [place for place, cell in _cells(path, sheet, _LONG_GAP) if len(cell)]
