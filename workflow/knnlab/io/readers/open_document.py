"""What calamine does not report of an OpenDocument sheet, or not before it has loaded it."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

CellAddress = tuple[int, int]  # Row and column, counted from 0.
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_LONG_GAP = re.compile(
    rb'rows-repeated="\d{4}(?:(?!</table:table>).)*?value-type'
    rb'|columns-repeated="\d{3}(?:(?!</table:table-row>).)*?value-type',
    re.DOTALL,
)


def is_open_document(path: Path) -> bool:
    """Return whether a workbook is an OpenDocument file."""
    return path.suffix.lower() == ".ods"


def _get_count(element: ElementTree.Element, attribute: str) -> int:
    return max(1, int(element.get(f"{_TABLE}number-{attribute}", "1")))


def _find_cells(
    path: Path, sheet: str, pattern: re.Pattern[bytes]
) -> Iterator[tuple[CellAddress, ElementTree.Element]]:
    """Yield a sheet's cells. That is slow, so it yields none unless the file has the `pattern`."""
    with zipfile.ZipFile(path) as book:
        content = book.read("content.xml")
    if not pattern.search(content):
        return
    tables = ElementTree.fromstring(content).iter(f"{_TABLE}table")
    table = next(table for table in tables if table.get(f"{_TABLE}name") == sheet)
    top = 0
    for row in table.iter(f"{_TABLE}table-row"):
        left = 0
        for cell in row:
            yield (top, left), cell
            left += _get_count(cell, "columns-repeated")
        top += _get_count(row, "rows-repeated")


def list_merged_ranges(path: Path, sheet: str) -> list[tuple[CellAddress, CellAddress]]:
    """Return the first and the last cell of each merged range."""
    ranges = []
    for (top, left), cell in _find_cells(path, sheet, re.compile(b"-spanned")):
        height = _get_count(cell, "rows-spanned")
        width = _get_count(cell, "columns-spanned")
        if height * width > 1:
            ranges.append(((top, left), (top + height - 1, left + width - 1)))
    return ranges


def list_scattered_cells(path: Path, sheet: str) -> list[CellAddress]:
    """Return the filled cells, or none if no long gap lies between them."""
    return [address for address, cell in _find_cells(path, sheet, _LONG_GAP) if len(cell)]
