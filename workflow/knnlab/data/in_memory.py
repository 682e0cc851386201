"""The estimator's rows: every column is a feature, of the kind that its type says."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from knnlab.common.types import Numbers
from knnlab.data import convert, kinds
from knnlab.data.align import Aligned
from knnlab.data.infer import feature_of
from knnlab.data.numbers import NumberReader
from knnlab.data.readers.memory import to_table
from knnlab.data.schema import Feature, Schema
from knnlab.data.table import Table


def _is_numeric(rows: Any) -> bool:
    return isinstance(rows, np.ndarray) and rows.dtype.kind in "biuf"


def _kind(reader: NumberReader, position: int, dtype: Any) -> kinds.Kind:
    """A column of objects is numeric only if all that it holds are numbers."""
    if pd.api.types.is_datetime64_any_dtype(dtype):
        return "date"
    if dtype is not None and not pd.api.types.is_object_dtype(dtype):
        is_number = pd.api.types.is_numeric_dtype(dtype) and not pd.api.types.is_bool_dtype(dtype)
        return "number" if is_number else "category"
    return "category" if reader.read(position).odd.any() else "number"


def _features(table: Table, rows: Any) -> list[Feature]:
    types = list(rows.dtypes) if isinstance(rows, pd.DataFrame) else []
    types = types if len(types) == len(table.columns) else [None] * len(table.columns)
    reader = NumberReader(table, [], asks=False)
    return [feature_of(reader, i, _kind(reader, i, own), "keep") for i, own in enumerate(types)]


def schema_of(rows: Any, label: str) -> Schema:
    """Of a DataFrame or a 2-D array. Its classes are still to be filled in."""
    if _is_numeric(rows):
        features = [Feature(f"column_{i + 1}", "number") for i in range(rows.shape[1])]
        has_header = False
    else:
        table = to_table(rows)
        table.positions  # noqa: B018 (refuses two columns of one name)
        features, has_header = _features(table, rows), table.has_header
    names = [feature.name for feature in features]
    while label.casefold() in map(str.casefold, names):
        label += "_"
    return Schema(names, has_header, label, True, features, [], {}, None, [], "keep")


def values_of(rows: Any, schema: Schema) -> Numbers:
    """(rows, features), of columns in the schema's order."""
    if _is_numeric(rows) and all(feature.kind == "number" for feature in schema.features):
        return np.asarray(rows, dtype=np.uint8 if rows.dtype == bool else None)
    table = replace(to_table(rows), file="X")
    aligned = Aligned(table, {name: i for i, name in enumerate(schema.names)})
    # In cross-validation a fold may well have only categories that the others lack.
    return convert.with_warnings(aligned, schema, asks=False)
