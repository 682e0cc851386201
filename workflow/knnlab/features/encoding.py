"""Encoding a table's columns as its schema says. This asks nothing and guesses nothing.

Only a cell that cannot be encoded is an error. Whatever else a user should know goes into a log,
which `features.convert` checks and `features.findings` puts into words.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np

from knnlab.arrays.types import Matrix, Numbers
from knnlab.features import indices, terms
from knnlab.features.distance_matrix import encode_distances
from knnlab.features.series import encode_series
from knnlab.io import dates
from knnlab.io.numbers import NumberReader, downcast
from knnlab.io.table import SparseColumn, Table
from knnlab.limits import LARGEST_VALUE
from knnlab.schema import prose
from knnlab.schema.align import AlignedTable
from knnlab.schema.classes import read_indicator
from knnlab.schema.columns import Feature, Schema
from knnlab.schema.vocabulary import MISSING, UNKNOWN, Vocabulary
from knnlab.text.phrases import make_printable, shorten

# The matrix is filled in tiles, because it is slow to write a column at a time.
_TILE_ROWS = 4096
_TILE_COLUMNS = 32
_DENSE_COLUMNS_AT_ONCE = 256  # Of sparse rows.


@dataclass(frozen=True)
class UnseenCategories:
    """The `cells` of a feature that training lacks, and the number of rows that hold them."""

    feature: Feature
    cells: list[str]
    n_rows: int
    has_known_category: bool


@dataclass
class EncodingLog:
    """What was not taken just as it was written. Each dict is by the feature's name."""

    merged: dict[str, dict[str, str]] = field(default_factory=dict)  # Spelling to category.
    truth_columns: list[str] = field(default_factory=list)  # True and False became 1 and 0.
    usual_marks: dict[str, tuple[str, str]] = field(default_factory=dict)  # A cell, and its mark.
    n_bounds: dict[str, int] = field(default_factory=dict)  # Cells such as <5.5.
    unseen: list[UnseenCategories] = field(default_factory=list)
    empty_columns: list[str] = field(default_factory=list)
    huge_cells: list[tuple[int, int]] = field(default_factory=list)  # Column position and row.
    ignored_indices: list[str] = field(default_factory=list)  # Of a LIBSVM file.
    n_unknown_documents: int = 0  # Those without any term of the training rows.
    n_gaps: int = 0  # The values that were filled in within series.


@dataclass(frozen=True)
class EncodedTable:
    """A table's `values` (rows, features): numbers with NaN for missing, codes or term counts."""

    table: Table
    values: Matrix
    log: EncodingLog


def encode_table(aligned: AlignedTable, schema: Schema, threads: int = 1) -> EncodedTable:
    """Return the table's feature matrix.

    After the schema's features come those of any LIBSVM indices that training did not use.
    """
    table = aligned.table
    schema = indices.add_unseen_features(schema, table)
    if schema.index_range is not None:
        aligned = AlignedTable(table, table.positions | aligned.positions)
    if schema.cuts:
        documents = get_documents(aligned, schema)
        counts, _ = terms.count_terms(documents, schema.cuts, schema.terms, schema.tokenizer)
        n_unknown = int((np.diff(counts.indptr) == 0).sum())
        return EncodedTable(table, counts, EncodingLog(n_unknown_documents=n_unknown))

    encoder = _ColumnEncoder(aligned, schema)
    if schema.n_channels:
        values = _encode_series(aligned, schema, encoder, threads)
    elif schema.is_sparse:
        values = _encode_sparse(aligned, schema, encoder)
    else:
        values = _stack_columns(list(map(encoder.encode, schema.features)), threads)
    if schema.holds_distances:
        values = encode_distances(values, make_printable(table.file))
    if table.index_range is not None:
        matched = {aligned.positions.get(name) for name in schema.columns}
        encoder.log.ignored_indices += [
            column.header
            for position, column in enumerate(table.columns)
            if position not in matched and not column.role
        ]
    return EncodedTable(table, values, encoder.log)


def get_documents(aligned: AlignedTable, schema: Schema) -> list[str]:
    """Return each row's document, for a schema whose features are text."""
    return prose.join_documents(aligned.table, [aligned.positions[name] for name in schema.names])


class _ColumnEncoder:
    """Encodes one feature at a time, and fills the `log`."""

    def __init__(self, aligned: AlignedTable, schema: Schema) -> None:
        self.log = EncodingLog()
        self._table = aligned.table
        self._positions = aligned.positions
        self._schema = schema
        self._reader = NumberReader(aligned.table, schema.missing, schema.decimal_marks)

    def encode(self, feature: Feature) -> Numbers:
        """Return a feature's values (rows,): numbers, days since 1970, or category codes."""
        position = self._positions[feature.name]
        if feature.kind == "date":
            return dates.read_days(self._reader, position, feature.day_first)
        if feature.kind == "number":
            return self.encode_numbers(position, feature)
        return self._encode_categories(position, feature)

    def encode_numbers(self, position: int, feature: Feature) -> Numbers:
        """Return the numbers (rows,) of the column at that position, which holds the feature."""
        table = self._table
        column = table.columns[position]
        if column.holds_days and not column.is_blank:
            raise table.error(
                f"the column {shorten(feature.name)} holds dates, but held numbers in training. "
                "Give it the same type in both."
            )
        usual_mark = feature.decimal
        if usual_mark == "." and table.separator == ";" and self._schema.separator != ";":
            usual_mark = None  # The file may come from a spreadsheet that writes decimal commas.
        parsed = self._reader.read(position, usual_mark)
        if parsed.is_text.any() and not parsed.n_numbers:
            truth_values = read_indicator(table, position)
            if truth_values is not None:
                if not table.is_matrix:  # A data frame's booleans leave no doubt.
                    self.log.truth_columns.append(feature.name)
                return downcast(truth_values)
        if usual_mark and position in self._reader.settled_by_usual_mark:
            cell = self._reader.settled_by_usual_mark[position]
            self.log.usual_marks[feature.name] = (cell, usual_mark)
        if parsed.is_bound.any():
            self.log.n_bounds[feature.name] = int(parsed.is_bound.sum())
        if np.isnan(parsed.values[0]) and not parsed.n_filled:
            self.log.empty_columns.append(feature.name)
        values = self._reader.require_numbers(position, parsed)
        self._check_size(position, values)
        return values

    def _check_size(self, position: int, values: Numbers) -> None:
        """Refuse an infinite value, and log one that is finite but over the limit."""
        if values.dtype.kind != "f":
            return
        largest = float(max(np.fmax.reduce(values), -np.fmin.reduce(values)))
        if np.isinf(largest):
            raise self._table.cell_error(
                position,
                int(np.isinf(values).argmax()),
                "is infinite, so no distance can be measured. Correct the cell, or list it under "
                "data.missing.",
            )
        if largest > LARGEST_VALUE:
            self.log.huge_cells.append((position, int((np.abs(values) > LARGEST_VALUE).argmax())))

    def _encode_categories(self, position: int, feature: Feature) -> Numbers:
        categories = feature.categories
        cells = self._table.columns[position].verbatim_cells
        not_missing = set(categories) - {""}
        vocabulary = Vocabulary(categories, self._schema.letter_case)
        codes = vocabulary.encode(
            self._table,
            feature.name,
            cells,
            lambda cell: self._reader.is_missing(cell, not_missing),
            grow=False,
        )
        if vocabulary.merged:
            self.log.merged[feature.name] = vocabulary.merged
        is_unknown = codes == UNKNOWN
        has_known = bool((codes >= 0).any())
        if is_unknown.any():
            unseen = [cells.distinct[code] for code in np.unique(cells.codes[is_unknown])]
            n_rows = int(is_unknown.sum())
            self.log.unseen.append(UnseenCategories(feature, unseen, n_rows, has_known))
        elif not has_known:
            self.log.empty_columns.append(feature.name)
        if "" in categories:
            codes[codes == MISSING] = categories.index("")
        return downcast(np.where(codes < 0, len(categories), codes))


def _stack_columns(columns: list[Numbers], threads: int) -> Numbers:
    """Return the matrix (rows, columns), in the smallest type that holds all the columns."""
    dtype = np.result_type(*{column.dtype for column in columns})
    matrix = np.empty((len(columns[0]), len(columns)), dtype=dtype)

    def fill_rows(first_row: int) -> None:
        rows = slice(first_row, first_row + _TILE_ROWS)
        for first_column in range(0, len(columns), _TILE_COLUMNS):
            span = slice(first_column, first_column + _TILE_COLUMNS)
            matrix[rows, span] = np.array([column[rows] for column in columns[span]], dtype).T

    if len(matrix) <= _TILE_ROWS:
        fill_rows(0)
    else:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(fill_rows, range(0, len(matrix), _TILE_ROWS)))
    return matrix


def _encode_series(
    aligned: AlignedTable, schema: Schema, encoder: _ColumnEncoder, threads: int
) -> Numbers:
    table = aligned.table
    points = aligned.points or [aligned.positions[name] for name in schema.names]
    columns = [
        encoder.encode_numbers(position, replace(schema.features[0], name=table.names[position]))
        for position in points
    ]
    encoder.log.empty_columns.clear()  # They are padding or gaps.
    rows, encoder.log.n_gaps = encode_series(
        _stack_columns(columns, threads), table.n_channels or 1, schema, make_printable(table.file)
    )
    return rows


def _encode_sparse(aligned: AlignedTable, schema: Schema, encoder: _ColumnEncoder) -> Matrix:
    """Return sparse rows. Columns that are sparse already are taken from their matrix at once."""
    from knnlab.arrays import sparse

    table = aligned.table
    sparse_columns: dict[int, SparseColumn] = {}
    other_features: list[int] = []
    for index, feature in enumerate(schema.features):
        column = table.columns[aligned.positions[feature.name]]
        if isinstance(column, SparseColumn) and feature.kind == "number":
            sparse_columns[index] = column
        else:
            other_features.append(index)

    pieces = []
    if sparse_columns:
        matrix = next(iter(sparse_columns.values())).matrix
        pieces.append(matrix[:, [column.position for column in sparse_columns.values()]])
    for start in range(0, len(other_features), _DENSE_COLUMNS_AT_ONCE):
        batch = other_features[start : start + _DENSE_COLUMNS_AT_ONCE]
        columns = [encoder.encode(schema.features[index]) for index in batch]
        pieces.append(sparse.to_sparse_rows(_stack_columns(columns, threads=1)))
    rows = sparse.stack(pieces, side_by_side=True)
    if sparse_columns and other_features:
        rows = sparse.to_sparse_rows(rows[:, np.argsort([*sparse_columns, *other_features])])

    invalid_entries = np.flatnonzero(~(np.abs(rows.data) <= LARGEST_VALUE))
    if len(invalid_entries):
        entry = invalid_entries[0]
        place = table.describe_row(int(sparse.find_row_of_entries(rows)[entry]))
        raise table.error(
            f"{place}, column {shorten(schema.names[rows.indices[entry]])} is missing or "
            "infinite, which sparse rows cannot be. Fill it in, or save the table dense."
        )
    return rows
