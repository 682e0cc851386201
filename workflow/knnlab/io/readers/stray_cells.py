"""Refusing a sheet with a cell far from its table, before the empty space between is loaded."""

import re
import zipfile
from collections.abc import Iterator
from functools import cache, reduce
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from knnlab.io.readers import open_document
from knnlab.io.readers.request import Request
from knnlab.text.phrases import shorten

_HARMLESS_AREA, _LEAST_FILLED = 2_000_000, 0.01
_DIMENSION = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>\s*<(?!/)')


@cache
def _column(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)


def _member(book: zipfile.ZipFile, sheet: str) -> str:
    sheets = ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    own = next(element for element in sheets if element.get("name") == sheet)
    link = next(value for key, value in own.items() if key.endswith("}id"))
    links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
    target = next(element.attrib["Target"] for element in links if element.get("Id") == link)
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _letters(column: int) -> str:
    rest, last = divmod(column - 1, 26)
    return (_letters(rest) if rest else "") + chr(ord("A") + last)


def _scattered_cells(path: Path, sheet: str) -> Iterator[tuple[int, int]]:
    """The row and column, from 1, of an `.xlsx` sheet's filled cells; none if it is compact."""
    with zipfile.ZipFile(path) as book:
        member = _member(book, sheet)
        with book.open(member) as file:
            rest = file.read(4096)
            stated = _DIMENSION.search(rest)
            # Each filled cell takes several bytes, so an area within the size is mostly filled.
            harmless = max(_HARMLESS_AREA, book.getinfo(member).file_size)
            if stated and _column(stated[1]) * int(stated[2]) <= harmless:
                return
            while text := rest + (block := file.read(2**22)):
                whole, _, rest = text.rpartition(b"row>") if block else (text, b"", b"")
                yield from ((int(row), _column(own)) for own, row in _FILLED_CELL.findall(whole))


def refuse(request: Request, sheet: str) -> None:
    """An `.xls` file, which is no zip, is too small to do harm."""
    if open_document.is_one(request.path):
        cells = [(r + 1, c + 1) for r, c in open_document.scattered_cells(request.path, sheet)]
    else:
        cells = (
            list(_scattered_cells(request.path, sheet)) if zipfile.is_zipfile(request.path) else []
        )
    places = np.array(cells or [(1, 1)])
    area = int(places.max(axis=0).prod())
    if area > _HARMLESS_AREA and len(cells) < _LEAST_FILLED * area:
        row, column = cells[(places / places.mean(axis=0)).sum(axis=1).argmax()]
        raise request.error(
            f"the cell {_letters(column)}{row} of sheet {shorten(sheet)} lies far from the table. "
            "Delete it, with any others out there."
        )
