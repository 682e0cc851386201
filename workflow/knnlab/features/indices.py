"""Features that are named by their index, as those of a LIBSVM file are.

Such a file may span millions of indices and use few of them. Only the used ones then get a column.
The others are zero in every training row, so they matter only once a later row uses them.
"""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from knnlab.arrays.types import Matrix
from knnlab.io.table import Column, SparseColumn, Table
from knnlab.schema.columns import Feature, Schema

_NAME = re.compile(r"feature_(0|[1-9]\d{0,8})")


def name_index(index: int) -> str:
    """Return the name of the feature with that index."""
    return f"feature_{index}"


def parse_indices(names: Iterable[str]) -> list[int]:
    """Return the indices of those names that have one, such as 7 of feature_7."""
    matches = map(_NAME.fullmatch, names)
    return [int(match[1]) for match in matches if match]


def select_columns(rows: Matrix, required: list[int], first_index: int = 0) -> list[Column]:
    """Return a sparse column for each index that the rows use or that is `required`.

    The first column of the sparse matrix `rows` has the index `first_index`.
    """
    from knnlab.arrays.sparse import SparseRows, to_sparse_rows

    rows = to_sparse_rows(rows)
    entry_indices = rows.indices + first_index
    indices = np.union1d(entry_indices, np.array(required, dtype=np.int64))
    entries = (rows.data, np.searchsorted(indices, entry_indices), rows.indptr)
    matrix = SparseRows(entries, shape=(len(rows), len(indices))).tocsc()
    return [
        SparseColumn(name_index(index), matrix, position)
        for position, index in enumerate(indices.tolist())
    ]


def read_full_width(rows: Matrix, schema: Schema) -> Table:
    """Return the table of sparse rows that have a column for each index in the schema's range."""
    assert schema.index_range is not None
    columns = select_columns(rows, parse_indices(schema.columns), schema.index_range.start)
    return Table("the array", columns, has_header=True, is_matrix=True)


def name_full_width(table: Table, schema: Schema) -> Table:
    """Name the columns of a table without a header, if it has one for each index in the range."""
    indices = schema.index_range
    if indices is None or table.has_header or len(table.columns) != len(indices):
        return table
    pairs = zip(table.columns, indices, strict=True)
    columns = [column.named(name_index(index)) for column, index in pairs]
    return replace(table, columns=columns, has_header=True)


def add_unseen_features(schema: Schema, table: Table) -> Schema:
    """Append a feature for each index in the schema's range that only this later table has."""
    if schema.index_range is None:
        return schema
    indices = set(parse_indices(table.names)) - set(parse_indices(schema.columns))
    names = [name_index(index) for index in sorted(indices) if index in schema.index_range]
    return replace(
        schema,
        columns=schema.columns + names,
        features=schema.features + [Feature(name, "number") for name in names],
    )
