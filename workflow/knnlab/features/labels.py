"""Encoding the labels of the training file, and of the test file if there is one."""

from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Ints
from knnlab.io.spelling import normalize_name
from knnlab.io.table import Cells, Table
from knnlab.limits import check_limit
from knnlab.schema.align import AlignedTable
from knnlab.schema.classes import decode_one_hot, find_classes_like_missing, is_unlabelled
from knnlab.schema.columns import Schema
from knnlab.schema.settings import ColumnSettings
from knnlab.schema.vocabulary import MISSING, Vocabulary, sort_names
from knnlab.text.phrases import format_list, shorten


@dataclass(frozen=True)
class EncodedLabels:
    """The sorted `classes`, and each file's `codes` (rows,): positions there, or -1 for none."""

    classes: list[str]
    codes: list[Ints]
    merged: dict[str, str]  # For each other spelling of a class, the class it was merged into.
    missing_words: list[str]  # Cells such as NA, which were read as no label.


def encode_labels(
    files: list[AlignedTable], schema: Schema, settings: ColumnSettings
) -> EncodedLabels:
    """Encode the labels of the files, of which the first is the training file."""
    cells_of_files = [_get_label_cells(file, schema) for file in files]
    # A cell such as NA may be a real class, above all if data.categorical lists the label.
    is_categorical = _is_listed_as_categorical(files[0].table, schema, settings)
    classes_like_missing = find_classes_like_missing(cells_of_files[0], is_categorical)

    def is_missing(cell: str) -> bool:
        return is_unlabelled(cell) and cell not in classes_like_missing

    vocabulary = Vocabulary([], schema.letter_case)
    codes_of_files = []
    missing_cells: set[str] = set()
    for file, cells in zip(files, cells_of_files, strict=True):
        codes = vocabulary.encode(file.table, schema.label, cells, is_missing, grow=True)
        _check_classes(file.table, schema.label, cells, codes, vocabulary.names)
        codes_of_files.append(codes)
        missing_cells.update(cells.distinct[code] for code in np.unique(cells.codes[codes < 0]))

    classes = sort_names(vocabulary.names)
    position_of = {name: position for position, name in enumerate(classes)}
    # This maps the codes in order of appearance to those in sorted order. MISSING is -1, and so
    # indexes the last entry.
    sorted_codes = np.array([*(position_of[name] for name in vocabulary.names), MISSING], np.int32)
    return EncodedLabels(
        classes=classes,
        codes=[sorted_codes[codes] for codes in codes_of_files],
        merged=vocabulary.merged,
        missing_words=sorted(missing_cells - {"", "?"}),
    )


def _get_label_cells(file: AlignedTable, schema: Schema) -> Cells:
    if file.table.labels:
        return file.table.labels.verbatim_cells
    positions = [file.positions[name] for name in schema.label_columns]
    if schema.one_hot:
        return decode_one_hot(file.table, positions, schema.one_hot)
    return file.table.columns[positions[0]].verbatim_cells


def _is_listed_as_categorical(table: Table, schema: Schema, settings: ColumnSettings) -> bool:
    if schema.labels_apart:
        return normalize_name(schema.label) in map(normalize_name, settings.categorical)
    categorical = table.find_all(settings.categorical, "data.categorical")
    return table.positions.get(schema.label) in categorical


def _check_classes(table: Table, label: str, cells: Cells, codes: Ints, classes: list[str]) -> None:
    """Stop if a file has no label, or if the classes so far are too few or too many."""
    check_limit("classes", len(classes), f"{table.file}, column {shorten(label)}")
    if (codes < 0).all():
        raise table.error(
            f"no row has a label in column {shorten(label)}. Check data.label; "
            "unlabelled rows belong in predict.path."
        )
    if len(classes) < 2:
        message = (
            f"the label column {shorten(label)} has only one class, '{shorten(classes[0])}'. At "
            "least two are needed; check data.label."
        )
        words = [cell for cell in cells.distinct if is_unlabelled(cell) and len(cell) > 1]
        if words:
            message += f" If {words[0]} is a class, list the label in data.categorical."
        raise table.error(message)


def refuse_unknown_test_classes(labels: EncodedLabels, test_table: Table) -> None:
    """Stop if no row of the test file has a class of the training file."""
    training, test = (set(np.unique(codes[codes >= 0]).tolist()) for codes in labels.codes)
    if training.isdisjoint(test):
        test_classes = format_list((labels.classes[code] for code in sorted(test)), 4)
        training_classes = format_list((labels.classes[code] for code in sorted(training)), 4)
        raise test_table.error(
            f"none of its classes ({test_classes}) is a class of the training file "
            f"({training_classes}), so every prediction would be wrong. Spell them alike, or check "
            "data.label and data.test_path."
        )
