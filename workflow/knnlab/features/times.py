"""Each row's time: by the column of `data.time`, or by each column of dates that could be it."""

from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from knnlab.arrays.types import Bools, Floats
from knnlab.errors import KnnlabError
from knnlab.io import dates
from knnlab.io.numbers import NumberReader
from knnlab.io.spelling import is_date, normalize_name
from knnlab.io.table import Cells, Column
from knnlab.schema.align import AlignedTable
from knnlab.schema.settings import FILE_ORDER, ColumnSettings
from knnlab.text.phrases import shorten

_MOST_DATE_COLUMNS = 5
_MOST_MISSING_SHARE = 0.1  # Of the dates of a column that nobody named.
_FIRST_CELLS = 3  # One of so many distinct cells is a date, unless the column holds none.


@dataclass(frozen=True)
class RowTimes:
    """The `values` (columns, rows) of some columns, and whether each `is_date`, in days since 1970.

    A test file's rows have NaN if it lacks the column. So may a few rows of a column that
    `data.time` does not name.
    """

    FILE_STEM: ClassVar[str] = "times"

    values: Floats
    is_date: Bools


def read_times(
    files: list[AlignedTable], is_labelled: list[Bools], settings: ColumnSettings
) -> tuple[list[str], RowTimes]:
    """Return the names and the labelled rows' values of the columns that can order the rows."""
    table = files[0].table
    is_kept = np.concatenate(is_labelled)
    times: dict[str, Floats] = {}
    of_dates = True
    if settings.time_column:
        position = table.find(settings.time_column, "data.time")
        name = table.names[position]
        if any(name not in file.positions for file in files):
            raise files[-1].table.error(f"it lacks the column {shorten(name)} of data.time.")
        of_dates = _holds_dates(table.columns[position])
        times[name] = _read_column(files, is_labelled, name, settings, of_dates)
    elif normalize_name(settings.time or "") == FILE_ORDER:
        of_dates = False
        times[FILE_ORDER] = np.arange(1.0, len(is_kept) + 1)
    elif settings.time is None:
        pairs = zip(table.names, table.columns, strict=True)
        for name in [name for name, column in pairs if _holds_dates(column)][:_MOST_DATE_COLUMNS]:
            with suppress(KnnlabError):  # A column that nobody named must not stop the run.
                times[name] = _read_column(files, is_labelled, name, settings, of_dates)
    values = np.array([column[is_kept] for column in times.values()])
    return list(times), RowTimes(values, np.full(len(times), of_dates))


def _holds_dates(column: Column) -> bool:
    if column.is_sparse or not isinstance(column.content, Cells):
        return column.declared == "date"
    return any(map(is_date, column.content.distinct[:_FIRST_CELLS]))


def _read_column(
    files: list[AlignedTable],
    is_labelled: list[Bools],
    name: str,
    settings: ColumnSettings,
    of_dates: bool,
) -> Floats:
    """Return the column's values in all the files, or stop at a labelled row without one.

    A column that nobody named may lack a few dates, since the rest can still show serial rows.
    """
    pieces = []
    day_first = None
    for file, is_needed in zip(files, is_labelled, strict=True):
        if name not in file.positions:
            pieces.append(np.full(len(is_needed), np.nan))
            continue
        reader = NumberReader(file.table, settings.missing)
        position = file.positions[name]
        if of_dates:
            if file is files[0]:
                day_first = _choose_day_first(reader, position, is_named=bool(settings.time))
            values = dates.read_days(reader, position, day_first)
        else:
            values = reader.read(position).values.astype(np.float64)
        is_wrong = ~np.isfinite(values) & is_needed
        n_allowed = 0 if settings.time else _MOST_MISSING_SHARE * is_needed.sum()
        if is_wrong.sum() > n_allowed:
            problem = "is no date and no number, so data.time cannot place its row. Correct it."
            raise file.table.cell_error(position, int(is_wrong.argmax()), problem)
        pieces.append(values)
    return np.concatenate(pieces)


def _choose_day_first(reader: NumberReader, position: int, is_named: bool) -> bool | None:
    """Return whether the day is first. If unclear, a column not named may show it by its order."""
    try:
        return dates.is_day_first(reader, position)
    except KnnlabError:
        for day_first in () if is_named else (False, True):
            steps = np.diff(dates.read_days(reader, position, day_first))
            if (steps >= 0).all() or (steps <= 0).all():
                return day_first
        raise
