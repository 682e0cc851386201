"""Making a data set of the training file, and of the test file if there is one.

`infer_dataset` decides what the columns mean, and stops to ask where that is unclear.
`replay_dataset` takes those decisions from an earlier run, and asks nothing.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import compress, repeat

import numpy as np

from knnlab.arrays.duplicates import number_duplicates
from knnlab.arrays.label_sets import LabelSets
from knnlab.arrays.series import pad_to_width
from knnlab.arrays.types import Matrix, to_dense
from knnlab.features import convert, findings, indices, terms
from knnlab.features.contents import RowContents, collect_contents
from knnlab.features.dataset import Features, RowMetadata
from knnlab.features.distance_matrix import check_square, zero_diagonal
from knnlab.features.encoded_labels import EncodedLabels
from knnlab.features.encoding import EncodedTable, EncodingLog, encode_table, get_documents
from knnlab.features.groups import BaseGroups, GroupFinder, GroupingOptions, Groups
from knnlab.features.labels import encode_labels, refuse_unknown_test_classes
from knnlab.features.measurements import is_measurement
from knnlab.features.series import lengthen_schema
from knnlab.features.times import RowTimes, read_times
from knnlab.finding import Finding
from knnlab.io import bit_strings
from knnlab.io.readers.request import Hints
from knnlab.io.table import Table
from knnlab.schema.align import AlignedTable, align
from knnlab.schema.apply import apply_schema, name_columns
from knnlab.schema.columns import Schema
from knnlab.schema.hints import make_later_file_hints, make_training_hints
from knnlab.schema.infer import find_possible_identifiers, infer_schema
from knnlab.schema.leaking_features import find_label_copy
from knnlab.schema.resolved import ResolvedData, ResolvedSchema
from knnlab.schema.settings import ColumnSettings
from knnlab.text.phrases import format_list, make_printable, shorten
from knnlab.text.translation import compose

# Reads a table, given the hints and the name of the column to take from a labels file.
TableReader = Callable[[Hints, str | None], Table]
_FILE_NAMES = (compose("the data"), compose("the test file"))  # What the findings call them.


@dataclass(frozen=True)
class Dataset:
    """The labelled rows of the training file, followed by those of the test file."""

    schema: Schema
    resolved: ResolvedData
    features: Features
    rows: RowMetadata
    identifiers: dict[str, list[str]]  # A cell for each row, by column.
    findings: list[Finding]  # On what was done in reading.
    groups: Groups
    label_sets: LabelSets | None
    time_columns: list[str]
    times: RowTimes
    contents: RowContents | None

    @property
    def class_sizes(self) -> list[int]:
        """The number of the training file's rows in each class, if the labels are classes."""
        if self.schema.task != "classification":
            return []
        labels = self.rows.labels[~self.rows.from_test_file]
        sizes: list[int] = np.bincount(labels, minlength=len(self.schema.classes)).tolist()
        return sizes

    @property
    def effective_width(self) -> int:
        """The number of dense columns that would take as long to search as these features."""
        if not self.schema.is_sparse:
            return self.features.column_types.n_encoded
        # A stored value takes about as long as two dense ones, and each row as five more.
        values = self.features.values
        return 2 * values.size // len(values) + 5


def infer_dataset(
    read_training: TableReader,
    read_test: TableReader | None,
    settings: ColumnSettings,
    grouping: GroupingOptions | None = None,
    threads: int = 1,
) -> Dataset:
    """Read the files, infer what their columns mean, and refuse what looks like a mistake."""
    grouping = grouping or GroupingOptions()
    hints = make_training_hints(
        settings, bit_lengths=bit_strings.get_lengths(settings.expects_bits)
    )
    table = name_columns(read_training(hints, settings.first_label), settings)
    resolved = infer_schema(table, settings)
    schema = apply_schema(table, resolved, settings)
    files = _align_files(table, read_test, schema)
    labels = encode_labels(files, schema, settings)
    has_classes = schema.task == "classification"
    if read_test and has_classes:
        refuse_unknown_test_classes(labels, files[1].table)
    finder, encoded_tables = _encode_files(files, labels, schema, settings, threads)
    for encoded in encoded_tables:
        convert.refuse_likely_mistakes(encoded)
    has_several = len(schema.features) > 1 and schema.column_types.has_own_features
    if has_classes and has_several and not (settings.features or schema.is_sparse):
        _refuse_label_copy(table, schema, finder.values, finder.rows)
    groups = finder.infer(grouping)
    return _build_dataset(resolved, labels, encoded_tables, finder, groups, grouping.base)


def replay_dataset(
    read_training: TableReader,
    read_test: TableReader | None,
    settings: ColumnSettings,
    resolved: ResolvedData,
    base: BaseGroups | None = None,
    threads: int = 1,
) -> Dataset:
    """Read the files with the roles, kinds and grouping that an earlier run resolved."""
    if resolved.schema.uses_old_rules:
        read_training = _with_old_rules(read_training)
        read_test = read_test and _with_old_rules(read_test)
    hints = make_training_hints(settings, resolved.schema.features, resolved.schema.bit_lengths)
    table = name_columns(read_training(hints, settings.first_label), settings)
    schema = apply_schema(table, resolved.schema, settings)
    files = _align_files(table, read_test, schema)
    labels = encode_labels(files, schema, settings)
    finder, encoded_tables = _encode_files(files, labels, schema, settings, threads)
    groups = finder.apply(resolved.grouping, base)
    return _build_dataset(resolved.schema, labels, encoded_tables, finder, groups, base)


def _with_old_rules(read: TableReader) -> TableReader:
    return lambda hints, label: read(replace(hints, uses_old_rules=True), label)


def _align_files(table: Table, read_test: TableReader | None, schema: Schema) -> list[AlignedTable]:
    if schema.holds_distances:
        check_square(len(table), len(schema.features), make_printable(table.file))
    files = [AlignedTable.in_order(table, table.names)]
    if read_test:
        hints = make_later_file_hints(schema, labelled=True)
        if table.labels and schema.task != "regression":
            # They show which of a folder's levels, or part of a name, is the class.
            hints = replace(hints, values=hints.values.union(table.labels.cells.distinct) - {""})
        test_table = read_test(hints, schema.label)
        files.append(align(test_table, schema, labelled=True))
    return files


def _encode_files(
    files: list[AlignedTable],
    labels: EncodedLabels,
    schema: Schema,
    settings: ColumnSettings,
    threads: int,
) -> tuple[GroupFinder, list[EncodedTable]]:
    """Encode the files' labelled rows, and return their `GroupFinder` and each file's log."""
    schema = replace(schema, classes=labels.classes)
    if schema.cuts:
        # Terms are only listed here. Each split learns their weights from its own training rows.
        texts = (text for file in files for text in get_documents(file, schema))
        values, vocabulary = terms.count_terms(texts, schema.cuts, version=schema.tokenizer)
        if not vocabulary:
            raise files[0].table.error(
                f"{format_list(schema.names)} holds no word. Check data.text."
            )
        schema = replace(schema, terms=vocabulary)
        encoded_tables = [EncodedTable(file.table, None, EncodingLog()) for file in files]
    else:
        encoded_tables = [encode_table(file, schema, threads) for file in files]
        schema = indices.add_unseen_features(schema, files[-1].table)
        if schema.n_channels:
            schema = lengthen_schema(schema, encoded_tables[-1].values.shape[1])
        if schema.holds_distances:
            zero_diagonal(encoded_tables[0].values, make_printable(files[0].table.file))
        values = _stack_rows([encoded.values for encoded in encoded_tables], schema)
        # Only the logs are needed from here on, and the values may be large.
        encoded_tables = [replace(encoded, values=None) for encoded in encoded_tables]

    is_labelled = labels.is_labelled
    is_kept = np.concatenate(is_labelled)
    if not is_kept.all():
        values = values[is_kept]
    duplicate_ids = number_duplicates(values, schema.column_types).astype(np.int32)
    rows = RowMetadata(
        labels=np.concatenate(labels.y)[is_kept],
        numbers=np.concatenate([np.flatnonzero(mask) + 1 for mask in is_labelled]).astype(np.int32),
        from_test_file=np.arange(len(duplicate_ids)) >= is_labelled[0].sum(),
        duplicate_ids=duplicate_ids,
        groups=duplicate_ids[:0],
    )
    return GroupFinder(files, is_labelled, schema, settings, rows, values), encoded_tables


def _stack_rows(matrices: list[Matrix], schema: Schema) -> Matrix:
    if schema.is_sparse:
        from knnlab.arrays.sparse import stack

        # The test file may use LIBSVM indices that the training file does not.
        matrices[0].resize(len(matrices[0]), len(schema.features))
        return stack(matrices)
    if schema.n_channels:
        matrices = [pad_to_width(matrix, len(schema.features)) for matrix in matrices]
    return np.concatenate(matrices) if len(matrices) > 1 else matrices[0]


def _refuse_label_copy(table: Table, schema: Schema, values: Matrix, rows: RowMetadata) -> None:
    n_training = int((~rows.from_test_file).sum())
    column = find_label_copy(values[:n_training], rows.labels[:n_training])
    if column is not None:
        raise table.error(
            f"{shorten(schema.names[column])} has one value for each class of "
            f"{shorten(schema.label)}, so it repeats the label and would leak it to the model. "
            "Add it to data.drop, or name it in data.features to keep it."
        )


def _collect_identifiers(finder: GroupFinder) -> dict[str, list[str]]:
    """Return the labelled rows' cells of the identifiers that the file with the test rows has."""
    cells_of_files = [convert.read_identifiers(file, finder.schema) for file in finder.files]
    identifiers: dict[str, list[str]] = {name: [] for name in cells_of_files[-1]}
    for cells, is_labelled in zip(cells_of_files, finder.is_labelled, strict=True):
        for name, column in identifiers.items():
            column += compress(cells.get(name, repeat("")), is_labelled.tolist())
    return identifiers


def _find_serial_numbers(finder: GroupFinder) -> list[str]:
    """Return the features that may only number the rows. Without a header, the labels may tell."""
    table = finder.files[0].table
    names = find_possible_identifiers(table, finder.schema, finder.settings)
    if table.has_header:
        return names
    in_data = ~finder.rows.from_test_file
    y = finder.rows.labels[in_data]
    columns = {
        name: to_dense(finder.values[:, [finder.schema.names.index(name)]]) for name in names
    }
    return [name for name in names if not is_measurement(columns[name][in_data, 0], y)]


def _build_dataset(
    resolved: ResolvedSchema,
    labels: EncodedLabels,
    encoded_tables: list[EncodedTable],
    finder: GroupFinder,
    groups: Groups,
    base: BaseGroups | None,
) -> Dataset:
    schema = finder.schema
    all_findings = []
    for encoded, name in zip(encoded_tables, _FILE_NAMES, strict=False):
        all_findings += findings.report_encoding(encoded, name, finder.settings.has_encoder)
    all_findings += findings.report_labels(labels, schema.label)
    serial_numbers = _find_serial_numbers(finder)
    all_findings += findings.report_possible_identifiers(serial_numbers, finder.settings.drop)
    all_findings += findings.report_groups(finder.count(groups, base))
    time_columns, times = read_times(finder.files, finder.is_labelled, finder.settings)
    return Dataset(
        schema=schema,
        resolved=ResolvedData(resolved, groups.grouping),
        features=Features.from_types(finder.values, schema.column_types),
        rows=replace(finder.rows, groups=groups.codes),
        identifiers=_collect_identifiers(finder),
        findings=all_findings,
        groups=groups,
        label_sets=labels.sets,
        time_columns=time_columns,
        times=times,
        contents=collect_contents(finder.files, finder.is_labelled, schema),
    )
