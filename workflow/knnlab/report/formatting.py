"""Scores, intervals and config values as text."""

from collections.abc import Iterable, Sequence

from knnlab.methods.scores import SCORES
from knnlab.report.sentences import fill
from knnlab.store.files import Json

SMALLEST_SHOWN_P = 0.0001
_ROUNDS_TO_100_PERCENT = 0.9995
_LARGEST_IMPERFECT_SCORE = 0.9999


def format_number(score_name: str, value: float, number_format: str = ".4f") -> str:
    """Return a score's value in that format, or if it has the label's units, to four digits."""
    if not SCORES[score_name].has_units:
        return format(value, number_format)
    sign = "+" if number_format.startswith("+") else ""
    return format(value, sign + (",.0f" if 1000 <= abs(value) < 1e12 else "#.4g"))


def format_score(name: str, value: float) -> str:
    """Return a rate as a percentage, and any other score as a number."""
    if SCORES[name].rates is None:
        return format_number(name, value, ".3f")
    # Just under 100%, rounding would make an imperfect score look perfect.
    if _ROUNDS_TO_100_PERCENT <= value < 1:
        return f"{min(value, _LARGEST_IMPERFECT_SCORE):.2%}"
    return f"{value:.1%}"


def format_table_score(score_name: str, value: float | None, measured_on: str) -> str:
    """Return a score for a table's cell, marked if it was `measured_on` "cv" and not "test"."""
    if value is None:
        return ""
    number = format_number(score_name, value)
    return fill("{number} (CV)", number=number) if measured_on == "cv" else number


def format_interval(
    score_name: str, interval: Sequence[float] | None, number_format: str = ".4f"
) -> str:
    """Return an interval by its two ends, or "" if there is none."""
    if interval is None:
        return ""
    low, high = (format_number(score_name, end, number_format) for end in interval)
    return fill("{low} to {high}", low=low, high=high)


def format_p_value(p: float) -> str:
    """Return a p-value to four places."""
    return f"<{SMALLEST_SHOWN_P}" if p < SMALLEST_SHOWN_P else f"{p:.4f}"


def format_value(value: object) -> str:
    """Return a config value as text."""
    if value is None:
        return "none"
    return f"{value:g}" if isinstance(value, float) else str(value)


def format_assignments(values: Json, keys: Iterable[str]) -> str:
    """Return those keys with their values, as in "model.k=3, split.seed=1"."""
    return ", ".join(f"{key}={format_value(values[key])}" for key in keys)
