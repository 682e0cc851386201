"""The one way in for a user's file, whatever its format and purpose."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from knnlab.io.formats import find_format
from knnlab.io.readers.matrices import split_vectors, stack_vectors
from knnlab.io.readers.request import Hints, Request
from knnlab.io.spelling import LABEL_HEADERS, TOTALS, normalize_name, parse_vector
from knnlab.io.table import Cells, Column, Table
from knnlab.text.phrases import format_count, make_printable, shorten

# A line of totals is looked for in this many leading columns, of a table that has them all.
_TOTALS_COLUMNS = 3
_MIN_ROWS_WITH_TOTALS = 6


def read_table(
    request: Request, labels_file: Path | None = None, label: str | None = None
) -> Table:
    """Read a file, and the file of its labels if there is one.

    `label` names the column to take from a labels file that has several.
    """
    if labels_file is None:
        return _read_file(request)
    label_table = _read_file(
        Request(labels_file, encoding=request.encoding, hints=Hints(labels_only=True))
    )
    hints = replace(request.hints, needs_labels=False, n_labels=len(label_table))
    table = _read_file(replace(request, hints=hints))
    labels = _extract_labels(label_table.without_blank_columns(), table, label)
    # A copy of the labels among the features would give the answer away.
    columns = [
        column
        for column in table.columns
        if not column.header or normalize_name(column.header) != normalize_name(labels.header)
    ]
    return replace(table, columns=columns, labels=labels)


def _read_file(request: Request) -> Table:
    if not request.path.exists():
        raise request.error("the file does not exist. Check the path.")
    if request.path.is_file() and not request.path.stat().st_size:
        raise request.error("the file is empty. Check that it was saved or downloaded whole.")
    file_format = find_format(request.path)
    if request.transpose and file_format.has_typed_columns:
        raise request.error(
            "its columns have types, so data.transpose cannot transpose it. Save it as CSV."
        )
    table: Table = file_format.read(request)
    if not len(table):
        raise request.error("the file has no rows. Add the data.")
    _refuse_totals(table)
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


def _refuse_totals(table: Table) -> None:
    """Stop at a spreadsheet's last line of sums, which would pass for a row and ruin scaling."""
    if len(table.columns) < _TOTALS_COLUMNS or len(table) < _MIN_ROWS_WITH_TOTALS:
        return
    for position, column in enumerate(table.columns[:_TOTALS_COLUMNS]):
        cells = column.content
        if not isinstance(cells, Cells):
            continue
        is_unique = (cells.codes == cells.codes[-1]).sum() == 1
        if is_unique and normalize_name(cells.distinct[cells.codes[-1]]).rstrip(":") in TOTALS:
            problem = "marks a line of totals, which is not a row of data. Delete that line."
            raise table.cell_error(position, len(table) - 1, problem)


def _extract_labels(label_table: Table, table: Table, label: str | None) -> Column:
    """Return the column of a labels file that has a label for each row of `table`."""
    is_one_line = len(label_table) == 1 and len(label_table.columns) == len(table)
    if is_one_line:
        return Column("", Cells.of(column.cells.texts()[0] for column in label_table.columns))
    if _starts_with_heading(label_table, len(table)):
        texts = [column.cells.texts() for column in label_table.columns]
        columns = [Column(cells[0], Cells.of(cells[1:])) for cells in texts]
        label_table = replace(label_table, columns=columns, has_header=True)
    if len(label_table) != len(table):
        raise label_table.error(
            f"it has {format_count(len(label_table), 'label')}, but {make_printable(table.file)} "
            f"has {format_count(len(table), 'row')}. A labels_file needs one label for each row, "
            "with ? for none."
        )
    position = _find_label_column(label_table, label)
    _check_row_order(label_table, table, position)
    return label_table.columns[position]


def _starts_with_heading(label_table: Table, n_rows: int) -> bool:
    """Return whether the first row never recurs, and is a usual header or one row too many."""
    if label_table.has_header or label_table.is_matrix:
        return False
    cells = label_table.columns[-1].cells
    if (cells.codes == cells.codes[0]).sum() > 1:
        return False
    first_cell = cells.distinct[cells.codes[0]]
    return normalize_name(first_cell) in LABEL_HEADERS or len(label_table) == n_rows + 1


def _find_label_column(label_table: Table, label: str | None) -> int:
    headers = {normalize_name(label)} if label else LABEL_HEADERS
    for position, name in enumerate(label_table.names):
        if normalize_name(name) in headers:
            return position
    n_columns = len(label_table.columns)
    max_columns = 1 if label_table.is_matrix else 2  # Text may have an identifier in front.
    if n_columns > max_columns:
        raise label_table.error(
            f"it has {n_columns} columns, and a labels_file needs one. Save the classes "
            "alone (for one-hot rows, their argmax), or set data.label to their heading."
        )
    return n_columns - 1


def _check_row_order(label_table: Table, table: Table, label_position: int) -> None:
    """Stop if a column that both files have, such as an identifier, differs between them."""
    for position, column in enumerate(label_table.columns):
        if position == label_position or not column.header:
            continue
        position_in_table = table.position_of(column.header)
        if position_in_table is None:
            continue
        expected = table.columns[position_in_table].cells.texts()
        differs = np.array(column.cells.texts()) != np.array(expected)
        if differs.any():
            raise label_table.cell_error(
                position,
                int(differs.argmax()),
                f"is not what that row of {shorten(table.file, 200)} has. Put both files in one "
                "order.",
            )
