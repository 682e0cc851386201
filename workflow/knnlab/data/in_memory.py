"""The estimator's rows: every column is a feature, of the kind that its type says."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from knnlab.common.types import Ints, Matrix, is_sparse
from knnlab.data import convert, kinds, prose, terms
from knnlab.data.align import Aligned
from knnlab.data.infer import feature_of
from knnlab.data.numbers import NumberReader
from knnlab.data.readers.matrices import small_ones_dense
from knnlab.data.readers.memory import to_table
from knnlab.data.schema import Feature, Schema
from knnlab.data.table import Table


def _is_numeric(rows: Any) -> bool:
    return (isinstance(rows, np.ndarray) or is_sparse(rows)) and rows.dtype.kind in "biuf"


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


def _of_documents(rows: Any, label: str, cuts: list[str]) -> Schema | None:
    """If all the columns are free text."""
    table = to_table(rows)
    if not all(map(prose.holds_prose, table.columns)):
        return None
    features, texts = [Feature(name, "text") for name in table.names], _documents(table)
    own = Schema(table.names, table.has_header, label, True, features, [], {}, None, [], "keep")
    return replace(own, is_sparse=True, cuts=cuts, terms=terms.counted(texts, cuts)[1])


def schema_of(rows: Any, label: str, cuts: list[str]) -> Schema:
    """Of a DataFrame, an array or documents. Its classes are still to be filled in."""
    if not _is_numeric(rows) and (found := _of_documents(rows, label, cuts)):
        return found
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
    own = Schema(names, has_header, label, True, features, [], {}, None, [], "keep")
    return replace(own, is_sparse=is_sparse(small_ones_dense(rows)))


def _documents(table: Table) -> list[str]:
    return prose.documents(table, list(range(len(table.columns))))


def captions_of(rows: Any, kept: Ints) -> list[str]:
    """The starts of those documents."""
    texts = _documents(to_table(rows))
    return [prose.excerpt(texts[row]) for row in kept]


def values_of(rows: Any, schema: Schema) -> Matrix:
    """(rows, features), of columns in the schema's order."""
    if _is_numeric(rows) and all(feature.kind == "number" for feature in schema.features):
        if schema.is_sparse and np.isfinite(rows.data if is_sparse(rows) else rows).all():
            from knnlab.common.sparse import rows_of

            return rows_of(rows)
        if not schema.is_sparse:
            rows = rows.toarray() if is_sparse(rows) else rows
            return np.asarray(rows, dtype=np.uint8 if rows.dtype == bool else None)
    table = replace(to_table(rows), file="X")
    aligned = Aligned(table, {name: i for i, name in enumerate(schema.names)})
    # In cross-validation a fold may well have only categories that the others lack.
    return convert.with_warnings(aligned, schema, asks=False)
