"""Comparing the results of a repeated experiment with the archived ones.

Only what the archive holds is compared, so that a later knnlab may add fields and columns.
"""

import csv
import json
import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

from knnlab.report.csv_text import parse
from knnlab.text.phrases import shorten

CsvRows = list[list[str]]  # The first row is the header.

_TOLERANCE = 1e-9
_MAX_DRIFT = 0.01  # A share of the predictions.
# The keys of a summary that hold names, digests and wording, and so are not compared.
_IGNORED_KEYS = ("name", "run", "format", "findings", "variant_findings", "notes")
_PATH_KEYS = ("data.path", "data.test_path")  # An archive gives its files other paths.
# The keys of a summary, and the columns of a table of ranks, that any rival has a share in.
_KEYS_WITH_RIVALS = ("rivals", "ranks", "friedman")
_RANK_COLUMNS = ("mean_rank", "p_holm")
# These columns, and the probabilities p_<class>, need agree only within the tolerance.
_FLOAT_COLUMNS = (
    "mean",
    "se",
    "score",
    "score_low",
    "score_high",
    "score_sd",
    "mean_gain",
    "difference",
    "low",
    "high",
    "p",
    "p_holm",
    "cutoff",
    "importance",
    "sensitivity",
    "specificity",
    "precision",
    "lift",
    "probability",
    "share",
    "error",
)
_ROUNDED_COLUMNS = ("distance", "novelty")  # They are written with six digits.
_ROUNDED_TOLERANCE = 2e-5
_FILES_WHOSE_ROWS_A_FIT_CHOOSES = ("mistakes.csv", "suspects.csv", "removed.csv")
_WHOLE_CONTENT = "its content"
_DESIGN_LOCATION = re.compile(r"(data|tried)\..*|row \d+, column (row|actual|variant|dataset)")


@dataclass(frozen=True)
class Mismatch:
    """A difference in a published `file`, at a `location` such as "row 2, column p"."""

    file: str
    location: str
    description: str
    involves_rivals: bool = False

    def __str__(self) -> str:
        return f"{shorten(self.file, 120)}, {shorten(self.location, 120)}: {self.description}"

    @property
    def is_in_design(self) -> bool:
        """Whether it is in what no fit can change: the data, the splits, or what was tried."""
        if self.location == _WHOLE_CONTENT or self.file.endswith("splits.csv"):
            return True
        if self.file.endswith(_FILES_WHOSE_ROWS_A_FIT_CHOOSES):
            return False
        return _DESIGN_LOCATION.fullmatch(self.location) is not None


@dataclass(frozen=True)
class ChangedPredictions:
    """The number of predictions in a published `file`, and how many of them a rerun changed."""

    file: str
    n_changed: int
    n_predictions: int

    @property
    def is_within_drift(self) -> bool:
        """Whether so few differ that another processor's rounding in a fit explains it."""
        return self.n_predictions > 0 and self.n_changed <= _MAX_DRIFT * self.n_predictions


def is_compared(file: str) -> bool:
    """Return whether a published file is one that a rerun must reproduce."""
    return file.endswith((".csv", "summary.json"))


def compare_file(file: str, old: bytes, new: bytes, rivals: Collection[str] = ()) -> list[Mismatch]:
    """Return the differences between the archived and the new content of a published file."""
    try:
        if file.endswith(".csv"):
            return list(_compare_tables(file, parse(old), parse(new), rivals))
        mismatches = list(_compare_values(file, "", _load_summary(old), _load_summary(new)))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, csv.Error):
        return [Mismatch(file, _WHOLE_CONTENT, "it is not as knnlab writes it")]
    if not rivals:
        return mismatches
    return [
        replace(mismatch, involves_rivals=mismatch.location.startswith(_KEYS_WITH_RIVALS))
        for mismatch in mismatches
    ]


def compare_predictions(file: str, old: bytes, new: bytes) -> ChangedPredictions:
    """Count the predictions that differ. All do if the tables' rows cannot be paired."""
    old_predictions = _read_predictions(old)
    new_predictions = _read_predictions(new)
    n_changed = len(old_predictions)
    if len(new_predictions) == len(old_predictions):
        pairs = zip(old_predictions, new_predictions, strict=True)
        holds_numbers = _predicts_numbers(parse(old)[0]) if old_predictions else False
        n_changed = sum(not _is_same_cell(*labels, holds_numbers) for labels in pairs)
    return ChangedPredictions(file, n_changed, len(old_predictions))


def _read_predictions(content: bytes) -> list[str]:
    """Return the column `predicted`, or nothing if the content is no table that has one."""
    try:
        header, *rows = parse(content)
        column = header.index("predicted")
        return [row[column] for row in rows]
    except (ValueError, LookupError, csv.Error):
        return []


def _predicts_numbers(header: list[str]) -> bool:
    """Return whether a table of predictions is a regression's, and so has no probabilities."""
    after = header[header.index("predicted") + 1 :] if "predicted" in header else []
    return after[:1] in (["tied"], ["error"]) and not any(name.startswith("p_") for name in after)


def _is_close(old: float, new: float) -> bool:
    return math.isclose(old, new, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)


def _describe_change(old: object, new: object) -> str:
    def format_value(value: object) -> str:
        return "none" if value in (None, "") else shorten(str(value))

    return f"archived {format_value(old)}, now {format_value(new)}"


def _load_summary(content: bytes) -> Any:
    """Return a summary without the parts that may differ between two runs of one experiment."""
    summary = {key: value for key, value in json.loads(content).items() if key not in _IGNORED_KEYS}
    if "datasets" in summary:
        for row in summary["ranks"] + summary["friedman"]:
            row |= {key: None for key in row if key.startswith(_PATH_KEYS)}
        return summary
    summary["data"].pop("resolved", None)  # It is the rerun's input.
    summary["data"]["left_out"] = list(summary["data"]["left_out"])  # The reasons are wording.
    if summary.get("test"):
        summary["test"]["score"].pop("no_interval", None)
    return summary


def _compare_values(file: str, location: str, old: Any, new: Any) -> Iterator[Mismatch]:
    """Compare two JSON values, which are at a location such as "test.interval[0]"."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            inner_location = f"{location}.{key}" if location else key
            yield from _compare_values(file, inner_location, value, new.get(key, "missing"))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, (old_item, new_item) in enumerate(zip(old, new, strict=True)):
            yield from _compare_values(file, f"{location}[{index}]", old_item, new_item)
    elif old != new:
        are_floats = isinstance(old, float) and isinstance(new, float)
        if not (are_floats and _is_close(old, new)):
            yield Mismatch(file, location, _describe_change(old, new))


def _compare_tables(
    file: str, old: CsvRows, new: CsvRows, rivals: Collection[str]
) -> Iterator[Mismatch]:
    """Yield each column's first difference, and also its first that involves a rival."""
    if len(old) != len(new):
        yield Mismatch(file, "rows", _describe_change(len(old) - 1, len(new) - 1))
        return
    header = old[0]
    new_column_of = {name: column for column, name in enumerate(new[0])}
    # The columns in front of `predicted` say which row it is, and may be a user's identifiers.
    n_leading_columns = header.index("predicted") if "predicted" in header else 0
    rival_rows = _find_rival_rows(old, rivals)
    for column, name in enumerate(header):
        if name.startswith(_PATH_KEYS):
            continue
        is_leading = column < n_leading_columns
        # An identifier is renamed once knnlab has a column of its name.
        is_renamed = is_leading and f"id_{name}" in new_column_of and f"id_{name}" not in header
        new_name = f"id_{name}" if is_renamed else name
        if new_name not in new_column_of:
            is_identifier = is_leading and name not in ("split", "row", "actual")
            location = f"the identifier {name}" if is_identifier else f"the column {name}"
            yield Mismatch(file, location, "it is missing")
            continue
        holds_floats = not is_leading and (name in _FLOAT_COLUMNS or name.startswith("p_"))
        holds_floats |= name == "predicted" and _predicts_numbers(header)
        # A rival's rank moves the others' too.
        holds_ranks = name in _RANK_COLUMNS and "mean_rank" in new_column_of
        first_mismatches: dict[bool, Mismatch] = {}
        for row in range(1, len(old)):
            old_cell = old[row][column]
            new_cell = new[row][new_column_of[new_name]]
            if _is_same_cell(old_cell, new_cell, holds_floats):
                continue
            if not is_leading and name in _ROUNDED_COLUMNS and _is_same_rounded(old_cell, new_cell):
                continue
            involves_rivals = row in rival_rows or (holds_ranks and len(rival_rows) > 0)
            if involves_rivals not in first_mismatches:
                change = _describe_change(old_cell, new_cell)
                location = f"row {row}, column {name}"
                first_mismatches[involves_rivals] = Mismatch(
                    file, location, change, involves_rivals
                )
        yield from first_mismatches.values()


def _is_same_cell(old: str, new: str, holds_floats: bool) -> bool:
    if old == new:
        return True
    return holds_floats and "" not in (old, new) and _is_close(float(old), float(new))


def _is_same_rounded(old: str, new: str) -> bool:
    if "" in (old, new):
        return False
    return math.isclose(float(old), float(new), rel_tol=_ROUNDED_TOLERANCE, abs_tol=_TOLERANCE)


def _find_rival_rows(table: CsvRows, rivals: Collection[str]) -> set[int]:
    """Return the rows of a table of variants or of ranks that are a rival's."""
    header = table[0]
    if header[:1] != ["variant"] and "mean_rank" not in header:
        return set()
    column = header.index("variant")
    return {number for number, row in enumerate(table) if row[column] in rivals}
