"""Reading one file by the reader of its format, and checking the table."""

from dataclasses import replace

from knnlab.io.bit_strings import unpack_bit_strings
from knnlab.io.formats import find_format
from knnlab.io.readers.matrices import split_vectors, stack_vectors
from knnlab.io.readers.request import Request
from knnlab.io.spelling import TOTALS, normalize_name, parse_vector
from knnlab.io.table import Cells, Column, Table

# A line of totals is looked for in this many leading columns.
_TOTALS_COLUMNS = 3
_MIN_ROWS_WITH_TOTALS = 6


def read_file(request: Request) -> Table:
    """Read a file, which may lie inside an archive."""
    file_format = find_format(request.path)
    if request.transpose and file_format.has_typed_columns:
        raise request.error(
            "its columns have types, so data.transpose cannot transpose it. Save it as CSV."
        )
    if request.opener and file_format.needs_path:
        raise request.error("this format cannot be read inside an archive. Unpack it.")
    return check_rows(file_format.read(request), request)


def check_rows(table: Table, request: Request) -> Table:
    """Refuse a table without rows or with a line of totals, and split any vectors or bits."""
    if not len(table):
        raise request.error("the file has no rows. Add the data.")
    _refuse_totals(table)
    table = unpack_bit_strings(table, request.hints.bit_lengths, kept=request.hints.as_text)
    columns = [element for column in table.columns for element in _unpack_vectors(column)]
    return replace(table, columns=columns)


def _unpack_vectors(column: Column) -> list[Column]:
    """Split a column of cells such as [0.1, 0.2], as pandas writes embeddings. Keep any other."""
    if column.is_sparse or column.role:
        return [column]
    cells = column.content
    if not isinstance(cells, Cells) or 2 * len(cells.distinct) <= len(cells):
        return [column]
    vectors = stack_vectors(map(parse_vector, cells.distinct))
    if vectors is None:
        return [column]
    return split_vectors(column.header, vectors[cells.codes])


def _ends_in_sum(column: Column) -> bool:
    """Return whether a column's last cell is the sum of the whole numbers above it."""
    cells = column.content
    if not isinstance(cells, Cells) or not all(map(str.isdecimal, cells.distinct)):
        return False
    *numbers, last = map(float, cells.texts())
    return sum(numbers) == last > max(numbers)


def _refuse_totals(table: Table) -> None:
    """Stop at a spreadsheet's last line of sums, which would pass for a row and ruin scaling."""
    if len(table) < _MIN_ROWS_WITH_TOTALS:
        return
    # In a narrow table, "Average" may be a message. It is not if its label is a sum.
    if len(table.columns) < _TOTALS_COLUMNS and not any(map(_ends_in_sum, table.columns)):
        return
    for position, column in enumerate(table.columns[:_TOTALS_COLUMNS]):
        cells = column.content
        if not isinstance(cells, Cells):
            continue
        is_unique = (cells.codes == cells.codes[-1]).sum() == 1
        if is_unique and normalize_name(cells.distinct[cells.codes[-1]]).rstrip(":") in TOTALS:
            problem = "marks a line of totals, which is not a row of data. Delete that line."
            raise table.cell_error(position, len(table) - 1, problem)
