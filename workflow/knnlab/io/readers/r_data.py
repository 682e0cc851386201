"""The readers of R's `.rds`, which holds one object, and `.rda`, which holds several by name.

The library only parses the file. No R code in it is run.
"""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from knnlab.io.readers import named_arrays
from knnlab.io.readers.memory import fill_masked, read_frame
from knnlab.io.readers.request import Request
from knnlab.io.table import Cells, Column, Table
from knnlab.limits import check_limit
from knnlab.text.phrases import format_list, shorten
from knnlab.text.translation import compose

_ROW_NAMES = "row_names"


def read_rds(request: Request) -> Table:
    """Read a data frame or a matrix that R's `saveRDS` wrote."""
    content = _load(request, ".rds")
    return _make_table(content if isinstance(content, dict) else {"": content}, request)


def read_rda(request: Request) -> Table:
    """Read a data frame, or a matrix and its labels, that R's `save` wrote."""
    return _make_table(_load(request, ".rda"), request)


def _load(request: Request, ending: str) -> Any:
    with request.needing_extra():
        import rdata
    constructors = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "Date": lambda days, _: pd.to_datetime(np.asarray(fill_masked(days), float), unit="D"),
        "POSIXct": lambda seconds, _: pd.to_datetime(np.asarray(seconds, float), unit="s"),
    }
    # The library warns of each class that it has no constructor for, such as a tibble's.
    with request.reading_as("an R data file"), warnings.catch_warnings(action="ignore"):
        with request.open() as file:
            parsed = rdata.parser.parse_data(file.read(), extension=ending)
        return rdata.conversion.convert(
            parsed, constructor_dict=constructors, default_encoding=request.encoding or "utf-8"
        )


def _make_table(objects: dict[Any, Any], request: Request) -> Table:
    objects = {str(name): value for name, value in objects.items()}
    frames = {name: value for name, value in objects.items() if isinstance(value, pd.DataFrame)}
    if not frames or request.arrays:
        arrays = {
            name: np.asarray(fill_masked(value))
            for name, value in objects.items()
            if hasattr(value, "shape") and name not in frames
        }
        return named_arrays.make_table(arrays, request)
    name = request.sheet if request.sheet in frames else next(iter(frames))
    if len(frames) > 1 and name != request.sheet:
        raise request.error(
            f"it holds the data frames {format_list(frames)}. Set data.sheet to one of them."
        )
    table = _read_frame(frames[str(name)], request)
    note = compose("read the data frame {name}", name=shorten(str(name)))
    notes = [note] if len(objects) > 1 else []
    return replace(table, notes=notes)


def _read_frame(frame: pd.DataFrame, request: Request) -> Table:
    """Return a data frame's table. Row names that are more than row numbers identify the rows."""
    check_limit("rows", len(frame), str(request.path))
    table = replace(read_frame(frame, str(request.path)), is_matrix=False)
    if frame.index.dtype.kind in "iu":
        return table
    row_names = Column(_ROW_NAMES, Cells.of(map(str, frame.index)), role="identifier")
    return replace(table, columns=[row_names, *table.columns])
