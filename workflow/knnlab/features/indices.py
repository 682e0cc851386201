"""The features of a LIBSVM file whose indices no training row uses.

They have no column and are zero in every training row, so they matter only once a later row uses
them.
"""

from dataclasses import replace

from knnlab.arrays.types import Matrix
from knnlab.io.indices import name_index, parse_indices, select_columns
from knnlab.io.table import Table
from knnlab.schema.columns import Feature, Schema


def read_full_width(rows: Matrix, schema: Schema) -> Table:
    """Return the table of sparse rows that have a column for each index in the schema's range."""
    assert schema.index_range is not None
    columns = select_columns(rows, parse_indices(schema.columns), schema.index_range.start)
    return Table("the array", columns, has_header=True, is_matrix=True)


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
