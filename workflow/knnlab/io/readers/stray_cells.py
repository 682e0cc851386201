"""Refusing a sheet with a cell far from its table, before the empty space between is loaded."""

import re
import zipfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from knnlab.io.readers import open_document
from knnlab.io.readers.request import Request
from knnlab.text.phrases import shorten

_HARMLESS_AREA = 2_000_000  # Cells.
_MIN_FILLED_SHARE = 0.01
_N_LETTERS = 26
_HEAD_BYTES = 4096  # A sheet states its dimension within these.
_BLOCK_BYTES = 2**22
_DIMENSION = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>\s*<(?!/)')


def refuse_stray_cells(request: Request, sheet: str) -> None:
    """Stop if the sheet's cells span a large area that is nearly all empty."""
    if open_document.is_open_document(request.path):
        addresses = open_document.list_scattered_cells(request.path, sheet)
        cells = [(row + 1, column + 1) for row, column in addresses]
    elif zipfile.is_zipfile(request.path):
        cells = list(_find_scattered_cells(request.path, sheet))
    else:
        return  # An `.xls` file is too small to do harm.
    coordinates = np.array(cells or [(1, 1)])
    area = int(coordinates.max(axis=0).prod())
    if area > _HARMLESS_AREA and len(cells) < _MIN_FILLED_SHARE * area:
        row, column = cells[(coordinates / coordinates.mean(axis=0)).sum(axis=1).argmax()]
        raise request.error(
            f"the cell {_format_column(column)}{row} of sheet {shorten(sheet)} lies far from the "
            "table. Delete it, and any other cells outside the table."
        )


@cache
def _parse_column(letters: bytes) -> int:
    """Return the number of a column, such as 27 for AA."""
    number = 0
    for letter in letters:
        number = _N_LETTERS * number + letter - ord("A") + 1
    return number


def _format_column(number: int) -> str:
    """Return the letters of a column, such as AA for 27."""
    leading, last = divmod(number - 1, _N_LETTERS)
    return (_format_column(leading) if leading else "") + chr(ord("A") + last)


def _find_member(book: zipfile.ZipFile, sheet: str) -> str:
    """Return the name of the XML file that holds a sheet of an `.xlsx` workbook."""
    sheets = ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    entry = next(element for element in sheets if element.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
    target = next(element.attrib["Target"] for element in links if element.get("Id") == link)
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _find_scattered_cells(path: Path, sheet: str) -> Iterator[tuple[int, int]]:
    """Yield the row and column, from 1, of an `.xlsx` sheet's cells; or none if it is compact."""
    with zipfile.ZipFile(path) as book:
        member = _find_member(book, sheet)
        with book.open(member) as file:
            unparsed = file.read(_HEAD_BYTES)
            dimension = _DIMENSION.search(unparsed)
            # Each filled cell takes several bytes, so an area within the size is mostly filled.
            harmless_area = max(_HARMLESS_AREA, book.getinfo(member).file_size)
            if dimension and _parse_column(dimension[1]) * int(dimension[2]) <= harmless_area:
                return
            while block := file.read(_BLOCK_BYTES):
                whole_rows, _, unparsed = (unparsed + block).rpartition(b"row>")
                yield from _parse_cells(whole_rows)
            yield from _parse_cells(unparsed)


def _parse_cells(xml: bytes) -> list[tuple[int, int]]:
    return [(int(row), _parse_column(letters)) for letters, row in _FILLED_CELL.findall(xml)]
