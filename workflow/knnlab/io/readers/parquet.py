"""Parquet, whose declared column types are kept."""

from dataclasses import replace
from typing import Any

import pyarrow as pa
from pyarrow import compute, parquet

from knnlab.io.readers.matrices import vector_columns
from knnlab.io.readers.request import Request
from knnlab.io.table import Cells, Column, Declared, Table
from knnlab.limits import check_limit


def _is_numeric(kind: Any) -> bool:
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )


def _numbers(values: Any) -> Any:
    exact = pa.types.is_integer(values.type) and not values.null_count
    return (values if exact else values.cast(pa.float64(), safe=False)).to_numpy()


def _vectors(values: Any) -> Any:
    """(rows, length) if every cell holds equally many numbers, and otherwise None."""
    while pa.types.is_nested(values.type) and hasattr(values.type, "value_type"):
        if values.null_count or len(compute.list_value_length(values).unique()) != 1:
            return None
        values = compute.list_flatten(values)
    return _numbers(values) if _is_numeric(values.type) and len(values) else None


def _columns(name: str, values: Any) -> list[Column]:
    kind, types = values.type, pa.types
    if _is_numeric(kind):
        return [Column(name, _numbers(values))]
    if types.is_nested(kind) and (flat := _vectors(values)) is not None:
        return vector_columns(name, flat.reshape(len(values), -1))
    declared: Declared = "text"
    if types.is_dictionary(kind) or types.is_boolean(kind):
        declared = "category"
    elif types.is_timestamp(kind) or types.is_date(kind):
        declared = "date"
    cells = Cells.of("" if value is None else str(value) for value in values.to_pylist())
    return [Column(name, cells, declared)]


def read(request: Request) -> Table:
    with request.library("a Parquet file"), request.path.open("rb") as file:
        source = parquet.ParquetFile(file)
        check_limit("rows", source.metadata.num_rows, str(request.path))
        content = source.read(use_threads=False)
        pairs = zip(content.column_names, content.columns, strict=True)
        columns = [column for name, values in pairs for column in _columns(name.strip(), values)]
    # Parquet keeps a category of numbers as numbers; only pandas' own note says what it was.
    metadata = content.schema.pandas_metadata or {}
    coded = {
        str(own["field_name"]).strip()
        for own in metadata.get("columns", [])
        if own["pandas_type"] == "categorical"
    }
    columns = [replace(c, declared="category") if c.header in coded else c for c in columns]
    # pandas saves its index last, where it would be taken for the label.
    columns.sort(key=lambda column: column.header not in metadata.get("index_columns", []))
    return Table(str(request.path), columns, has_header=True)
