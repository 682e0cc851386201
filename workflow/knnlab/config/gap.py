"""The value of `split.gap`: a number of rows, or a duration such as "20 days"."""

import math
import re
from typing import Any

from knnlab.records.splitting import Gap
from knnlab.text.phrases import format_count
from knnlab.text.translation import fill

DURATION_UNITS = ("day", "hour", "minute", "second")  # Those in which a gap is written.
_DAYS_IN_UNIT = {"second": 1 / 86400, "minute": 1 / 1440, "hour": 1 / 24, "day": 1, "week": 7}
_DURATION = re.compile(rf"(\d{{1,9}}(?:\.\d{{1,9}})?) *({'|'.join(_DAYS_IN_UNIT)})s?")
_ROWS = re.compile(r"(\d{1,9}) *(?:rows?)?")


def parse_gap(value: Any) -> int | str:
    """Return a number of rows as an integer, and a duration as text."""
    text = str(value).strip().lower()
    if match := _ROWS.fullmatch(text):
        return int(match[1])
    if _DURATION.fullmatch(text):
        return text
    raise ValueError("use a number of rows, or so many seconds, minutes, hours, days or weeks")


def format_gap(gap: Gap) -> str:
    """Return a gap as text, with a duration in the largest unit up to days that it fills evenly."""
    if gap.rows:
        return format_count(gap.rows, "row")
    for unit in DURATION_UNITS:
        count = gap.days / _DAYS_IN_UNIT[unit]
        if math.isclose(count, round(count)):
            return format_count(round(count), unit)
    return fill("{n:g} seconds", n=gap.days / _DAYS_IN_UNIT["second"])


def make_gap(value: int | str) -> Gap:
    """Return the gap that `parse_gap`'s result stands for."""
    if isinstance(value, int):
        return Gap(rows=value)
    match = _DURATION.fullmatch(value)
    assert match
    return Gap(days=float(match[1]) * _DAYS_IN_UNIT[match[2]])
