"""Converting the data frames of any library to pandas, and matching their columns."""

from collections.abc import Mapping
from typing import Any

import narwhals.stable.v2 as nw
import pandas as pd
import pyarrow as pa

from knnlab.errors import KnnlabError
from knnlab.text.phrases import format_list


def is_records(rows: object) -> bool:
    """Return whether `rows` is a list with a dict for each row."""
    if not isinstance(rows, list | tuple) or not rows:
        return False
    return all(isinstance(row, Mapping) for row in rows)


def convert_frame(value: Any) -> Any:
    """Return a data frame or series of any library as pandas' own, and anything else unchanged."""
    # narwhals would refuse the repeated column names that knnlab has its own message for.
    if isinstance(value, pd.DataFrame | pd.Series):
        return value
    if isinstance(value, pa.RecordBatch):  # narwhals knows only Arrow's tables.
        value = pa.table(value)
    wrapped = nw.from_native(value, pass_through=True, allow_series=True)
    if isinstance(wrapped, nw.LazyFrame):
        raise KnnlabError("The frame is lazy. Load its rows first, as with polars' .collect().")
    if isinstance(wrapped, nw.Series):
        return wrapped.to_pandas()
    if isinstance(wrapped, nw.DataFrame):
        # pandas 2 would give text the type `object`, which does not say that it is text.
        texts = {name: "string" for name, dtype in wrapped.schema.items() if dtype == nw.String}
        return wrapped.to_pandas().astype(texts)
    return value


def match_integer_columns(rows: Any, training_names: list[str]) -> Any:
    """Put the columns of a pandas frame whose names are integers in the order of `training_names`.

    Such columns are otherwise matched by position. So if they are not the training columns, but
    are evidently shuffled, that is an error. Any other rows are returned unchanged.
    """
    if not isinstance(rows, pd.DataFrame) or rows.columns.inferred_type != "integer":
        return rows
    numbers = [int(name) for name in rows.columns]
    names = [str(number) for number in numbers]
    if names == training_names:
        return rows
    if sorted(names) == sorted(training_names):
        return rows[[int(name) for name in training_names]]
    has_training_names = bool(training_names) and set(training_names) <= set(names)
    if not has_training_names and _is_shuffled_range(numbers):
        raise KnnlabError(
            f"The frame's columns are numbered out of order ({format_list(names)}), and the model "
            "can match them only by position. Sort them with .sort_index(axis=1), or pass "
            ".to_numpy() if they are in the training order already."
        )
    return rows


def _is_shuffled_range(numbers: list[int]) -> bool:
    """Return whether the numbers are consecutive ones, but out of order."""
    ordered = sorted(numbers)
    return numbers != ordered and ordered == list(range(ordered[0], ordered[0] + len(ordered)))
