"""Scores, intervals and config values as text."""

from collections.abc import Iterable, Sequence

from knnlab.methods.scores import SCORES
from knnlab.report.sentences import fill
from knnlab.store.files import Json

SMALLEST_SHOWN_P = 0.0001
_LARGEST_IMPERFECT_SCORE = 0.9999


def format_number(score_name: str, value: float) -> str:
    """Return a score in the one format that it has in every sentence, table and legend.

    That is four decimal places, or four digits if the score has the label's units.
    """
    if SCORES[score_name].has_units:
        return format(value, ",.0f" if 1000 <= abs(value) < 1e12 else "#.4g")
    if _LARGEST_IMPERFECT_SCORE < value < 1:  # Rounding would make it look perfect.
        value = _LARGEST_IMPERFECT_SCORE
    return f"{value:.4f}"


def format_difference(score_name: str, difference: float) -> str:
    """Return a difference between two scores as a score is written, but always with its sign."""
    sign = "-" if difference < 0 else "+"
    return sign + format_number(score_name, abs(difference))


def format_table_score(score_name: str, value: float | None, measured_on: str) -> str:
    """Return a score for a table's cell, marked if it was `measured_on` "cv" and not "test"."""
    if value is None:
        return ""
    number = format_number(score_name, value)
    return fill("{number} (CV)", number=number) if measured_on == "cv" else number


def format_interval(score_name: str, interval: Sequence[float] | None) -> str:
    """Return a score's interval by its two ends, or "" if there is none."""
    if interval is None:
        return ""
    low, high = (format_number(score_name, end) for end in interval)
    return fill("{low} to {high}", low=low, high=high)


def format_difference_interval(score_name: str, interval: Sequence[float] | None) -> str:
    """Return a difference's interval by its two signed ends, or "" if there is none."""
    if interval is None:
        return ""
    low, high = (format_difference(score_name, end) for end in interval)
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
