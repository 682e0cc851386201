"""Applying the decisions about a table's columns, which gives the table's full schema.

`schema.infer` makes the decisions, and may stop to ask. Applying them asks and guesses nothing.
"""

from dataclasses import replace

from knnlab.io import dates
from knnlab.io.numbers import NumberReader
from knnlab.io.table import Table
from knnlab.io.words import TOKENIZER_VERSION
from knnlab.schema.classes import find_classes_like_missing
from knnlab.schema.columns import Feature, Schema
from knnlab.schema.resolved import FeatureKind, ResolvedSchema
from knnlab.schema.settings import ColumnSettings
from knnlab.schema.vocabulary import MISSING, Vocabulary, sort_names
from knnlab.text.phrases import format_count, format_list


def name_columns(table: Table, settings: ColumnSettings) -> Table:
    """Return the training table with the names of `data.names`, and without blank columns."""
    if settings.names:
        table = _assign_names(table, settings.names)
    if not settings.series:  # In a series, a blank column is a gap or padding.
        table = table.without_blank_columns()
    table.check_names()
    return table


def _assign_names(table: Table, names: list[str]) -> Table:
    """Name the columns. One name more than there are columns is that of the labels kept apart."""
    if table.has_header:
        raise table.error(
            f"it has a header ({format_list(table.names, 4)}), and data.names is for a file "
            "without one. Remove that key, or set data.header to false if the line is data."
        )
    for candidate in (table, table.without_blank_columns()):
        n_columns = len(candidate.columns)
        labels = candidate.labels
        if labels and len(names) == n_columns + 1:
            labels = labels.named(names[-1].strip())
        elif len(names) != n_columns:
            continue
        pairs = zip(candidate.columns, names, strict=False)
        columns = [column.named(name.strip()) for column, name in pairs]
        return replace(candidate, columns=columns, labels=labels, has_header=True)
    raise table.error(
        f"it has {format_count(n_columns, 'column')}, but data.names has "
        f"{format_count(len(names), 'name')}. Name every column, the label and identifiers too, in "
        "a list or in a file with one name on each line."
    )


def get_separate_label_name(table: Table) -> str:
    """Return the name of the labels that are kept apart from the table's columns."""
    return (table.labels.header if table.labels else "") or "label"


def apply_schema(table: Table, resolved: ResolvedSchema, settings: ColumnSettings) -> Schema:
    """Return the training table's full schema, which adds its categories and decimal marks.

    The classes and the terms are left empty, because the test file has a share in them.
    """
    reader = NumberReader(table, settings.missing)
    label_names = [table.names[i] for i in table.find_all(resolved.label, "the resolved label")]
    positions = table.find_all(resolved.features, "the resolved features")
    features = [
        fit_feature(reader, i, resolved.kinds.get(table.names[i], "number"), settings.letter_case)
        for i in positions
    ]
    is_text = any(feature.kind == "text" for feature in features)
    group = None
    if settings.group_column:
        group = table.names[table.find(settings.group_column, "data.group")]
    n_channels = settings.count_channels(table.n_channels)
    if n_channels and len(features) % n_channels:
        raise table.error("each point of a series needs all its channels. Use all the columns.")
    uses_all_pixels = table.picture is not None and len(features) == table.picture.n_values
    has_sparse_columns = any(table.columns[i].is_sparse for i in positions)
    n_indexed = sum(not column.role for column in table.columns) if table.index_range else 0
    has_unused_indices = n_indexed < len(table.index_range or ())
    return Schema(
        columns=table.names,
        has_header=table.has_header,
        label=", ".join(label_names) or get_separate_label_name(table),
        labels_apart=not label_names,
        features=features,
        identifiers=resolved.identifiers,
        left_out=resolved.left_out,
        group=group,
        missing=settings.missing,
        letter_case=settings.letter_case,
        one_hot=label_names if len(label_names) > 1 else [],
        separator=table.separator,
        is_sparse=is_text or (has_sparse_columns and not n_channels),
        cuts=settings.terms if is_text else [],
        picture=table.picture if uses_all_pixels and not n_channels else None,
        free_text=resolved.free_text,
        index_range=table.index_range if has_unused_indices and not settings.features else None,
        tokenizer=TOKENIZER_VERSION if is_text and not resolved.uses_old_rules else 1,
        task=resolved.task,
        label_separator=settings.label_separator,
        n_channels=n_channels,
        holds_distances=settings.holds_distances,
        bit_lengths=table.bit_lengths,
    )


def fit_feature(
    reader: NumberReader, position: int, kind: FeatureKind, letter_case: str | None
) -> Feature:
    """Return a column as a feature of that kind, with what later files need to be read alike."""
    table = reader.table
    name = table.names[position]
    if kind == "text":
        return Feature(name, "text")
    if table.columns[position].is_sparse:
        return Feature(name, "number")
    if kind == "number":
        return Feature(name, "number", decimal=reader.find_written_mark(position))
    if kind == "date":
        return Feature(name, "date", day_first=dates.is_day_first(reader, position))

    cells = table.columns[position].verbatim_cells
    not_missing = find_classes_like_missing(cells)
    vocabulary = Vocabulary([], letter_case)
    codes = vocabulary.encode(
        table, name, cells, lambda cell: reader.is_missing(cell, not_missing), grow=True
    )
    categories = sort_names(vocabulary.names)
    if (codes == MISSING).any():
        categories.append("")
    return Feature(name, "category", categories)
