"""Reading a column of dates as days since 1970."""

import numpy as np

from knnlab.arrays.types import Floats
from knnlab.io.numbers import NumberReader
from knnlab.io.spelling import DAY_AND_MONTH, is_date

_N_MONTHS = 12


def is_day_first(reader: NumberReader, position: int, usual: bool | None = None) -> bool | None:
    """Return whether the day is first in a column's dates such as 03/04/2020.

    If the column does not show it, the `usual` order is returned. Without one, that is an error
    unless there are no such dates.
    """
    column = reader.table.columns[position]
    if column.holds_days:
        return usual
    cells = column.cells
    matches = list(filter(None, map(DAY_AND_MONTH.fullmatch, cells.distinct)))
    if any(int(match["first"]) > _N_MONTHS or match["mark"] == "." for match in matches):
        return True
    if any(int(match["second"]) > _N_MONTHS for match in matches):
        return False
    if not matches or usual is not None:
        return usual
    raise reader.table.cell_error(
        position,
        int((cells.codes == cells.distinct.index(matches[0].string)).argmax()),
        "could have the day or the month first. Write the dates as 2020-12-31.",
    )


def _put_month_first(cell: str, day_first: bool | None) -> str:
    """Return a date in an order that pandas cannot mistake, or "" for a cell that is no date."""
    match = DAY_AND_MONTH.fullmatch(cell)
    if match is None:
        return cell if is_date(cell) else ""
    month = match["second" if day_first else "first"]
    day = match["first" if day_first else "second"]
    year_and_time = cell[match.end("second") + 1 :]
    return f"{month}/{day}/{year_and_time}" if int(month) <= _N_MONTHS else ""


def read_days(reader: NumberReader, position: int, usually_day_first: bool | None) -> Floats:
    """Return each row's date as days since 1970, with NaN for a missing one."""
    import pandas as pd

    column = reader.table.columns[position]
    if column.holds_days:
        return np.asarray(column.content)
    cells = column.cells
    day_first = is_day_first(reader, position, usually_day_first)
    is_missing = np.array([reader.is_missing(cell) for cell in cells.distinct])
    texts = [_put_month_first(cell, day_first) for cell in cells.distinct]
    moments = pd.to_datetime(texts, format="mixed", utc=True, errors="coerce")
    days = np.asarray((moments - pd.Timestamp(0, unit="s", tz="UTC")) / pd.Timedelta(days=1))
    is_invalid = (np.isnan(days) & ~is_missing)[cells.codes]
    if is_invalid.any():
        problem = "is not a date. Correct it, or list it under data.missing."
        raise reader.table.cell_error(position, int(is_invalid.argmax()), problem)
    return np.where(is_missing, np.nan, days)[cells.codes]
