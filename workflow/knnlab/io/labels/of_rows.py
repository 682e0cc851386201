"""Giving a table the labels of another file, by an identifier that both have or by position."""

from dataclasses import dataclass, replace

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
from knnlab.text.translation import Message, compose


@dataclass(frozen=True)
class _SharedIdentifier:
    """The positions of a column that names the rows of both the table and its labels file."""

    in_table: int
    in_labels: int


def add_labels(table: Table, label_table: Table | None, label: str | None, hints: Hints) -> Table:
    """Return the table with the labels of a labels file, if there is one."""
    if label_table is None:
        return table
    label_table = label_table.without_blank_columns()
    shared = None if hints.uses_old_rules else _find_shared_identifier(table, label_table)
    notes: list[Message] = []
    if shared is None:
        labels = _match_by_position(label_table, table, label)
    elif _are_in_one_order(table.columns[shared.in_table], label_table.columns[shared.in_labels]):
        # An identifier may then repeat, with another label each time.
        labels = _match_by_position(label_table, table, label, shared.in_labels)
    else:
        labels, notes = _join_on_identifier(table, label_table, shared, label)
    # A copy of the labels among the features would give the answer away.
    columns = [
        column
        for column in table.columns
        if not column.header or normalize_name(column.header) != normalize_name(labels.header)
    ]
    return replace(table, columns=columns, labels=labels, notes=table.notes + notes)


def _find_shared_identifier(table: Table, label_table: Table) -> _SharedIdentifier | None:
    """Return the first column that names the rows of both files, if there is one."""
    if len(label_table.columns) < 2 or len(label_table) < 2:
        return None
    for key, key_column in enumerate(label_table.columns[:MAX_KEY_COLUMNS]):
        header = key_column.header or ("" if label_table.has_header else get_first_cell(key_column))
        keys = set(map(canonicalize, key_column.cells.distinct))
        if 2 * len(keys) <= len(label_table):
            continue
        for position, column in enumerate(table.columns):
            if column.is_sparse:
                continue
            if header and normalize_name(column.header) == normalize_name(header):
                return _SharedIdentifier(position, key)
            if position < MAX_KEY_COLUMNS and _holds_keys(column, keys, header):
                return _SharedIdentifier(position, key)
    return None


def _holds_keys(column: Column, keys: set[str], key_header: str) -> bool:
    """Return whether a table's column holds the `keys` that a labels file has under another name.

    Numbers agree by chance. So they count only in a column such as id, and only if the keys have
    such a header too or include them all. Under an empty header, the keys are row numbers.
    """
    are_numbers = is_number(column.cells.distinct[-1])
    if are_numbers and not (key_header and is_id_header(column.header)):
        return False
    identifiers = set(map(canonicalize, column.verbatim_cells.distinct))
    if are_numbers and not is_id_header(key_header):
        return identifiers <= keys and len(identifiers) == len(column.cells)
    return 2 * len(keys & identifiers) > len(identifiers)


def _are_in_one_order(column: Column, key_column: Column) -> bool:
    """Return whether two columns are equal, but for a header that the second may still hold."""
    keys = key_column.verbatim_cells.texts()
    return column.verbatim_cells.texts() in (keys, keys[1:])


def _join_on_identifier(
    table: Table, label_table: Table, shared: _SharedIdentifier, label: str | None
) -> tuple[Column, list[Message]]:
    """Return each row's label by its identifier, and the notes on that."""
    position = shared.in_table
    key = shared.in_labels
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
    notes = [compose("joined the labels on {column}", column=name)]
    notes += describe_leftovers(unlabelled, unused, are_files=False)
    return take_rows(label_table.columns[label_position], list(map(row_of.get, identifiers))), notes


def _match_by_position(
    label_table: Table, table: Table, label: str | None, key: int | None = None
) -> Column:
    """Return the labels of a file that has one for each row of `table`, and any `key` column."""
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
    position = find_label_column(label_table, label, key)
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
