"""The periods that trained and tested, for rows in time order, and the score in each."""

import math

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.evaluation.blocks import assign_periods
from knnlab.evaluation.scoring import score
from knnlab.features.row_details import format_date
from knnlab.features.times import RowTimes
from knnlab.records.reading import IngestResult
from knnlab.report.formatting import format_number
from knnlab.report.results import Results
from knnlab.report.sentences import fill
from knnlab.report.text_table import SCORE_COLUMN, ColumnHeader, TextTable
from knnlab.schema.settings import FILE_ORDER
from knnlab.store import arrays
from knnlab.store.records import read_result
from knnlab.text.phrases import shorten

_PERIODS_IN_ONE_SPLIT = 5
_FEWEST_ROWS_IN_PERIOD = 20


def name_time(results: Results) -> str:
    """Return a phrase for the order that the splits kept."""
    if results.order.time == FILE_ORDER and not results.order.automatic:
        return fill("the order of the file")
    return fill("the order of “{column}”", column=shorten(results.order.time or ""))


def tabulate_periods(results: Results) -> TextTable | None:
    """Return a line for each test period, or None without a time. A lone split is cut in parts."""
    if not (results.order.time and results.test):
        return None
    ingest = results.inputs["ingest"]
    column = read_result(ingest, IngestResult).time_columns.index(results.order.time)
    stored = arrays.load(ingest, RowTimes)
    times = stored.values[column]

    def describe(rows: Ints) -> list[str]:
        return [_format_period(times[rows], stored.is_date[column]), f"{len(rows):,}"]

    name = results.score_name
    options = results.selection_settings.options.for_testing()
    lines = []
    for split in results.splits:
        n_periods = min(_PERIODS_IN_ONE_SPLIT, len(split.test) // _FEWEST_ROWS_IN_PERIOD)
        n_periods = 1 if results.has_several_splits else max(1, n_periods)
        period_of_row = assign_periods(times[split.test], n_periods)
        for period in np.unique(period_of_row):
            positions = np.flatnonzero(period_of_row == period)
            value = score(name, results.predictions.predictions[split.offset + positions], options)
            shown = "" if math.isnan(value) else format_number(name, value)
            lines.append([*describe(split.train), *describe(split.test[positions]), shown])
    columns = [ColumnHeader("Trained on", is_text=True), ColumnHeader("Rows")]
    columns += [ColumnHeader("Tested on", is_text=True), ColumnHeader("Rows"), SCORE_COLUMN]
    return TextTable(columns, lines)


def _format_period(times: Floats, are_dates: bool) -> str:
    if np.isnan(times).all():
        return fill("the test file")
    first, last = (
        format_date(time) if are_dates else f"{time:.15g}" for time in (times.min(), times.max())
    )
    return first if first == last else fill("{first} to {last}", first=first, last=last)
