"""Excel and OpenDocument workbooks."""

import itertools

from python_calamine import CalamineWorkbook

from knnlab.data.readers import grid
from knnlab.data.readers.header import Line
from knnlab.data.readers.request import Request
from knnlab.data.table import Table, fold, number_text
from knnlab.text import listing, shorten, suggestion


def _text(value: object, decimal: str) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    return number_text(value).replace(".", decimal) if isinstance(value, float) else str(value)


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
            rows = sheet.to_python(skip_empty_area=False)
            texts = ([_text(value, request.decimal or ".") for value in row] for row in rows)
            found = list(grid.filled_lines(enumerate(texts, 1)))
            # A cover sheet with a line or two of notes is not data.
            if sum(sum(map(bool, line.cells)) > 1 for line in found[:100]) > 1:
                lines = found
                break
            lines = lines or found
    rest = iter(lines)
    head, layout = grid.look_ahead(rest, request)
    return grid.build(itertools.chain(head, rest), layout, request, None)
