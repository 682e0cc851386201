"""The data frames, arrays and lists that a Python caller holds."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from knnlab.arrays.types import is_sparse
from knnlab.errors import KnnlabError
from knnlab.io.frames import convert_frame, is_records
from knnlab.io.readers.matrices import make_column, split_matrix, split_vectors
from knnlab.io.series import Series, find_decimal_mark, format_cells, holds_vectors, simplify_type
from knnlab.io.table import Cells, Column, Table


def fill_masked(values: Any) -> Any:
    """Return a masked array with NaN in its masked cells, and anything else unchanged."""
    if isinstance(values, list | tuple) and any(map(np.ma.isMaskedArray, values)):
        values = np.ma.stack(values)
    if not np.ma.isMaskedArray(values):
        return values
    if not np.ma.is_masked(values):
        return values.data
    if values.dtype.kind in "mM":
        return values.filled(values.dtype.type("NaT"))
    dtype = np.float64 if values.dtype.kind in "biuf" else object
    return np.ma.filled(values.astype(dtype), np.nan)


def unwrap_rows(rows: Any) -> Any:
    """Return frames, records and documents as a pandas DataFrame, and masks as NaN.

    Other rows, such as arrays and lists of lists, are returned unchanged.
    """
    rows = convert_frame(rows)
    if is_records(rows):
        return pd.DataFrame(rows)
    if isinstance(rows, np.ndarray) and rows.dtype.names:
        return pd.DataFrame({name: fill_masked(rows[name]) for name in rows.dtype.names})
    if _is_documents(rows):
        return pd.DataFrame(list(rows))
    return fill_masked(rows)


def _is_documents(rows: Any) -> bool:
    if not isinstance(rows, list | tuple | pd.Series | np.ndarray):
        return False
    if getattr(rows, "ndim", 1) != 1 or len(rows) == 0:
        return False
    return all(isinstance(row, str) for row in rows)


def to_table(rows: Any) -> Table:
    """Return the table of rows that `unwrap_rows` has returned."""
    if isinstance(rows, pd.DataFrame):
        return read_frame(rows, "the DataFrame")
    if not (isinstance(rows, np.ndarray) or is_sparse(rows)):
        rows = np.array(rows, dtype=object)
    if rows.ndim != 2:
        raise KnnlabError(
            f"The rows have shape {rows.shape}, but must be 2-D: (rows, features). "
            "Put a single row in a list."
        )
    if rows.dtype.kind in "OmM":
        # Given the type, pandas does not guess one of its own for each column.
        dtype = object if rows.dtype == object else None
        return read_frame(pd.DataFrame(rows, dtype=dtype), "the array")
    return Table("the array", split_matrix(rows), has_header=False, is_matrix=True)


def read_frame(frame: pd.DataFrame, source: str) -> Table:
    """Return the table of a frame's columns, without its index. `source` names it."""
    has_header = not isinstance(frame.columns, pd.RangeIndex)
    columns = []
    for name, values in frame.items():
        header = str(name).strip() if has_header else ""
        columns += _read_series(header, values)
    return Table(source, columns, has_header, is_matrix=True, parsed_mark=".")


def _read_series(header: str, given: Series) -> list[Column]:
    """Return one column, or a column for each element if the cells are vectors."""
    values = simplify_type(given)
    if holds_vectors(values):
        return split_vectors(header, np.array(values.tolist()))
    column = _read_scalars(header, values)
    if values.dtype == given.dtype:
        return [column]
    # A model that has this column as a category knows the cells by their text.
    return [replace(column, read_text=lambda: Cells.of(format_cells(given)))]


def _read_scalars(header: str, values: Series) -> Column:
    """Return the column of values whose type `simplify_type` has set."""
    if values.dtype.kind in "iuf":
        return make_column(header, values.to_numpy())
    if values.dtype.kind == "M":
        since_1970 = pd.to_datetime(values, utc=True) - pd.Timestamp(0, unit="s", tz="UTC")
        days = (since_1970 / np.timedelta64(1, "D")).to_numpy()
        return Column(header, days, "date", read_text=lambda: Cells.of(format_cells(values)))
    is_categorical = isinstance(values.dtype, pd.CategoricalDtype)
    if is_categorical and values.cat.categories.dtype.kind in "iuf":
        return Column(header, np.asarray(values), "category")
    cells = Cells.of(format_cells(values))
    if is_categorical or types.is_bool_dtype(values.dtype):
        return Column(header, cells, "category")
    if not types.is_object_dtype(values.dtype):
        return Column(header, cells, "text")
    return Column(header, cells, decimal=find_decimal_mark(values))
