"""Giving a table the labels of another file, by an identifier that both have or by position."""

from dataclasses import replace

from knnlab.io.labels.columns import (
    MAX_KEY_COLUMNS,
    canonicalize,
    describe_leftovers,
    find_label_column,
    get_first_cell,
    may_have_header,
    refuse_conflict,
    take_rows,
    with_header,
    with_header_unless_key,
)
from knnlab.io.readers.request import Hints
from knnlab.io.spelling import LABEL_HEADERS, is_id_header, is_number, normalize_name
from knnlab.io.table import Cells, Column, Table
from knnlab.text.phrases import format_count, make_printable, shorten


def add_labels(table: Table, label_table: Table | None, label: str | None, hints: Hints) -> Table:
    """Return the table with the labels of a labels file, if there is one."""
    if label_table is None:
        return table
    label_table = label_table.without_blank_columns()
    keys = None if hints.uses_old_rules else _find_shared_identifier(table, label_table)
    if keys:
        labels, notes = _join_on_identifier(table, label_table, *keys, label)
    else:
        labels, notes = _match_by_position(label_table, table, label), []
    # A copy of the labels among the features would give the answer away.
    columns = [
        column
        for column in table.columns
        if not column.header or normalize_name(column.header) != normalize_name(labels.header)
    ]
    return replace(table, columns=columns, labels=labels, notes=table.notes + notes)


def _find_shared_identifier(table: Table, label_table: Table) -> tuple[int, int] | None:
    """Return the positions in both tables of a column that names rows, unless it is in one order.

    Numbers agree by chance, so they count only under the same header, or under two such as id.
    """
    if len(label_table.columns) < 2 or len(label_table) < 2:
        return None
    for key, key_column in enumerate(label_table.columns[:MAX_KEY_COLUMNS]):
        header = key_column.header or ("" if label_table.has_header else get_first_cell(key_column))
        keys = set(map(canonicalize, key_column.cells.distinct))
        if 2 * len(keys) <= len(label_table):
            continue
        for position, column in enumerate(table.columns):
            has_same_header = bool(header) and normalize_name(column.header) == normalize_name(
                header
            )
            if column.is_sparse or not (has_same_header or position < MAX_KEY_COLUMNS):
                continue
            are_named = has_same_header or (is_id_header(header) and is_id_header(column.header))
            if not are_named and is_number(column.cells.distinct[-1]):
                continue
            cells = column.verbatim_cells
            identifiers = set(map(canonicalize, cells.distinct))
            if not has_same_header and 2 * len(keys & identifiers) <= len(identifiers):
                continue
            listed = key_column.verbatim_cells.texts()
            is_in_order = cells.texts() in (listed, listed[1:])
            return None if is_in_order else (position, key)
    return None


def _join_on_identifier(
    table: Table, label_table: Table, position: int, key: int, label: str | None
) -> tuple[Column, list[str]]:
    """Return each row's label by its identifier, and the notes on that."""
    identifiers = list(map(canonicalize, table.columns[position].verbatim_cells.texts()))
    known = set(identifiers)
    label_table = with_header_unless_key(label_table, key, known)
    label_position = find_label_column(label_table, label, key)
    row_of: dict[str, int] = {}
    for row, cell in enumerate(label_table.columns[key].verbatim_cells.texts()):
        if cell:
            first_row = row_of.setdefault(canonicalize(cell), row)
            refuse_conflict(label_table, key, label_position, (first_row, row))
    name = shorten(table.names[position])
    if known.isdisjoint(row_of):
        raise label_table.error(
            f"none of the values of its column {name} occurs in {make_printable(table.file)}. "
            "Spell them alike in both files."
        )
    unlabelled = [identifier for identifier in identifiers if identifier not in row_of]
    unused = [identifier for identifier in row_of if identifier not in known]
    notes = [f"joined the labels on {name}", *describe_leftovers(unlabelled, unused, "row")]
    return take_rows(label_table.columns[label_position], list(map(row_of.get, identifiers))), notes


def _match_by_position(label_table: Table, table: Table, label: str | None) -> Column:
    """Return the column of a labels file that has a label for each row of `table`."""
    is_one_line = len(label_table) == 1 and len(label_table.columns) == len(table)
    if is_one_line:
        return Column("", Cells.of(column.cells.texts()[0] for column in label_table.columns))
    is_usual_header = normalize_name(get_first_cell(label_table.columns[-1])) in LABEL_HEADERS
    if may_have_header(label_table) and (is_usual_header or len(label_table) == len(table) + 1):
        label_table = with_header(label_table)
    if len(label_table) != len(table):
        raise label_table.error(
            f"it has {format_count(len(label_table), 'label')}, but {make_printable(table.file)} "
            f"has {format_count(len(table), 'row')}. A labels_file needs one label for each row, "
            "with ? for none."
        )
    position = find_label_column(label_table, label)
    _check_row_order(label_table, table, position)
    return label_table.columns[position]


def _check_row_order(label_table: Table, table: Table, label_position: int) -> None:
    """Stop if a column that both files have, but that names no rows, differs between them."""
    for position, column in enumerate(label_table.columns):
        if position == label_position or not column.header:
            continue
        position_in_table = table.position_of(column.header)
        if position_in_table is None:
            continue
        pairs = zip(
            column.cells.texts(), table.columns[position_in_table].cells.texts(), strict=True
        )
        row = next((row for row, (cell, expected) in enumerate(pairs) if cell != expected), None)
        if row is not None:
            problem = (
                f"is not what that row of {shorten(table.file, 200)} has. Put both files in one "
                "order."
            )
            raise label_table.cell_error(position, row, problem)
