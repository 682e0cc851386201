"""Parquet, whose declared column types are kept."""

from typing import Any

import pyarrow as pa
from pyarrow import parquet

from knnlab.data.readers.request import Request
from knnlab.data.table import Cells, Column, Declared, Table
from knnlab.limits import enforce


def _column(name: str, values: Any) -> Column:
    kind, types = values.type, pa.types
    if types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind):
        exact = types.is_integer(kind) and not values.null_count
        return Column(name, (values if exact else values.cast(pa.float64(), safe=False)).to_numpy())
    declared: Declared = "text"
    if types.is_dictionary(kind) or types.is_boolean(kind):
        declared = "category"
    elif types.is_timestamp(kind) or types.is_date(kind):
        declared = "date"
    return Column(name, Cells.of("" if v is None else str(v) for v in values.to_pylist()), declared)


def read(request: Request) -> Table:
    with request.library("a Parquet file"), request.path.open("rb") as file:
        source = parquet.ParquetFile(file)
        enforce("rows", source.metadata.num_rows, str(request.path))
        content = source.read(use_threads=False)
        pairs = zip(content.column_names, content.columns, strict=True)
        columns = [_column(name.strip(), values) for name, values in pairs]
    # pandas saves its index last, where it would be taken for the label.
    metadata = content.schema.pandas_metadata or {}
    columns.sort(key=lambda column: column.header not in metadata.get("index_columns", []))
    return Table(str(request.path), columns, has_header=True)
