"""The reader of Parquet, whose declared column types are kept."""

import json
from dataclasses import replace
from typing import Any

import pyarrow as pa
from pyarrow import compute, parquet

from knnlab.io.readers.matrices import split_vectors
from knnlab.io.readers.request import Request
from knnlab.io.table import Cells, Column, DeclaredType, Table
from knnlab.limits import check_limit

# `knnlab.run` saves a frame's columns of mixed types as text. Under this key of the frame's
# `attrs`, it gives each one's decimal mark or None. Their cells are read as a CSV file's are.
MIXED_COLUMNS = "knnlab_mixed_columns"


def _is_numeric(arrow_type: Any) -> bool:
    return bool(
        pa.types.is_integer(arrow_type)
        or pa.types.is_floating(arrow_type)
        or pa.types.is_decimal(arrow_type)
    )


def _to_numbers(values: Any) -> Any:
    """Return a NumPy array: of integers if none is missing, and otherwise of floats."""
    is_exact = pa.types.is_integer(values.type) and not values.null_count
    return (values if is_exact else values.cast(pa.float64(), safe=False)).to_numpy()


def _flatten_vectors(values: Any) -> Any:
    """Return all the cells' numbers end to end, or None unless each cell holds equally many."""
    while pa.types.is_nested(values.type) and hasattr(values.type, "value_type"):
        if values.null_count or len(compute.list_value_length(values).unique()) != 1:
            return None
        values = compute.list_flatten(values)
    return _to_numbers(values) if _is_numeric(values.type) and len(values) else None


def _make_columns(name: str, values: Any) -> list[Column]:
    """Return one column, or a column for each element if the cells are vectors."""
    arrow_type = values.type
    if _is_numeric(arrow_type):
        return [Column(name, _to_numbers(values))]
    flat = _flatten_vectors(values) if pa.types.is_nested(arrow_type) else None
    if flat is not None:
        return split_vectors(name, flat.reshape(len(values), -1))
    declared: DeclaredType = "text"
    if pa.types.is_dictionary(arrow_type) or pa.types.is_boolean(arrow_type):
        declared = "category"
    elif pa.types.is_timestamp(arrow_type) or pa.types.is_date(arrow_type):
        declared = "date"
    cells = Cells.of("" if value is None else str(value) for value in values.to_pylist())
    return [Column(name, cells, declared)]


def read(request: Request) -> Table:
    """Read a Parquet file."""
    with request.reading_as("a Parquet file"), request.path.open("rb") as file:
        source = parquet.ParquetFile(file)
        check_limit("rows", source.metadata.num_rows, str(request.path))
        content = source.read(use_threads=False)
        pairs = zip(content.column_names, content.columns, strict=True)
        columns = [
            column for name, values in pairs for column in _make_columns(name.strip(), values)
        ]
    # Parquet keeps a category of numbers as numbers; only pandas' metadata says what it was.
    metadata = content.schema.pandas_metadata or {}
    categorical = {
        str(entry["field_name"]).strip()
        for entry in metadata.get("columns", [])
        if entry["pandas_type"] == "categorical"
    }
    columns = [
        replace(column, declared="category") if column.header in categorical else column
        for column in columns
    ]
    # Columns of mixed types lose their declared type, and get their decimal mark.
    attrs = json.loads((content.schema.metadata or {}).get(b"PANDAS_ATTRS", "{}"))
    mixed = {name.strip(): mark for name, mark in attrs.get(MIXED_COLUMNS, {}).items()}
    columns = [
        replace(column, declared=None, decimal=mixed[column.header])
        if column.header in mixed
        else column
        for column in columns
    ]
    # pandas saves its index last, where it would be taken for the label. So it is moved first.
    index_names = metadata.get("index_columns", [])
    columns.sort(key=lambda column: column.header not in index_names)
    return Table(str(request.path), columns, has_header=True)
