"""Finding the training file's columns in a later file."""

from dataclasses import dataclass, replace

from knnlab.io.indices import name_index
from knnlab.io.numbers import NumberReader
from knnlab.io.prose import is_text_heading
from knnlab.io.spelling import normalize_name
from knnlab.io.table import Column, Table
from knnlab.schema import kinds, series
from knnlab.schema.classes import is_unlabelled, read_indicator
from knnlab.schema.columns import Schema
from knnlab.schema.label_lists import split_labels
from knnlab.schema.vocabulary import canonicalize
from knnlab.text.phrases import format_count, format_list, shorten, suggest_spelling

_MIN_IDENTIFIER_SHARE = 0.9  # Of the cells that are distinct.
_MAX_MISSING_NAMED = 20
_MAX_NAMES_COMPARED = 5000  # In the search for a misspelt name.


@dataclass(frozen=True)
class AlignedTable:
    """A table, and the position in it of each column of the training file, by that one's name.

    A later file's series may have any length, so its `points` are listed by their positions.
    """

    table: Table
    positions: dict[str, int]
    points: list[int] | None = None

    @classmethod
    def in_order(cls, table: Table, names: list[str]) -> "AlignedTable":
        """Return the table whose columns are, from the left, those of these names."""
        return cls(table, {name: position for position, name in enumerate(names)})

    def get_column(self, name: str) -> Column | None:
        """Return the column that matches the training file's of that name, if there is one."""
        return self.table.columns[self.positions[name]] if name in self.positions else None


def align(table: Table, schema: Schema, labelled: bool) -> AlignedTable:
    """Match a table's columns to the schema's. If it is `labelled`, it must have the labels."""
    needs_label = labelled and table.labels is None
    if schema.n_channels:
        return _align_series(table, schema, needs_label)
    table = _name_by_indices(table, schema)
    uses_names = schema.has_header or _has_default_names(table, schema)
    if schema.cuts and not (uses_names or labelled):
        table = _mark_documents(table)
    has_documents = any(column.role == "text" for column in table.columns)
    if schema.cuts and has_documents and len(schema.features) == 1:
        return _align_by_role(table, schema, needs_label)
    if table.picture and table.has_header and not schema.has_header:
        # A folder of images follows an array of them, which has no column of file names.
        pixels = [column for column in table.columns if column.role != "identifier"]
        table = replace(table, columns=pixels, has_header=False)
    if table.has_header and uses_names:
        return _align_by_name(table.without_blank_columns(), schema, needs_label)
    if table.is_matrix and not labelled and len(table.columns) == len(schema.features):
        return AlignedTable.in_order(table, schema.names)
    return _align_by_position(table, schema, needs_label)


def _align_series(table: Table, schema: Schema, needs_label: bool) -> AlignedTable:
    lacks_labels = table.error("its series have no labels. Unlabelled rows belong in predict.path.")
    if table.n_channels:
        if needs_label:
            raise lacks_labels
        return AlignedTable(table, {}, list(range(len(table.columns))))
    if not (table.has_header and schema.has_header):
        return AlignedTable(table, *series.find_points_by_position(table, schema, needs_label))
    positions = _find_columns(table, [*schema.columns, schema.label])
    if needs_label and not positions.keys() >= set(schema.label_columns):
        raise lacks_labels
    return AlignedTable(table, positions, series.find_points_by_name(table, schema, positions))


def _mark_documents(table: Table) -> Table:
    """Give a column the role of the documents, if it alone has a heading such as text."""
    is_text = [is_text_heading(column.header) for column in table.columns]
    if sum(is_text) != 1:
        return table
    columns = list(table.columns)
    position = is_text.index(True)
    columns[position] = replace(columns[position], role="text")
    return replace(table, columns=columns)


def _align_by_role(table: Table, schema: Schema, needs_label: bool) -> AlignedTable:
    """Match the documents and labels of a format that says which they are, whatever their names."""
    positions = _find_columns(table, schema.identifiers) if table.has_header else {}
    for position, column in enumerate(table.columns):
        if column.role == "text":
            positions[schema.names[0]] = position
        elif column.role == "label":
            positions[schema.label] = position
    if needs_label and schema.label not in positions:
        raise table.error("its documents have no labels. Unlabelled rows belong in predict.path.")
    return AlignedTable(table, positions)


def _name_by_indices(table: Table, schema: Schema) -> Table:
    """Name the columns of a table without a header, if it has one for each LIBSVM index."""
    indices = schema.index_range
    if indices is None or table.has_header or len(table.columns) != len(indices):
        return table
    pairs = zip(table.columns, indices, strict=True)
    columns = [column.named(name_index(index)) for column, index in pairs]
    return replace(table, columns=columns, has_header=True)


def _has_default_names(table: Table, schema: Schema) -> bool:
    """Return whether the table uses the names, such as column_1, of columns that had no header."""
    headers = [normalize_name(column.header) for column in table.columns]
    # These are the names that polars makes up. They count from 0, and knnlab's from 1.
    if all(header == f"column_{position}" for position, header in enumerate(headers)):
        return False
    return not set(schema.names).isdisjoint(headers)


def _find_columns(table: Table, names: list[str]) -> dict[str, int]:
    """Return the position in the table of each of these columns that it has."""
    exact_names = set(names)
    positions = {name: table.position_of(name, others=exact_names) for name in names}
    return {name: position for name, position in positions.items() if position is not None}


def _align_by_name(table: Table, schema: Schema, needs_label: bool) -> AlignedTable:
    """Match the columns by name, and refuse a table that lacks a needed one."""
    positions = _find_columns(table, [*schema.columns, schema.label])
    needed = schema.names + schema.label_columns if needs_label else schema.names
    name_at: dict[int, str] = {}
    # A column Ab cannot stand for both ab and AB.
    missing = [
        name
        for name in needed
        if name not in positions or name_at.setdefault(positions[name], name) != name
    ]
    if not missing:
        return AlignedTable(table, positions)
    known = {normalize_name(column) for column in schema.columns}
    others = table.names[:_MAX_NAMES_COMPARED]
    unknown = [other for other in others if normalize_name(other) not in known]
    present = format_list(table.names)
    if len(missing) == 1:
        raise table.error(
            f"the column {shorten(missing[0])} is missing.{suggest_spelling(missing[0], unknown)} "
            f"Add it or rename one; the file has {present}."
        )
    raise table.error(
        f"{len(missing):,} columns are missing: {format_list(missing, _MAX_MISSING_NAMED)}. Add "
        f"them or rename others; the file has {present}."
    )


def list_layouts(schema: Schema, needs_label: bool) -> list[list[str]]:
    """Return the lists of columns that a file without a header may have, the likeliest first."""
    all_columns = list(schema.columns)
    if schema.labels_apart and needs_label:
        all_columns.append(schema.label)
    labels = set() if schema.labels_apart else set(schema.label_columns)
    essential = {*schema.names, *schema.label_columns}
    layouts = []
    for names in (
        all_columns,
        [name for name in all_columns if name not in schema.identifiers],
        [name for name in all_columns if name in essential],
    ):
        layouts.append(names)
        if not needs_label:
            layouts.append([name for name in names if name not in labels])
    return layouts


def _drop_new_index(table: Table, schema: Schema) -> Table:
    """Drop an index in front, which would shift every column, unless training had one too."""
    width = len(table.columns)
    if width <= len(schema.features) or schema.columns[0] in schema.identifiers:
        return table
    # A feature that happens to count up is no index if the file is complete with it.
    # Any number passes for a regression's label, so there the last column proves nothing.
    is_complete = (
        width == len(schema.columns)
        and schema.task != "regression"
        and _has_known_labels(table, schema.columns, schema)
    )
    is_counter = not is_complete and kinds.is_row_counter(NumberReader(table, []).read(0))
    if is_counter or kinds.has_identifier_header(table, 0):
        return replace(table, columns=table.columns[1:])
    return table


def _has_known_labels(table: Table, names: list[str], schema: Schema) -> bool:
    """Return whether the column where `names` has the label holds known labels, or nothing."""
    if schema.one_hot and set(schema.one_hot) <= set(names):
        return all(read_indicator(table, names.index(name)) is not None for name in schema.one_hot)
    if schema.labels_apart or schema.label not in names:
        return True
    position = names.index(schema.label)
    if schema.task == "regression":
        return not NumberReader(table, schema.missing).read(position).is_text.any()
    cells = table.columns[position].cells.distinct
    if schema.task == "multilabel":
        separator = schema.label_separator or table.columns[position].separator
        cells = list({label for cell in cells for label in split_labels(cell, separator)})
    classes = {canonicalize(name.casefold()) for name in schema.classes}
    labels = [canonicalize(cell.casefold()) for cell in cells if not is_unlabelled(cell)]
    return 2 * len(classes.intersection(labels)) >= len(labels)


def _could_identify(table: Table, position: int) -> bool:
    n_distinct = len(table.columns[position].cells.distinct)
    if n_distinct < _MIN_IDENTIFIER_SHARE * len(table):
        return False
    return not NumberReader(table, []).read(position).has_fractions


def _count_doubts(match: AlignedTable, schema: Schema) -> tuple[bool, int, int]:
    """Return, gravest first: unknown labels, implausible identifiers and empty features."""
    table = match.table
    positions = match.positions
    identifiers = [positions[name] for name in schema.identifiers if name in positions]
    return (
        not _has_known_labels(table, list(positions), schema),
        sum(not _could_identify(table, position) for position in identifiers),
        sum(table.columns[positions[name]].is_blank for name in schema.names),
    )


def _keep_likeliest(
    matches: list[AlignedTable], schema: Schema, needs_label: bool
) -> list[AlignedTable]:
    if len(matches) > 1:
        doubts = [_count_doubts(match, schema) for match in matches]
        pairs = zip(matches, doubts, strict=True)
        matches = [match for match, doubt in pairs if doubt == min(doubts)]
    # Unknown classes may be new ones, or stand last and shift nothing. Elsewhere they show that
    # the columns are not those of the layout.
    return [
        match
        for match in matches
        if needs_label
        or list(match.positions)[-1] in schema.label_columns
        or _has_known_labels(match.table, list(match.positions), schema)
    ]


def _align_by_position(table: Table, schema: Schema, needs_label: bool) -> AlignedTable:
    layouts = list_layouts(schema, needs_label)
    # An empty column may be a missing feature or only a spacer.
    candidates = [
        _drop_new_index(candidate, schema)
        for candidate in (table, table.without_blank_columns())
        if candidate.columns
    ]
    matches = [
        AlignedTable.in_order(candidate, names)
        for candidate in candidates
        for names in layouts
        if len(names) == len(candidate.columns)
    ]
    is_width_exact = table.is_matrix or schema.holds_distances
    if len(candidates[-1].columns) > len(layouts[0]) and not is_width_exact:
        matches = [AlignedTable.in_order(candidates[-1], layouts[0])]  # Extra columns are ignored.
    # Matches that take the very same columns as the features count as one.
    by_features: dict[tuple[int, ...], AlignedTable] = {}
    for match in matches:
        by_features.setdefault(tuple(id(match.get_column(name)) for name in schema.names), match)
    likeliest = _keep_likeliest(list(by_features.values()), schema, needs_label)
    if len(likeliest) == 1:
        return likeliest[0]
    expected = layouts[0 if needs_label else 1]
    raise table.error(
        f"its {format_count(len(table.columns), 'column')} cannot be matched by position to the "
        f"{len(expected):,} that are needed: {format_list(expected, 12)}. Give it those columns in "
        "that order, or give both files a header."
    )
