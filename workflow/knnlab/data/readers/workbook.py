"""Excel and OpenDocument workbooks."""

import itertools
from collections.abc import Sequence

from python_calamine import CalamineWorkbook

from knnlab.data.readers import grid
from knnlab.data.readers.lines import Line
from knnlab.data.readers.request import Request
from knnlab.data.spelling import is_number
from knnlab.data.table import Table, fold, number_text
from knnlab.text import listing, shorten, suggestion


def _text(value: object, decimal: str, amid_commas: bool) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if not isinstance(value, float):
        return str(value)
    text = number_text(value)
    # Beside text such as 0,5 a stored 1.234 must not look like a number in the thousands.
    padding = "0" * (amid_commas and text[-4:-3] == ".")
    return text.replace(".", decimal) + padding


def _lines(rows: Sequence[Sequence[object]], decimal: str) -> list[Line]:
    amid_commas = any(
        isinstance(v, str) and "," in v and is_number(v.strip()) for row in rows for v in row
    )
    texts = ([_text(value, decimal, amid_commas) for value in row] for row in rows)
    return list(grid.filled_lines(enumerate(texts, 1)))


def _sheets(names: list[str], request: Request) -> list[str]:
    if request.sheet is None:
        return names
    by_position = {str(i): name for i, name in enumerate(names, 1)}
    if name := (by_position | {fold(name): name for name in names}).get(fold(request.sheet)):
        return [name]
    raise request.error(
        f"data.sheet names {shorten(request.sheet)}, which is not there."
        f"{suggestion(request.sheet, names)} Use one of {listing(names)}."
    )


def read(request: Request) -> Table:
    lines: list[Line] = []
    with request.library("a workbook"), request.path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
        for name in _sheets(book.sheet_names, request):
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            found = _lines(sheet.to_python(skip_empty_area=False), request.decimal or ".")
            # A cover sheet with a line or two of notes is not data.
            if sum(sum(map(bool, line.cells)) > 1 for line in found[:100]) > 1:
                lines = found
                break
            lines = lines or found
    rest = iter(lines)
    head, layout = grid.look_ahead(rest, request)
    return grid.build(itertools.chain(head, rest), layout, request, None)
