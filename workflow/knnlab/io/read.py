"""The one way in for a user's file, whatever its format and purpose."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from knnlab.io.formats import reader_of
from knnlab.io.readers.matrices import stacked, vector_columns
from knnlab.io.readers.request import Hints, Request
from knnlab.io.spelling import LABEL_HEADERS, TOTALS, vector
from knnlab.io.table import Cells, Column, Table, fold
from knnlab.schema.align import layouts
from knnlab.schema.columns import Choices, Schema
from knnlab.text.phrases import format_count, make_printable, shorten


def first_hints(choices: Choices) -> Hints:
    spelt = [
        *choices.label,
        *filter(None, [choices.group]),
        *choices.categorical,
        *choices.id,
        *choices.text,
    ]
    named = {fold(name) for name in (*spelt, *choices.features, *choices.drop)}
    if choices.names:  # The file itself knows those columns by their positions alone.
        places = {fold(name): str(i) for i, name in enumerate(choices.names, 1)}
        spelt, named = [places.get(fold(name), name) for name in spelt], set()
    positions = {name for name in named if name.isdecimal() or name in ("first", "last")}
    return Hints(
        names=frozenset(named - positions),
        as_text=frozenset(map(fold, spelt)),
        missing=frozenset(text.casefold() for text in choices.missing),
        asks=not choices.archived,
        has_positions=bool(positions - set(map(fold, choices.label))),
        archived_features=frozenset(choices.archived.features if choices.archived else ()),
    )


def later_hints(schema: Schema, labelled: bool, asks: bool = True) -> Hints:
    """For a file that follows the first."""
    categories = [feature for feature in schema.features if feature.kind == "category"]
    spelt = {
        *schema.label_columns,
        *schema.identifiers,
        *filter(None, [schema.group]),
        *(f.name for f in categories),
    }
    orders = layouts(schema, needs_label=False)
    places = {str(i) for names in orders for i, name in enumerate(names, 1) if name in spelt}
    return Hints(
        names=frozenset(map(fold, schema.columns)),
        values=frozenset([*schema.classes, *(name for f in categories for name in f.categories)]),
        widths=frozenset(map(len, orders)),
        as_text=frozenset(map(fold, spelt | places)),
        missing=frozenset(text.casefold() for text in schema.missing),
        marks=schema.decimal_marks,
        asks=asks,
        needs_labels=labelled,
        features=len(schema.features),
        is_text=bool(schema.cuts),
        picture=schema.picture,
    )


def _reader(path: Path) -> Callable[[Request], Table]:
    """Each is imported only when it is needed, as their libraries are slow to load."""
    match reader_of(path):
        case "workbook":
            from knnlab.io.readers.workbook import read
        case "folder":
            from knnlab.io.readers.folder import read
        case "matlab":
            from knnlab.io.readers.matlab import read
        case "numpy_files":
            from knnlab.io.readers.numpy_files import read
        case "parquet":
            from knnlab.io.readers.parquet import read
        case "weka":
            from knnlab.io.readers.weka import read
        case _:
            from knnlab.io.readers.delimited import read
    return read


def _read(request: Request) -> Table:
    if not request.path.exists():
        raise request.error("the file does not exist. Check the path.")
    if request.path.is_file() and not request.path.stat().st_size:
        raise request.error("the file is empty. Check that it was saved or downloaded whole.")
    if request.transpose and reader_of(request.path) in ("parquet", "weka"):
        raise request.error(
            "its columns have types, so data.transpose cannot turn it. Save it as CSV."
        )
    table = _reader(request.path)(request)
    if not len(table):
        raise request.error("the file has no rows. Add the data.")
    _refuse_totals(table)
    return replace(table, columns=[own for c in table.columns for own in _unpacked(c)])


def _unpacked(column: Column) -> list[Column]:
    """A column with a vector such as [0.1, 0.2] in each cell, as pandas writes embeddings."""
    cells = None if column.is_sparse or column.role else column.content
    if not isinstance(cells, Cells) or 2 * len(cells.distinct) <= len(cells):
        return [column]
    vectors = stacked(map(vector, cells.distinct))
    return [column] if vectors is None else vector_columns(column.header, vectors[cells.codes])


def _refuse_totals(table: Table) -> None:
    """A spreadsheet's last line of sums would pass for a row, and ruin the scaling."""
    for position, column in enumerate(table.columns[:3] if len(table.columns) > 2 else []):
        cells = column.content
        if isinstance(cells, Cells) and len(table) > 5:
            alone = (cells.codes == cells.codes[-1]).sum() == 1
            if alone and fold(cells.distinct[cells.codes[-1]]).rstrip(":") in TOTALS:
                problem = "marks a line of totals, which is no row of data. Delete that line."
                raise table.cell_error(position, len(table) - 1, problem)


def read_table(
    request: Request, labels_file: Path | None = None, label: str | None = None
) -> Table:
    """`label` picks the column of a labels file that has several."""
    if labels_file is None:
        return _read(request)
    apart = _read(Request(labels_file, encoding=request.encoding, hints=Hints(labels_only=True)))
    hints = replace(request.hints, needs_labels=False, rows=len(apart))
    table = _read(replace(request, hints=hints))
    labels = _labels(apart.without_blank_columns(), table, label)
    # A copy of the labels among the features would give the answer away.
    columns = [c for c in table.columns if not c.header or fold(c.header) != fold(labels.header)]
    return replace(table, columns=columns, labels=labels)


def _labels(apart: Table, table: Table, label: str | None) -> Column:
    if len(apart) == 1 and len(apart.columns) == len(table):  # All on one line.
        return Column("", Cells.of(column.cells.texts()[0] for column in apart.columns))
    if not apart.has_header and not apart.is_matrix and _has_heading(apart, len(table)):
        texts = [column.cells.texts() for column in apart.columns]
        apart = replace(
            apart, columns=[Column(t[0], Cells.of(t[1:])) for t in texts], has_header=True
        )
    if len(apart) != len(table):
        raise apart.error(
            f"it has {format_count(len(apart), 'label')}, but {make_printable(table.file)} has"
            f" {format_count(len(table), 'row')}. A labels_file needs one label for each row, with ? for"
            " none."
        )
    named = [
        i
        for i, name in enumerate(apart.names)
        if fold(name) in ({fold(label)} if label else LABEL_HEADERS)
    ]
    if not named and len(apart.columns) > 1 and (apart.is_matrix or len(apart.columns) > 2):
        raise apart.error(
            f"it has {len(apart.columns)} columns, and a labels_file needs one. Save the classes "
            "alone (for one-hot rows, their argmax), or set data.label to their heading."
        )
    position = named[0] if named else len(apart.columns) - 1
    for i, column in enumerate(apart.columns):
        if i == position or not column.header:
            continue
        shared = table.position_of(column.header)
        if shared is not None:
            theirs = table.columns[shared].cells.texts()
            if (differs := np.array(column.cells.texts()) != np.array(theirs)).any():
                raise apart.cell_error(
                    i,
                    int(differs.argmax()),
                    f"is not what that row of {shorten(table.file, 200)} has. Put both files in one"
                    " order.",
                )
    return apart.columns[position]


def _has_heading(apart: Table, rows: int) -> bool:
    """A first line that is no label: a usual name, or one line too many that never recurs."""
    cells = apart.columns[-1].cells
    first = cells.distinct[cells.codes[0]]
    alone = (cells.codes == cells.codes[0]).sum() == 1
    return bool(alone and (fold(first) in LABEL_HEADERS or len(apart) == rows + 1))
