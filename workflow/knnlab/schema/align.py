"""Finding the first file's columns in another file."""

from dataclasses import dataclass, replace

from knnlab.features import indices
from knnlab.io.numbers import NumberReader
from knnlab.io.table import Column, Table, fold
from knnlab.schema import kinds
from knnlab.schema.classes import indicator, is_unlabelled
from knnlab.schema.columns import Schema
from knnlab.schema.vocabulary import identity
from knnlab.text.phrases import format_count, format_list, shorten, suggest_spelling


@dataclass(frozen=True)
class Aligned:
    """A table, and where in it each column of the first file is, by that column's name."""

    table: Table
    positions: dict[str, int]

    def column(self, name: str | None) -> Column | None:
        return self.table.columns[self.positions[name]] if name in self.positions else None


def align(table: Table, schema: Schema, labelled: bool) -> Aligned:
    """With `labelled`, the table must have the labels too."""
    needs_label = labelled and table.labels is None
    table = indices.name_full_width(table, schema)
    uses_names = schema.has_header or _has_default_names(table, schema)
    texts = [i for i, column in enumerate(table.columns) if column.role == "text"]
    if schema.cuts and texts and len(schema.features) == 1:
        # The table is a folder, whose text matches whatever the first file called its own.
        identifiers = _find_columns(table, schema.identifiers)
        return Aligned(table, identifiers | {schema.names[0]: texts[0]})
    if table.picture and table.has_header and not schema.has_header:  # Likewise, after an array.
        table = replace(table, columns=table.columns[1:], has_header=False)
    if table.has_header and uses_names:
        return _by_name(table.without_blank_columns(), schema, needs_label)
    if table.is_matrix and not labelled and len(table.columns) == len(schema.features):
        return Aligned(table, {name: i for i, name in enumerate(schema.names)})
    return _by_position(table, schema, needs_label)


def _has_default_names(table: Table, schema: Schema) -> bool:
    """Return whether the table uses the names, such as column_1, of columns that had no header."""
    headers = [fold(column.header) for column in table.columns]
    # These are the names that polars makes up. They count from 0, and knnlab's from 1.
    if all(header == f"column_{position}" for position, header in enumerate(headers)):
        return False
    return not set(schema.names).isdisjoint(headers)


def _find_columns(table: Table, names: list[str]) -> dict[str, int]:
    """Return the position in the table of each of these columns that it has."""
    exact_names = set(names)
    positions = {name: table.position_of(name, others=exact_names) for name in names}
    return {name: position for name, position in positions.items() if position is not None}


def _by_name(table: Table, schema: Schema, needs_label: bool) -> Aligned:
    """Match the columns by name, and refuse a table that lacks a needed one."""
    positions = _find_columns(table, [*schema.columns, schema.label])
    needed = schema.names + schema.label_columns if needs_label else schema.names
    name_at: dict[int, str] = {}
    for name in needed:
        # A column Ab cannot stand for both ab and AB.
        if name not in positions or name_at.setdefault(positions[name], name) != name:
            known = {fold(column) for column in schema.columns}
            unknown = [other for other in table.names[:5000] if fold(other) not in known]
            raise table.error(
                f"the column {shorten(name)} is missing.{suggest_spelling(name, unknown)} Add it or "
                f"rename one; the file has {format_list(table.names)}."
            )
    return Aligned(table, positions)


def layouts(schema: Schema, needs_label: bool) -> list[list[str]]:
    """The columns that a file without a header may have, the likeliest first."""
    whole = schema.columns + [schema.label] * (schema.labels_apart and needs_label)
    labels = set() if schema.labels_apart else set(schema.label_columns)
    essential = {*schema.names, *schema.label_columns}
    found = []
    for names in (
        whole,
        [name for name in whole if name not in schema.identifiers],
        [name for name in whole if name in essential],
    ):
        unlabelled = [name for name in names if name not in labels]
        found += [names] if needs_label else [names, unlabelled]
    return found


def _without_new_index(table: Table, schema: Schema) -> Table:
    """An index in front would shift every column, unless the first file had one there too."""
    width = len(table.columns)
    if width <= len(schema.features) or schema.columns[0] in schema.identifiers:
        return table
    # A feature that happens to count up is no index if the file is whole with it.
    whole = width == len(schema.columns) and _fits(table, schema.columns, schema)
    counter = not whole and kinds.counts_up(NumberReader(table, []).read(0))
    is_index = counter or kinds.has_identifier_header(table, 0)
    return replace(table, columns=table.columns[1:]) if is_index else table


def _fits(table: Table, names: list[str], schema: Schema) -> bool:
    """Whether the column where the label would be holds known classes, or nothing."""
    if schema.one_hot and set(schema.one_hot) <= set(names):
        return all(indicator(table, names.index(name)) is not None for name in schema.one_hot)
    if schema.labels_apart or schema.label not in names:
        return True
    cells = table.columns[names.index(schema.label)].cells.distinct
    known = {identity(name.casefold()) for name in schema.classes}
    filled = [identity(cell.casefold()) for cell in cells if not is_unlabelled(cell)]
    return 2 * len(known.intersection(filled)) >= len(filled)


def _could_identify(table: Table, position: int) -> bool:
    distinct = len(table.columns[position].cells.distinct) >= 0.9 * len(table)
    return distinct and not NumberReader(table, []).read(position).has_fractions


def _likeliest(matches: list[Aligned], schema: Schema, needs_label: bool) -> list[Aligned]:
    """Those that leave the fewest features empty, and whose labels and identifiers look right."""

    def doubts(match: Aligned) -> tuple[bool, int, int]:
        table, places = match.table, match.positions
        blank = sum(table.columns[places[name]].is_blank for name in schema.names)
        odd = sum(not _could_identify(table, places[n]) for n in schema.identifiers if n in places)
        return not _fits(table, list(places), schema), odd, blank

    if len(matches) > 1:
        fewest = min(map(doubts, matches))
        matches = [match for match in matches if doubts(match) == fewest]
    # Unknown classes may be new ones, or stand last and shift nothing. Elsewhere they are a sign.
    return [
        match
        for match in matches
        if needs_label
        or list(match.positions)[-1] in schema.label_columns
        or _fits(match.table, list(match.positions), schema)
    ]


def _by_position(table: Table, schema: Schema, needs_label: bool) -> Aligned:
    options = layouts(schema, needs_label)
    # An empty column may be a missing feature or only a spacer.
    tables = [
        _without_new_index(t, schema) for t in (table, table.without_blank_columns()) if t.columns
    ]
    pairs = [(t, names) for t in tables for names in options if len(names) == len(t.columns)]
    if len(tables[-1].columns) > len(options[0]) and not table.is_matrix:
        pairs = [(tables[-1], options[0])]  # Extra columns are ignored.
    readings: dict[tuple[int, ...], Aligned] = {}  # By the very columns that are the features.
    for own, names in pairs:
        match = Aligned(own, {name: i for i, name in enumerate(names)})
        readings.setdefault(tuple(id(match.column(name)) for name in schema.names), match)
    if len(likeliest := _likeliest(list(readings.values()), schema, needs_label)) == 1:
        return likeliest[0]
    expected = options[0 if needs_label else 1]
    raise table.error(
        f"its {format_count(len(table.columns), 'column')} cannot be matched by position to the "
        f"{len(expected):,} that are needed: {format_list(expected, 12)}. Give it those columns in "
        "that order, or give both files a header."
    )
