"""Finding the header and the labels of a labels file, and taking its rows by their keys."""

import unicodedata
from collections.abc import Container
from dataclasses import replace

from knnlab.io.file_names import IMAGE_ENDINGS, get_ending
from knnlab.io.spelling import LABEL_HEADERS, is_id_header, normalize_name
from knnlab.io.table import Cells, Column, Table
from knnlab.text.phrases import compose_count, compose_list, quote_cell
from knnlab.text.translation import Message, compose

MAX_KEY_COLUMNS = 10  # The first ones of a table, in which an identifier is looked for.


def canonicalize(cell: str) -> str:
    """Return a name or identifier in the form in which two are compared, where 007 is 7."""
    text = unicodedata.normalize("NFC", cell).replace("\\", "/").removeprefix("./")
    return (text.lstrip("0") or "0") if text.isdecimal() else text


def with_header(label_table: Table) -> Table:
    """Return a labels file whose first row is its header."""
    texts = [column.cells.texts() for column in label_table.columns]
    columns = [Column(cells[0], Cells.of(cells[1:])) for cells in texts]
    find_line = label_table.find_line
    return replace(
        label_table,
        columns=columns,
        has_header=True,
        find_line=find_line and (lambda row: find_line(row + 1)),
    )


def get_first_cell(column: Column) -> str:
    """Return a column's cell in the first row."""
    return column.cells.distinct[int(column.cells.codes[0])]


def may_have_header(label_table: Table) -> bool:
    """Return whether the first row of a labels file could be a header.

    A labels file of text is read as if it had none, because only the data can tell.
    """
    if label_table.has_header or label_table.is_matrix or len(label_table) < 2:
        return False
    cells = label_table.columns[-1].cells
    return bool((cells.codes == cells.codes[0]).sum() == 1)


def with_header_unless_key(label_table: Table, position: int, keys: Container[str]) -> Table:
    """Take the first row for a header if it holds no key, nor any label that another row has."""
    first_key = get_first_cell(label_table.columns[position])
    is_key = canonicalize(first_key) in keys or get_ending(first_key) in IMAGE_ENDINGS
    return with_header(label_table) if may_have_header(label_table) and not is_key else label_table


def find_label_column(label_table: Table, label: str | None, key: int | None = None) -> int:
    """Return the position of the labels. `label` is their header, and `key` names the rows."""
    headers = {normalize_name(label)} if label else LABEL_HEADERS
    others = [position for position in range(len(label_table.columns)) if position != key]
    for position in others:
        if normalize_name(label_table.names[position]) in headers:
            return position
    if key is not None and label_table.has_header:
        headers_at = {position: label_table.columns[position].header for position in others}
        named = [i for i, header in headers_at.items() if header and not is_id_header(header)]
        others = named or others
    # Without a key, a text file may still have a column of row numbers in front of its labels.
    max_columns = 1 if label_table.is_matrix or key is not None else 2
    if len(others) > max_columns:
        raise label_table.error(
            f"it has {len(label_table.columns)} columns, and a labels_file needs one. Save the "
            "classes alone (for one-hot rows, their argmax), or set data.label to their heading."
        )
    return others[-1]


def take_rows(column: Column, rows: list[int | None]) -> Column:
    """Return a column's cells in those rows, where None gives an empty one."""
    texts = column.verbatim_cells.texts()
    cells = Cells.of("" if row is None else texts[row] for row in rows)
    return Column(column.header, cells, column.declared and "category")


def refuse_conflict(
    label_table: Table, key: int, label_position: int | None, rows: tuple[int, int]
) -> None:
    """Stop if two rows of a labels file that name the same thing give it different labels."""
    if label_position is None:
        return
    codes = label_table.columns[label_position].cells.codes
    if codes[rows[0]] != codes[rows[1]]:
        problem = f"has another label in {label_table.describe_row(rows[0])}. Keep one of them."
        raise label_table.cell_error(key, rows[1], problem)


def describe_leftovers(unlabelled: list[str], unused: list[str], are_files: bool) -> list[Message]:
    """Return notes on the rows or files without a label, and on the labels without one of those."""
    notes = []
    if unlabelled:
        examples = compose_list(map(quote_cell, unlabelled), 3)
        rows = compose_count(len(unlabelled), "file" if are_files else "row")
        notes.append(
            compose("found no label for {rows} ({examples})", rows=rows, examples=examples)
        )
    if unused:
        examples = compose_list(map(quote_cell, unused), 3)
        if are_files:
            template = "found no file for {names} listed ({examples})"
        else:
            template = "found no row for {names} listed ({examples})"
        notes.append(compose(template, names=compose_count(len(unused), "name"), examples=examples))
    return notes
