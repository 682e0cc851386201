"""Excel and OpenDocument workbooks."""

from collections.abc import Sequence
from dataclasses import replace

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    SheetVisibleEnum,
)

from knnlab.io.readers import grid, open_document, stray_cells
from knnlab.io.readers.lines import Line
from knnlab.io.readers.request import Request
from knnlab.io.spelling import is_number
from knnlab.io.table import Table, fold, number_text
from knnlab.text.phrases import format_count, format_list, shorten, suggest_spelling


def _text(value: object, decimal: str, amid_commas: bool) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if not isinstance(value, float):
        return str(value)
    text = number_text(value)
    # Beside text such as 0,5 a stored 1.234 must not look like a number in the thousands.
    padding = "0" * (amid_commas and text[-4:-3] == ".")
    return text.replace(".", decimal) + padding


def _lines(rows: Sequence[Sequence[object]], request: Request) -> list[Line]:
    filled = [(number, row) for number, row in enumerate(rows, 1) if row.count("") < len(row)]
    amid_commas = "," in request.hints.marks or any(
        isinstance(v, str) and "," in v and is_number(v.strip()) for _, row in filled for v in row
    )
    decimal = request.decimal or "."
    texts = ((n, [_text(value, decimal, amid_commas) for value in row]) for n, row in filled)
    return list(grid.filled_lines(texts))


def _sheets(book: CalamineWorkbook, request: Request) -> list[str]:
    names = book.sheet_names
    if request.sheet is None:
        return [own.name for own in book.sheets_metadata if own.visible == SheetVisibleEnum.Visible]
    by_position = {str(i): name for i, name in enumerate(names, 1)}
    if name := (by_position | {fold(name): name for name in names}).get(fold(request.sheet)):
        return [name]
    raise request.error(
        f"data.sheet names {shorten(request.sheet)}, which is not there."
        f"{suggest_spelling(request.sheet, names)} Use one of {format_list(names)}."
    )


def _first_table(book: CalamineWorkbook, request: Request) -> tuple[CalamineSheet, list[Line]]:
    names, notes = _sheets(book, request), []
    for name in names:
        stray_cells.refuse(request, name)
        sheet = book.get_sheet_by_name(
            name, load_merged_cells=not open_document.is_one(request.path)
        )
        lines = _lines(sheet.to_python(skip_empty_area=False), request)
        # A cover sheet with a line or two of notes is not data.
        if sum(sum(map(bool, line.cells)) > 1 for line in lines[:100]) > 1:
            return sheet, lines
        notes.append((sheet, lines))
    if request.sheet is None and (hidden := [n for n in book.sheet_names if n not in names]):
        raise request.error(
            f"no visible sheet has a table. Set data.sheet to use a hidden one: {format_list(hidden)}."
        )
    return next((note for note in notes if note[1]), notes[0])


def _unmerge(sheet: CalamineSheet, lines: list[Line], request: Request) -> int:
    """Give every cell of a merged range its value. Returns how many ranges there were."""
    if open_document.is_one(request.path):
        ranges = open_document.merged_ranges(request.path, sheet.name)
    else:
        ranges = sheet.merged_cell_ranges
    cells, found = {line.number - 1: line.cells for line in lines}, 0
    for (top, left), (bottom, right) in reversed(ranges):  # pandas writes some that overlap.
        # A caption that is merged across the table is no value of each column.
        if top in cells and left < len(cells[top]) and sum(map(bool, cells[top])) > 1:
            value, found = cells[top][left], found + 1
            for row in filter(None, map(cells.get, range(top, min(bottom + 1, lines[-1].number)))):
                row[left : right + 1] = [cell or value for cell in row[left : right + 1]]
    return found


def read(request: Request) -> Table:
    with request.library("a workbook"), request.path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
        sheet, lines = _first_table(book, request)

    def mend(lines: list[Line]) -> list[str]:
        merged = _unmerge(sheet, lines, request)
        return [
            f"gave each cell of {format_count(merged, 'merged range')} the range's value"
        ] * bool(merged)

    notes = mend(lines) if request.transpose else []
    table = grid.table_of(lines, request, (lambda lines: []) if request.transpose else mend)
    if request.sheet is None and len(book.sheet_names) > 1:
        others = format_list(name for name in book.sheet_names if name != sheet.name)
        notes.append(f"read the sheet {shorten(sheet.name)}, and not {others} (see data.sheet)")
    return replace(table, notes=table.notes + notes)
