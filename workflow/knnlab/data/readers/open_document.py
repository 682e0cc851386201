"""The merged ranges of an OpenDocument sheet, which calamine does not report."""

import zipfile
from pathlib import Path
from xml.etree import ElementTree

Range = tuple[tuple[int, int], tuple[int, int]]
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def _number(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", "1"))


def merged_ranges(path: Path, sheet: str) -> list[Range]:
    """Each one's first and last (row, column), counted from 0."""
    with zipfile.ZipFile(path) as book:
        content = book.read("content.xml")
    if b"-spanned" not in content:
        return []
    tables = ElementTree.fromstring(content).iter(f"{_TABLE}table")
    own = next(table for table in tables if table.get(f"{_TABLE}name") == sheet)
    ranges, top = [], 0
    for row in own.iter(f"{_TABLE}table-row"):
        left = 0
        for cell in row:
            height, width = _number(cell, "rows-spanned"), _number(cell, "columns-spanned")
            if height * width > 1:
                ranges.append(((top, left), (top + height - 1, left + width - 1)))
            left += _number(cell, "columns-repeated")
        top += _number(row, "rows-repeated")
    return ranges
