"""Reduction of pandas' many column types to the few that knnlab tells apart."""

import datetime
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

from knnlab.errors import KnnlabError
from knnlab.io.readers.matrices import format_cell
from knnlab.io.spelling import MISSING, is_plain_number
from knnlab.text.phrases import shorten

Series: TypeAlias = "pd.Series[Any]"

# The results of `pandas.api.types.infer_dtype` that mean numbers.
_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "empty")


def simplify_type(values: Series) -> Series:
    """Return a column in one of the types below, without writing any number as text.

    - Numbers have a NumPy type, with NaN where one is missing. Durations are numbers of days.
    - Dates are `datetime64`.
    - A `category` has numbers or text as its categories.
    - Booleans and text keep their types.
    - Vectors are objects: flat arrays of one length, all NaN where a vector is missing.
    - Any other column keeps its objects.
    """
    if isinstance(values.dtype, pd.ArrowDtype) and not types.is_string_dtype(values.dtype):
        values = pa.array(values).to_pandas().set_axis(values.index).rename(values.name)
    if isinstance(values.dtype, pd.SparseDtype):
        values = pd.Series(np.asarray(values), index=values.index, name=values.name)
    if isinstance(values.dtype, pd.CategoricalDtype | pd.IntervalDtype):
        return _simplify_categories(values.astype("category"))
    if isinstance(values.dtype, pd.PeriodDtype):
        return pd.Series(pd.PeriodIndex(values).to_timestamp(), index=values.index)
    if types.is_object_dtype(values.dtype):
        return _convert_objects(values)
    if values.dtype.kind == "c":
        raise KnnlabError(
            f"The column {shorten(str(values.name))} holds complex numbers. Give their real and "
            "imaginary parts a column each."
        )
    if values.dtype.kind == "m":
        return _count_days(values)
    if values.dtype.kind in "iuf" and not isinstance(values.dtype, np.dtype):
        return _convert_numbers(values)
    return values


def holds_vectors(values: Series) -> bool:
    """Return whether each cell that is not missing is a list or an array of numbers."""
    if not types.is_object_dtype(values.dtype):
        return False
    cells = values.dropna()
    return len(cells) > 0 and all(map(_is_vector, cells))


def format_label_lists(values: Series) -> Series:
    """Write sets, and lists of different lengths, as text such as [1, 3]. They may be labels.

    Their items must be whole numbers or text. Any other column is returned unchanged.
    """
    if not types.is_object_dtype(values.dtype):
        return values
    cells = values.dropna()
    if not all(map(_is_label_list, cells)):
        return values
    has_sets = any(isinstance(cell, set | frozenset) for cell in cells)
    if not has_sets and len(set(map(len, cells))) < 2:
        return values
    return values.map(_format_label_list, na_action="ignore").astype(object)


def _is_label_list(cell: object) -> bool:
    if isinstance(cell, np.ndarray):
        cell = cell.tolist()
    if not isinstance(cell, list | tuple | set | frozenset):
        return False
    return all(isinstance(item, str) or types.is_integer(item) for item in cell)


def _format_label_list(cell: Any) -> str:
    items = [str(item) if isinstance(item, str) else int(item) for item in cell]
    return str(sorted(items, key=str) if isinstance(cell, set | frozenset) else items)


def format_cells(values: Series) -> list[str]:
    """Return each cell as text, which is empty for a missing one."""
    pairs = zip(values.astype(object), values.isna(), strict=True)
    return ["" if is_missing else format_cell(cell) for cell, is_missing in pairs]


def _is_vector(cell: object) -> bool:
    if not isinstance(cell, list | tuple | np.ndarray):
        return False
    return np.asarray(cell).dtype.kind in "biuf"


def _simplify_categories(values: Series) -> Series:
    """Name by text the categories that are not numbers, such as the intervals of `pd.qcut`."""
    if values.cat.categories.dtype.kind in "iuf":
        return values
    names = np.array([*map(format_cell, values.cat.categories), None], dtype=object)
    # A missing value has the code -1, and so takes the last name.
    return pd.Series(names[values.cat.codes], index=values.index, dtype="category")


def _convert_numbers(values: Series) -> Series:
    """Return float64, or int64 for whole numbers of which none is missing."""
    if not values.hasnans:
        inferred = values.astype(object).infer_objects()
        if inferred.dtype.kind in "iu":
            return inferred
    return pd.Series(values.to_numpy(dtype=np.float64, na_value=np.nan), index=values.index)


def _convert_objects(values: Series) -> Series:
    """Give a column of Python objects the type that all of them share, if there is one."""
    present = values.dropna()
    inferred_type = types.infer_dtype(present)
    if inferred_type in _NUMBERS:
        return _convert_numbers(values)
    if inferred_type in ("date", "datetime", "datetime64"):
        return pd.to_datetime(values, utc=True)
    if inferred_type in ("timedelta", "timedelta64"):
        return _count_days(values)
    if inferred_type == "time":
        return _count_days(values.map(_time_since_midnight, na_action="ignore"))
    if holds_vectors(values):
        return _flatten_vectors(values)
    if inferred_type in ("mixed", "mixed-integer"):
        parsed = values.map(_parse_text)
        if types.infer_dtype(parsed.dropna()) in _NUMBERS:
            return _convert_numbers(parsed)
    return values


def _count_days(durations: Series) -> Series:
    return pd.to_timedelta(durations) / np.timedelta64(1, "D")


def _parse_text(cell: object) -> object:
    """Return text such as "2.5" or "n/a" as a float, and any other cell unchanged."""
    if not isinstance(cell, str):
        return cell
    text = cell.strip()
    if text.casefold() in MISSING:
        return np.nan
    return float(text) if is_plain_number(text) else cell


def _time_since_midnight(time: datetime.time) -> datetime.timedelta:
    return datetime.timedelta(
        hours=time.hour, minutes=time.minute, seconds=time.second, microseconds=time.microsecond
    )


def _flatten_vectors(values: Series) -> Series:
    present = np.flatnonzero(values.notna())
    vectors = [np.asarray(cell).squeeze() for cell in values.iloc[present]]
    shapes = sorted({vector.shape for vector in vectors})
    if len(shapes) > 1:
        raise KnnlabError(
            f"The column {shorten(str(values.name))} holds vectors of different shapes, such as "
            f"{shapes[0]} and {shapes[1]}. Give them one shape, or drop the column."
        )
    matrix = np.array(vectors).reshape(len(vectors), -1)
    if matrix.dtype.kind == "b":
        matrix = matrix.astype(np.uint8)
    if values.hasnans:
        with_gaps = np.full((len(values), matrix.shape[1]), np.nan)
        with_gaps[present] = matrix
        matrix = with_gaps
    return pd.Series(list(matrix), index=values.index, dtype=object)


def find_decimal_mark(values: Series) -> str | None:
    """Return "." if a column of mixed types has floats, since Python writes those with a point."""
    has_floats = any(isinstance(cell, float | np.floating) for cell in values.dropna())
    return "." if has_floats else None
