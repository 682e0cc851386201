"""Reading several labels for each row, from columns of 0 and 1 or from cells that list them."""

from dataclasses import dataclass

import numpy as np

from knnlab.arrays.label_sets import LabelSets, find_distinct_sets
from knnlab.arrays.types import Ints
from knnlab.features.encoded_labels import EncodedLabels
from knnlab.finding import Finding
from knnlab.limits import check_limit
from knnlab.schema.align import AlignedTable
from knnlab.schema.classes import is_unlabelled, read_indicators
from knnlab.schema.columns import Schema
from knnlab.schema.label_lists import holds_indicator_lists, split_labels
from knnlab.schema.vocabulary import MISSING, Vocabulary, sort_names
from knnlab.text.phrases import compose_count, compose_list, shorten
from knnlab.text.translation import compose

# If all rows but this share have exactly one label, each row may be meant to have one class.
_MAX_EXCEPTION_SHARE = 0.02


@dataclass(frozen=True)
class _FileLabels:
    """The `sets` of label numbers in one file, and each row's position there, or else MISSING."""

    sets: list[list[int]]
    set_of_row: Ints


def encode_label_sets(files: list[AlignedTable], schema: Schema) -> EncodedLabels:
    """Encode the files' labels. An empty cell or a row of zeros has none, and ? is unlabelled."""
    vocabulary = Vocabulary(schema.one_hot, schema.letter_case)
    of_files = [
        _read_columns(file, schema.one_hot)
        if schema.one_hot and not file.table.labels
        else _read_lists(file, schema, vocabulary)
        for file in files
    ]
    names = vocabulary.names if schema.one_hot else sort_names(vocabulary.names)
    check_limit("classes", len(names), f"{files[0].table.file}, {shorten(schema.label)}")
    position_of = {name: position for position, name in enumerate(names)}
    new_number = [position_of[name] for name in vocabulary.names]
    sorted_sets = [
        [tuple(sorted({new_number[label] for label in labels})) for labels in of_file.sets]
        for of_file in of_files
    ]
    distinct = sorted(set().union(*sorted_sets))
    number_of = {labels: number for number, labels in enumerate(distinct)}
    y = []
    for file, of_file, sets in zip(files, of_files, sorted_sets, strict=True):
        # MISSING is -1, and so indexes the last entry.
        set_numbers = np.array([*(number_of[labels] for labels in sets), MISSING], np.int32)
        set_of_row = set_numbers[of_file.set_of_row]
        used_sets = np.unique(set_of_row[set_of_row != MISSING])
        used_labels = {label for number in used_sets for label in distinct[number]}
        _require_labels(file, schema, used_labels, is_training=file is files[0])
        y.append(set_of_row)
    label_sets = LabelSets.of(distinct)
    return EncodedLabels(
        y=y,
        is_labelled=[numbers >= 0 for numbers in y],
        classes=names,
        sets=label_sets,
        merged=vocabulary.merged,
        findings=_report_unusual_rows(schema, y[0], label_sets),
    )


def _require_labels(file: AlignedTable, schema: Schema, used: set[int], is_training: bool) -> None:
    if not used:
        raise file.table.error(
            f"no row has a label in {shorten(schema.label)}. Check data.label; unlabelled rows "
            "belong in predict.path."
        )
    if is_training and len(used) < 2:
        raise file.table.error(
            f"only one label occurs in {shorten(schema.label)}, and at least two are needed. "
            "Check data.label."
        )


def _read_columns(file: AlignedTable, names: list[str]) -> _FileLabels:
    positions = [file.positions[name] for name in names]
    indicators = read_indicators(file.table, positions)
    is_missing = np.isnan(indicators)
    is_unlabelled_row = is_missing.all(axis=0)
    is_partly_missing = is_missing.any(axis=0) & ~is_unlabelled_row
    if is_partly_missing.any():
        row = int(is_partly_missing.argmax())
        raise file.table.cell_error(
            positions[int(is_missing[:, row].argmax())],
            row,
            "is not 0 or 1, although the row has other labels. Write 0 if the label does not "
            "apply, or empty all the row's labels if they are unknown.",
        )
    sets, set_of_row = find_distinct_sets((indicators == 1).T)
    return _FileLabels(
        [sets.list_labels(number) for number in range(len(sets))],
        np.where(is_unlabelled_row, MISSING, set_of_row),
    )


def _read_lists(file: AlignedTable, schema: Schema, vocabulary: Vocabulary) -> _FileLabels:
    column = file.table.labels or file.table.columns[file.positions[schema.label]]
    if holds_indicator_lists(column):
        raise file.table.error(
            f"the lists in {shorten(schema.label)} hold a 0 or a 1 for each label, and so name "
            "none. Give each label a column of its own, or save the table as Parquet or JSON."
        )
    cells = column.verbatim_cells
    separator = schema.label_separator or column.separator
    is_unknown = [bool(cell) and is_unlabelled(cell) for cell in cells.distinct]
    lists = [
        [] if unknown else split_labels(cell, separator)
        for cell, unknown in zip(cells.distinct, is_unknown, strict=True)
    ]
    names = list(dict.fromkeys(name for of_cell in lists for name in of_cell))
    check_limit("classes", len(names), f"{file.table.file}, {shorten(schema.label)}")

    def find_row(position: int) -> int:
        has_name = np.array([names[position] in of_cell for of_cell in lists])
        return int(has_name[cells.codes].argmax())

    codes = vocabulary.encode_names(file.table, schema.label, names, find_row, grow=True)
    code_of = dict(zip(names, codes.tolist(), strict=True))
    return _FileLabels(
        [[code_of[name] for name in of_cell] for of_cell in lists],
        np.where(np.array(is_unknown)[cells.codes], MISSING, cells.codes),
    )


def _report_unusual_rows(schema: Schema, y: Ints, sets: LabelSets) -> list[Finding]:
    """Report a separator that splits nothing, rare exceptions to one class, or empty cells."""
    rows = np.flatnonzero(y >= 0)
    n_labels = np.diff(sets.starts)[y[rows]]
    if schema.label_separator and n_labels.max() < 2:
        statement = compose(
            "No cell of {column} lists more than one label.", column=shorten(schema.label)
        )
        advice = compose("check that data.label_separator is what stands between the labels")
        return [Finding("unused_separator", statement, (advice,))]
    exceptions = rows[n_labels != 1]
    if 0 < len(exceptions) <= max(1, _MAX_EXCEPTION_SHARE * len(rows)):
        places = compose_list(row + 1 for row in exceptions.tolist())
        statement = compose(
            "All rows have one label, except {rows} ({places}), "
            "so the run predicts several labels for each row.",
            rows=compose_count(len(exceptions), "row"),
            places=places,
        )
        advice = compose("if each row should have one class, correct the exceptions")
        return [Finding("nearly_one_label", statement, (advice,))]
    if schema.one_hot or not (n_labels == 0).any():
        return []
    statement = compose(
        "In {column}, {rows} list nothing, which is taken to mean that no label applies.",
        column=shorten(schema.label),
        rows=compose_count(int((n_labels == 0).sum()), "row"),
    )
    return [Finding("empty_labels", statement, (compose("write ? where the labels are unknown"),))]
