"""Finding the label and the points in a table whose rows are time series."""

import re

from knnlab.errors import KnnlabError
from knnlab.io.numbers import NumberReader
from knnlab.io.table import Table
from knnlab.schema import kinds
from knnlab.schema.classes import is_unlabelled
from knnlab.schema.columns import Schema
from knnlab.schema.kinds import ColumnKind
from knnlab.schema.settings import ColumnSettings
from knnlab.schema.task import is_measurement
from knnlab.schema.vocabulary import canonicalize
from knnlab.text.phrases import format_count, shorten


def choose_first_column(table: Table, settings: ColumnSettings, available: list[int]) -> int:
    """Return the first column as the label, as the UCR archive has it, unless that is doubtful."""
    first = available[0]
    last = available[-1]
    reader = NumberReader(table, settings.missing)
    first_kind = kinds.infer_kind(reader, first)
    ends_in_text = kinds.infer_kind(reader, last) in ("category", "many_values")
    is_doubtful = first_kind == "identifier" or (first != last and ends_in_text)
    if is_doubtful or (settings.task is None and is_measurement(table, first)):
        raise table.error(
            "series without a header have their label first, but the first column does not look "
            "like the class. Set data.label to first or last, or name a labels_file."
        )
    return first


def choose_points(table: Table, kind_of: dict[int, ColumnKind]) -> list[int]:
    """Return the columns from the first that holds numbers to the last that does."""
    numeric = [position for position, kind in kind_of.items() if kind == "number"]
    if not numeric:
        raise table.error("its rows are read as series, but no column holds numbers.")
    points = [position for position in kind_of if numeric[0] <= position <= numeric[-1]]
    return [position for position in points if not kinds.has_identifier_header(table, position)]


def find_points_by_name(table: Table, schema: Schema, positions: dict[str, int]) -> list[int]:
    """Return a later table's points, given the `positions` of the training file's columns in it.

    Its series may end sooner, or go on in further columns that are named alike, as t101 is.
    """
    names = _list_point_names(schema)
    n_points = max((i + 1 for i, name in enumerate(names) if name in positions), default=1)
    for name in names[:n_points]:
        if name not in positions:
            raise table.error(f"the column {shorten(name)} is missing. Add it or rename one.")
    used = {positions[name] for name in positions if schema.left_out.get(name) != "empty"}
    further = [
        position
        for position, name in enumerate(table.names)
        if position not in used and _remove_numbers(name) == _remove_numbers(names[-1])
    ]
    return [positions[name] for name in names[:n_points]] + further


def _remove_numbers(name: str) -> str:
    return re.sub(r"\d+(\.\d+)?", "#", name).casefold()


def _list_point_names(schema: Schema) -> list[str]:
    """Return the training file's points. The features go on as far as a test file's series do."""
    columns = set(schema.columns)
    return [name for name in schema.names if name in columns]


def find_points_by_position(
    table: Table, schema: Schema, needs_label: bool
) -> tuple[dict[str, int], list[int]]:
    """Return the positions of a later table's other columns by name, and those of its points.

    The other columns stand before and after the points as in training. New rows may lack them.
    """
    width = len(table.columns)
    names = _list_point_names(schema)
    if not needs_label and width == len(names):
        _refuse_label_as_point(table, schema, names)
        return {}, list(range(width))
    point_names = set(names)
    order = [name for name in schema.columns if schema.left_out.get(name) != "empty"]
    if schema.labels_apart:
        order.insert(0, schema.label)
    span = order[order.index(names[0]) : order.index(names[-1]) + 1]
    if span != names and width != len(order):
        raise table.error("its columns cannot be matched by position. Give both files a header.")

    def locate(columns: list[str]) -> dict[str, int]:
        first_point = columns.index(names[0])
        return {
            name: i if i < first_point else i + width - len(columns)
            for i, name in enumerate(columns)
            if name not in point_names
        }

    positions = locate(order)
    if not (needs_label or _has_labels(table, schema, positions, len(order))):
        positions = locate([name for name in order if name not in schema.label_columns])
    if width <= len(positions):
        raise table.error(f"it has only {format_count(width, 'column')}, and so no series.")
    return positions, sorted(set(range(width)) - set(positions.values()))


def _has_labels(table: Table, schema: Schema, positions: dict[str, int], full_width: int) -> bool:
    """Return whether new rows have a label in the place that `positions` gives it."""
    width = len(table.columns)
    if table.labels or (table.is_matrix and schema.labels_apart) or width <= len(positions):
        return False
    if schema.task == "classification" and not schema.one_hot:
        n_known, n_unknown = _count_classes(table, schema, positions[schema.label])
        if n_unknown == 0 or (width == full_width and n_known >= n_unknown):
            return True
        if width != full_width and n_known <= max(1, n_unknown):
            return False
    elif width in (full_width, full_width - len(schema.label_columns)):
        return width == full_width
    raise _ask_about_label(table)


def _refuse_label_as_point(table: Table, schema: Schema, point_names: list[str]) -> None:
    """Stop if new rows as wide as a training series seem to be a class and a shorter series."""
    if schema.task != "classification" or schema.one_hot or schema.labels_apart:
        return
    if table.labels or len(point_names) < 2:
        return
    is_label_first = schema.columns.index(schema.label) < schema.columns.index(point_names[0])
    outer, inner = (0, 1) if is_label_first else (-1, -2)
    n_known, n_unknown = _count_classes(table, schema, outer)
    _, n_unknown_beside = _count_classes(table, schema, inner)
    # Series may all start at one value that is also a class, or have only such values.
    if n_known > 1 and n_unknown == 0 and n_unknown_beside > 0:
        raise _ask_about_label(table)


def _count_classes(table: Table, schema: Schema, position: int) -> tuple[int, int]:
    """Return how many of a column's distinct values are classes, and how many are not."""
    cells = table.columns[position].cells.distinct
    values = {canonicalize(cell.casefold()) for cell in cells if not is_unlabelled(cell)}
    classes = {canonicalize(name.casefold()) for name in schema.classes}
    return len(values & classes), len(values - classes)


def _ask_about_label(table: Table) -> KnnlabError:
    return table.error(
        f"it has {format_count(len(table.columns), 'column')}, and it is not clear whether one of "
        "them is the label. Give it the training file's columns, with ? for the label, or save the "
        "series as a .ts file."
    )
