"""Encoding the labels of the training file, and of the test file if there is one."""

import numpy as np

from knnlab.arrays.types import Ints
from knnlab.features.encoded_labels import EncodedLabels
from knnlab.features.label_sets import encode_label_sets
from knnlab.features.numeric_labels import encode_numbers
from knnlab.io.table import Cells, Table
from knnlab.limits import check_limit
from knnlab.schema.align import AlignedTable
from knnlab.schema.classes import decode_one_hot, find_classes_like_missing, is_unlabelled
from knnlab.schema.columns import Schema
from knnlab.schema.label_lists import lists_labels
from knnlab.schema.settings import ColumnSettings
from knnlab.schema.task import is_listed_as_categorical
from knnlab.schema.vocabulary import MISSING, Vocabulary, sort_names
from knnlab.text.phrases import format_list, shorten


def encode_labels(
    files: list[AlignedTable], schema: Schema, settings: ColumnSettings
) -> EncodedLabels:
    """Encode the labels of the files, of which the first is the training file."""
    if schema.task == "regression":
        return encode_numbers(files, schema)
    if schema.task == "multilabel":
        return encode_label_sets(files, schema)
    return _encode_classes(files, schema, settings)


def _encode_classes(
    files: list[AlignedTable], schema: Schema, settings: ColumnSettings
) -> EncodedLabels:
    cells_of_files = [_get_label_cells(file, schema) for file in files]
    # A cell such as NA may be a real class, above all if data.categorical lists the label.
    positions = (
        [] if schema.labels_apart else [files[0].positions[name] for name in schema.label_columns]
    )
    is_categorical = is_listed_as_categorical(files[0].table, positions, settings)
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
        y=[sorted_codes[codes] for codes in codes_of_files],
        is_labelled=[codes >= 0 for codes in codes_of_files],
        merged=vocabulary.merged,
        missing_words=sorted(missing_cells - {"", "?"}),
    )


def _get_label_cells(file: AlignedTable, schema: Schema) -> Cells:
    if schema.one_hot and not file.table.labels:
        positions = [file.positions[name] for name in schema.one_hot]
        return decode_one_hot(file.table, positions, schema.one_hot)
    column = file.table.labels or file.table.columns[file.positions[schema.label]]
    if column.separator and lists_labels(column):
        raise file.table.error(
            "some of its rows have several labels or none, but each training row has one class. "
            "Set data.task to multilabel, or keep one label for each row."
        )
    return column.verbatim_cells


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
    training, test = (set(np.unique(codes[codes >= 0]).tolist()) for codes in labels.y)
    if training.isdisjoint(test):
        test_classes = format_list((labels.classes[code] for code in sorted(test)), 4)
        training_classes = format_list((labels.classes[code] for code in sorted(training)), 4)
        raise test_table.error(
            f"none of its classes ({test_classes}) is a class of the training file "
            f"({training_classes}), so every prediction would be wrong. Spell them alike, or check "
            "data.label and data.test_path."
        )
