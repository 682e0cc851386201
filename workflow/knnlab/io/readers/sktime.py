"""The reader of `.ts` files, in which sktime, aeon and the UEA archive keep time series.

Lines such as `@classLabel true a b` come first, and end with `@data`. Then each line is a series:
its channels and its label are separated by colons, and a channel's values by commas.
"""

from dataclasses import replace

import numpy as np

from knnlab.arrays.series import stack_series
from knnlab.arrays.types import Floats
from knnlab.io.readers import text_file
from knnlab.io.readers.matrices import make_series_table
from knnlab.io.readers.request import Request
from knnlab.io.table import Cells, Column, Table
from knnlab.limits import check_limit
from knnlab.text.phrases import format_count, quote_cell


def read(request: Request) -> Table:
    """Read a `.ts` file."""
    lines = {
        number: line.strip()
        for number, line in text_file.read_filled_lines(request).items()
        if not line.lstrip().startswith(("#", "%"))
    }
    tags = {}
    for number in list(lines):
        if "@data" in tags or not lines[number].startswith("@"):
            break
        tag, *arguments = lines.pop(number).lower().split()
        tags[tag] = arguments[0] if arguments else ""
    if "@data" not in tags or not lines:
        raise request.error("it has no series after a line @data, as a .ts file must.")
    if tags.get("@timestamps") == "true":
        raise request.error(
            "its values have time stamps, which knnlab does not read. Save the series at equal "
            "steps, without them."
        )

    has_target = tags.get("@targetlabel") == "true"
    has_labels = has_target or tags.get("@classlabel") == "true"
    declared_channels = tags.get("@dimensions", "")
    n_channels = int(declared_channels) if declared_channels.isdecimal() else 0
    series = []
    labels = []
    for number, line in lines.items():
        channels = line.split(":")
        if has_labels:
            labels.append(channels.pop())
        n_channels = n_channels or max(1, len(channels))
        if len(channels) != n_channels:
            label = " before its label" if has_labels else ""
            raise request.error(
                f"line {number} has {format_count(len(channels), 'channel')}{label}, but should "
                f"have {n_channels:,}. Correct the line."
            )
        series.append(_parse_channels(channels, number, request))

    longest = max(values.size for values in series)
    check_limit("features", longest, str(request.path))
    table = make_series_table(str(request.path), *stack_series(series, str(request.path)))
    if has_labels:
        column = Column("", Cells.of(labels), declared=None if has_target else "category")
        table = replace(table, labels=column, has_numeric_label=has_target)
    return replace(table, find_line=list(lines).__getitem__)


def _parse_channels(channels: list[str], line_number: int, request: Request) -> Floats:
    """Return one series as (channels, points). A question mark is a missing value."""
    cells = [channel.replace("?", "nan").split(",") for channel in channels]
    if len(set(map(len, cells))) > 1:
        raise request.error(
            f"the channels in line {line_number} differ in length, but are warped together. Give "
            "them one length, with ? for a missing value."
        )
    try:
        return np.array(cells, dtype=np.float64)
    except ValueError as error:
        cell = str(error).rpartition(": ")[2].strip("'")
        raise request.error(
            f"line {line_number} has the value {quote_cell(cell)}, which is not a number. Correct "
            "it, or write ? for a missing value."
        ) from None
