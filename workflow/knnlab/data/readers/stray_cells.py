"""Refusing a sheet with a cell far from its table, before the empty space between is loaded."""

import re
import zipfile
from collections.abc import Iterator
from functools import reduce
from xml.etree import ElementTree

import numpy as np

from knnlab.data.readers.request import Request
from knnlab.text import shorten

_HARMLESS_AREA, _LEAST_FILLED = 2_000_000, 0.01
_DIMENSION = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>\s*<(?!/)')


def _column(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)


def _member(book: zipfile.ZipFile, sheet: str) -> str:
    sheets = ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    own = next(element for element in sheets if element.get("name") == sheet)
    link = next(value for key, value in own.items() if key.endswith("}id"))
    links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
    target = next(element.attrib["Target"] for element in links if element.get("Id") == link)
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _filled_cells(book: zipfile.ZipFile, member: str) -> Iterator[tuple[bytes, int]]:
    with book.open(member) as file:
        rest = b""
        while block := file.read(2**22):
            whole, _, rest = (rest + block).rpartition(b"row>")
            yield from ((letters, int(row)) for letters, row in _FILLED_CELL.findall(whole))


def refuse(request: Request, sheet: str) -> None:
    """Only the `.xlsx` family is looked at: an `.xls` sheet is too small to do harm."""
    if not zipfile.is_zipfile(request.path):
        return
    with zipfile.ZipFile(request.path) as book:
        if "xl/workbook.xml" not in book.namelist():
            return
        member = _member(book, sheet)
        with book.open(member) as file:
            stated = _DIMENSION.search(file.read(4096))
        # Each filled cell takes several bytes, so an area within the size is mostly filled.
        harmless = max(_HARMLESS_AREA, book.getinfo(member).file_size)
        if stated and _column(stated[1]) * int(stated[2]) <= harmless:
            return
        cells = list(_filled_cells(book, member))
    places = np.array([(_column(letters), row) for letters, row in cells] or [(1, 1)])
    area = int(places.max(axis=0).prod())
    if area > _HARMLESS_AREA and len(cells) < _LEAST_FILLED * area:
        letters, row = cells[(places / places.mean(axis=0)).sum(axis=1).argmax()]
        raise request.error(
            f"the cell {letters.decode()}{row} of sheet {shorten(sheet)} lies far from the table. "
            "Delete it, with any others out there."
        )
