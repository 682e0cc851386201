"""Reading a column of dates as days since 1970."""

import numpy as np

from knnlab.arrays.types import Floats
from knnlab.io.numbers import NumberReader
from knnlab.io.spelling import DAY_AND_MONTH, is_date


def is_day_first(reader: NumberReader, position: int, usual: bool | None = None) -> bool | None:
    """The order in dates such as 03/04/2020, or else the `usual` one. None if there are none."""
    column = reader.table.columns[position]
    if column.holds_days:
        return usual
    cells = column.cells
    matches = {
        code: m for code, cell in enumerate(cells.distinct) if (m := DAY_AND_MONTH.fullmatch(cell))
    }
    if any(int(match[1]) > 12 or match[2] == "." for match in matches.values()):
        return True
    if any(int(match[3]) > 12 for match in matches.values()):
        return False
    if not matches or usual is not None:
        return usual
    raise reader.table.cell_error(
        position,
        int((cells.codes == next(iter(matches))).argmax()),
        "could have the day or the month first. Write the dates as 2020-12-31.",
    )


def days(reader: NumberReader, position: int, usual_order: bool | None) -> Floats:
    """Return each row's date as days since 1970, with NaN for a missing one."""
    import pandas as pd

    column = reader.table.columns[position]
    if column.holds_days:
        return np.asarray(column.content)
    cells = column.cells
    day_first = is_day_first(reader, position, usual_order)

    def month_first(cell: str) -> str:
        match = DAY_AND_MONTH.fullmatch(cell)
        if match is None:
            return cell if is_date(cell) else ""
        month, day = (match[3], match[1]) if day_first else (match[1], match[3])
        return f"{month}/{day}/{cell[match.end(3) + 1 :]}" if int(month) <= 12 else ""

    missing = np.array([reader.is_missing(cell) for cell in cells.distinct])
    texts = [month_first(cell) for cell in cells.distinct]
    moments = pd.to_datetime(texts, format="mixed", utc=True, errors="coerce")
    values = np.asarray((moments - pd.Timestamp(0, unit="s", tz="UTC")) / pd.Timedelta(days=1))
    if (odd := (np.isnan(values) & ~missing)[cells.codes]).any():
        raise reader.table.cell_error(
            position, int(odd.argmax()), "is not a date. Correct it, or list it under data.missing."
        )
    return np.where(missing, np.nan, values)[cells.codes]
