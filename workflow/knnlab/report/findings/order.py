"""The checks of the rows' order."""

from knnlab.finding import Finding
from knnlab.records.splitting import SplitResult
from knnlab.report.periods import name_time
from knnlab.report.results import Results
from knnlab.report.sentences import fill
from knnlab.store.records import read_result
from knnlab.text.phrases import format_option


def check_time_order(results: Results) -> Finding | None:
    """Report that a column of dates was taken as the time."""
    if not results.order.automatic:
        return None
    statement = fill(
        "Rows that are close in time are alike, so the splits and folds keep {order}, and no model "
        "trains on its future.",
        order=name_time(results),
    )
    advice = [fill("{option} turns that off", option=format_option("data.time", "none"))]
    gap = results.split_settings.gap
    if not (gap.rows or gap.days):
        advice.insert(0, fill("if the label looks ahead, set split.gap to that far"))
    return Finding("time_order", statement, tuple(advice))


def check_serial_rows(results: Results) -> Finding | None:
    """Report rows that depend on their order, although the splits do not keep it."""
    if not results.order.serial:
        return None
    statement = fill(
        "Consecutive rows are alike, so shuffling them overstates how well a new recording or a "
        "later period is predicted."
    )
    date_column = read_result(results.inputs["split"], SplitResult).serial_dates
    time = format_option("data.time", date_column or "rows")
    advice = (
        fill("if they are in time order, use {option}", option=time),
        fill("if a column names the recordings, set data.group to it"),
        fill(
            "{option} keeps runs of rows together", option=format_option("split.shuffle", "false")
        ),
        fill(
            "for a list that is merely sorted, use {option}",
            option=format_option("data.time", "none"),
        ),
    )
    return Finding("serial_rows", statement, advice)
