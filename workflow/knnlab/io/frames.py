"""Conversion of the data frames of any library to pandas."""

from collections.abc import Mapping
from typing import Any

import narwhals.stable.v2 as nw
import pandas as pd
import pyarrow as pa

from knnlab.errors import KnnlabError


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
