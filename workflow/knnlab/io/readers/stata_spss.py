"""The readers of Stata's and SPSS's files, whose columns may have labels for their values."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from knnlab.io.readers.memory import read_frame
from knnlab.io.readers.request import Request
from knnlab.io.table import Table
from knnlab.limits import check_limit

ValueLabels = Mapping[Any, str]  # The text that stands for each code of a column.


def read_stata(request: Request) -> Table:
    """Read a `.dta` file. The values from . to .z are missing."""
    with request.reading_as("a Stata file"), warnings.catch_warnings(action="ignore"):
        # pandas tells a column's value labels only by applying them, so the file is read twice.
        with request.open() as file:
            codes = pd.read_stata(file, convert_categoricals=False)
        with request.open() as file:
            try:
                labelled = pd.read_stata(file, order_categoricals=False)
            except ValueError:
                raise request.error(
                    "two values of one column have the same value label, which pandas cannot "
                    "read. Give them different labels, or export the table as CSV."
                ) from None
    value_labels = {}
    for name, values in labelled.items():
        if isinstance(values.dtype, pd.CategoricalDtype):
            pairs = set(zip(codes[name], values, strict=True))
            value_labels[name] = {code: text for code, text in pairs if isinstance(text, str)}
    return _make_table(codes, value_labels, request)


def read_spss(request: Request) -> Table:
    """Read a `.sav` file. The values that it declares as missing are missing."""
    with request.needing_extra():
        import pyreadstat
    with request.reading_as("an SPSS file"):
        frame, metadata = pyreadstat.read_sav(str(request.path), dates_as_pandas_datetime=True)
    return _make_table(frame, metadata.variable_value_labels, request)


def _make_table(frame: Any, value_labels: Mapping[Any, ValueLabels], request: Request) -> Table:
    """Return the table in which labels stand for their codes.

    A column is a category if all its values have labels. Otherwise it mixes numbers and text, as
    ages with a label for 99 do, and is read as such a column of a CSV file is.
    """
    check_limit("rows", len(frame), str(request.path))
    for name, labels in value_labels.items():
        codes = frame[name]
        has_label = codes.isin(list(labels))
        if has_label.any():
            cells = codes.astype(object).where(~has_label, codes.map(labels))
            is_category = (has_label | codes.isna()).all()
            frame[name] = cells.astype("category") if is_category else cells
    return replace(read_frame(frame, str(request.path)), is_matrix=False)
