"""The reader of Parquet, whose declared column types are kept."""

import json
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
from pyarrow import compute, parquet

from knnlab.io.file_names import find_common_folder
from knnlab.io.file_tree import FileTree
from knnlab.io.readers.matrices import split_vectors
from knnlab.io.readers.request import Request
from knnlab.io.spelling import is_id_header
from knnlab.io.table import Cells, Column, DeclaredType, Table
from knnlab.limits import check_limit
from knnlab.text.phrases import compose_list, shorten
from knnlab.text.translation import compose

# `knnlab.run` saves a frame's columns of mixed types as text. Under this key of the frame's
# `attrs`, it gives each one's decimal mark or None. Their cells are read as a CSV file's are.
MIXED_COLUMNS = "knnlab_mixed_columns"
_MISSING_PARTITION = "__HIVE_DEFAULT_PARTITION__"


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
    with request.reading_as("a Parquet file"):
        return _make_table(_read_part(request, n_earlier_rows=0), request)


def read_parts(request: Request, tree: FileTree) -> Table:
    """Read a folder of Parquet parts as one table. A subfolder named key=value adds a column."""
    parts: list[Any] = []
    n_rows = 0
    # An archive may wrap the parts in folders that say nothing of the rows.
    n_wrappers = find_common_folder(tree.names).partition("=")[0].count("/")
    for name in tree.names:
        part_request = request.for_file(tree, name)
        with part_request.reading_as("a Parquet file"):
            part = _read_part(part_request, n_rows)
        for folder in name.split("/")[n_wrappers:-1]:
            key, equals_sign, value = map(unquote, folder.partition("="))
            if not equals_sign:
                raise part_request.error(
                    "its folder is not named key=value, so it is unclear what the folder says of "
                    "its rows. Put all the parts in one folder."
                )
            if key not in part.column_names:
                part = part.append_column(key, pa.repeat(value, len(part)))
        if parts and set(part.column_names) != set(parts[0].column_names):
            raise part_request.error(
                f"its columns are not those of {shorten(tree.names[0], 100)}, so they are not "
                "parts of one table. Name one file, or list several under datasets."
            )
        parts.append(part)
        n_rows += len(part)
    with request.reading_as("a folder of parts with the same column types"):
        table = _make_table(pa.concat_tables(parts, promote_options="permissive"), request)
    partitions = tree.names[0].split("/")[n_wrappers:-1]
    keys = {unquote(folder.partition("=")[0]) for folder in partitions}
    columns = [
        _parse_partition(column) if column.header in keys else column for column in table.columns
    ]
    return replace(
        table,
        columns=columns,
        notes=[compose("joined {n:,} Parquet parts", n=len(parts)), *table.notes],
    )


def _parse_partition(column: Column) -> Column:
    """Return a column of folders' values as untyped cells, which may be numbers or missing."""
    cells = column.cells
    texts = ["" if cell == _MISSING_PARTITION else cell for cell in cells.distinct]
    return Column(column.header, Cells.from_codes(texts, cells.codes))


def _read_part(request: Request, n_earlier_rows: int) -> Any:
    with request.open() as file:
        source = parquet.ParquetFile(file)
        check_limit("rows", n_earlier_rows + source.metadata.num_rows, str(request.path))
        return source.read(use_threads=False)


def _make_table(content: Any, request: Request) -> Table:
    pairs = zip(content.column_names, content.columns, strict=True)
    columns = [column for name, values in pairs for column in _make_columns(name.strip(), values)]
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
    index = [column for column in columns if column.header in index_names]
    others = [column for column in columns if column.header not in index_names]
    unclear_names = [column.header for column in index if not is_id_header(column.header)]
    notes = []
    if unclear_names and not (request.hints.n_features or request.hints.uses_old_rules):
        template = "took pandas' index ({names}) for an identifier"
        notes.append(compose(template, names=compose_list(unclear_names)))
    index = [
        replace(column, role="identifier") if column.header in unclear_names else column
        for column in index
    ]
    return Table(str(request.path), index + others, has_header=True, notes=notes)
