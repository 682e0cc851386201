"""The reader of Excel and OpenDocument workbooks."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from knnlab.io.readers import grid, open_document
from knnlab.io.readers.lines import Line
from knnlab.io.readers.request import Request
from knnlab.io.readers.stray_cells import refuse_stray_cells
from knnlab.io.spelling import is_number, normalize_name
from knnlab.io.table import Table, format_stored_number
from knnlab.text.phrases import (
    compose_count,
    compose_list,
    format_list,
    shorten,
    suggest_spelling,
)
from knnlab.text.translation import Message, compose

_SAMPLED_LINES = 100  # To tell whether a sheet holds a table.


def read(request: Request) -> Table:
    """Read the sheet that `data.sheet` names, or else the first visible one with a table."""
    with request.reading_as("a workbook"), request.path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
        sheet, lines = _find_table(book, request)
    fill_merged_ranges = partial(_fill_merged_ranges, sheet, request)
    if request.transpose:
        notes = fill_merged_ranges(lines)
        table = grid.make_table(lines, request)
    else:
        notes = []
        table = grid.make_table(lines, request, fill_merged_ranges)
    if request.sheet is None and len(book.sheet_names) > 1:
        others = compose_list(name for name in book.sheet_names if name != sheet.name)
        template = "read the sheet {sheet}, and not {others} (see data.sheet)"
        notes.append(compose(template, sheet=shorten(sheet.name), others=others))
    return replace(table, notes=table.notes + notes)


def _format_cell(value: object, decimal: str, has_decimal_commas: bool) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if not isinstance(value, float):
        return str(value)
    text = format_stored_number(value)
    if has_decimal_commas and text[-4:-3] == ".":
        text += "0"  # Beside text such as 0,5 a stored 1.234 must not look like thousands.
    return text.replace(".", decimal)


def _make_lines(rows: Sequence[Sequence[object]], request: Request) -> list[Line]:
    filled = {number: row for number, row in enumerate(rows, 1) if row.count("") < len(row)}
    has_decimal_commas = "," in request.hints.marks or any(
        isinstance(value, str) and "," in value and is_number(value.strip())
        for row in filled.values()
        for value in row
    )
    decimal = request.decimal or "."
    texts = (
        (number, [_format_cell(value, decimal, has_decimal_commas) for value in row])
        for number, row in filled.items()
    )
    return list(grid.keep_filled_lines(texts))


def _list_sheets(book: CalamineWorkbook, request: Request) -> list[str]:
    """Return the sheet that `data.sheet` names, or else the visible ones."""
    if request.sheet is None:
        sheets = book.sheets_metadata
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    names = book.sheet_names
    by_reference = {str(position): name for position, name in enumerate(names, 1)}
    by_reference |= {normalize_name(name): name for name in names}
    if normalize_name(request.sheet) not in by_reference:
        raise request.error(
            f"data.sheet names {shorten(request.sheet)}, which is not there."
            f"{suggest_spelling(request.sheet, names)} Use one of {format_list(names)}."
        )
    return [by_reference[normalize_name(request.sheet)]]


def _find_table(book: CalamineWorkbook, request: Request) -> tuple[CalamineSheet, list[Line]]:
    """Return the first sheet with a table, or else the first with any cell, and its lines."""
    names = _list_sheets(book, request)
    knows_merged_cells = not open_document.is_open_document(request.path)
    without_table = []
    for name in names:
        refuse_stray_cells(request, name)
        sheet = book.get_sheet_by_name(name, load_merged_cells=knows_merged_cells)
        lines = _make_lines(sheet.to_python(skip_empty_area=False), request)
        # A cover sheet with a line or two of notes is not data.
        if sum(_has_several_cells(line.cells) for line in lines[:_SAMPLED_LINES]) > 1:
            return sheet, lines
        without_table.append((sheet, lines))
    hidden = [name for name in book.sheet_names if name not in names]
    if request.sheet is None and hidden:
        raise request.error(
            "no visible sheet has a table. Set data.sheet to use a hidden one: "
            f"{format_list(hidden)}."
        )
    return next(((sheet, lines) for sheet, lines in without_table if lines), without_table[0])


def _has_several_cells(cells: list[str]) -> bool:
    return sum(map(bool, cells)) > 1


def _fill_merged_ranges(sheet: CalamineSheet, request: Request, lines: list[Line]) -> list[Message]:
    """Give every cell of a merged range its value, and return a note if there were any."""
    if open_document.is_open_document(request.path):
        ranges = open_document.list_merged_ranges(request.path, sheet.name)
    else:
        ranges = sheet.merged_cell_ranges
    rows = {line.number - 1: line.cells for line in lines}
    n_filled = 0
    for (top, left), (bottom, right) in reversed(ranges):  # pandas writes some that overlap.
        # A caption that is merged across the table is no value of each column.
        if top not in rows or left >= len(rows[top]) or not _has_several_cells(rows[top]):
            continue
        value = rows[top][left]
        span = slice(left, right + 1)
        for index in range(top, min(bottom + 1, lines[-1].number)):
            if index in rows:
                rows[index][span] = [cell or value for cell in rows[index][span]]
        n_filled += 1
    if not n_filled:
        return []
    ranges_filled = compose_count(n_filled, "merged range")
    return [compose("gave each cell of {ranges} the range's value", ranges=ranges_filled)]
