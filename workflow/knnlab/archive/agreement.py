"""Whether a repeated experiment gave the archived results.

Only what the archive holds is compared, so that a later knnlab may add fields and columns.
"""

import csv
import json
import math
import re
from collections.abc import Collection, Container, Iterator
from dataclasses import dataclass
from typing import Any

from knnlab.report.csv_text import parse
from knnlab.text.phrases import shorten

_TOLERANCE, _DRIFT = 1e-9, 0.01
_NOT_RESULTS = (
    "name",
    "run",
    "format",
    "findings",
    "variant_findings",
    "notes",
)  # Names, keys and wording.
_MEASURED = (
    *("mean", "se", "score", "score_low", "score_high", "difference", "low", "high", "p", "p_holm"),
    *(
        "cutoff",
        "importance",
        "sensitivity",
        "specificity",
        "precision",
        "lift",
        "probability",
        "share",
    ),
)
_OF_RANKS = ("mean_rank", "p_holm")
_PATH_KEYS = ("data.path", "data.test_path")  # An archive gives its files other places.
_LISTS_THAT_A_FIT_CHOOSES = ("mistakes.csv", "suspects.csv", "removed.csv")
_OF_DESIGN = re.compile(
    r"(data|tried)\..*|its content|row \d+, column (row|actual|variant|dataset)"
)


@dataclass(frozen=True)
class Mismatch:
    file: str
    place: str
    text: str
    is_of_rivals: bool = False

    def __str__(self) -> str:
        return f"{shorten(self.file, 120)}, {shorten(self.place, 120)}: {self.text}"

    @property
    def is_of_design(self) -> bool:
        """Whether it is in what no fit can change: the data, the splits, or what was tried."""
        if self.file.endswith(_LISTS_THAT_A_FIT_CHOOSES) and self.place != "its content":
            return False
        return self.file.endswith("splits.csv") or _OF_DESIGN.fullmatch(self.place) is not None


Found = Iterator[tuple[str, str]]


def _close(old: float, new: float) -> bool:
    return math.isclose(old, new, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)


def _mismatch(place: str, old: object, new: object) -> tuple[str, str]:
    before, now = (shorten("none" if value in (None, "") else str(value)) for value in (old, new))
    return place, f"archived {before}, now {now}"


def _values(old: Any, new: Any, place: str) -> Found:
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            yield from _values(value, new.get(key, "missing"), f"{place}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for number, pair in enumerate(zip(old, new, strict=True)):
            yield from _values(pair[0], pair[1], f"{place}[{number}]")
    elif old != new and not (
        isinstance(old, float) and isinstance(new, float) and _close(old, new)
    ):
        yield _mismatch(place.removeprefix("."), old, new)


def _summary(content: bytes) -> Any:
    summary = {key: value for key, value in json.loads(content).items() if key not in _NOT_RESULTS}
    if "datasets" in summary:
        for row in summary["ranks"] + summary["friedman"]:
            row |= {key: None for key in row if key.startswith(_PATH_KEYS)}
        return summary
    summary["data"].pop("resolved", None)  # It is the rerun's input.
    summary["data"]["left_out"] = list(summary["data"]["left_out"])  # The reasons are wording.
    if summary.get("test"):
        summary["test"]["score"].pop("no_interval", None)
    return summary


def _same_cell(old: str, new: str, measured: bool) -> bool:
    return old == new or (measured and bool(old and new) and _close(float(old), float(new)))


def _rows_of_rivals(table: list[list[str]], names: Container[str]) -> set[int]:
    if table[0][:1] != ["variant"] and "mean_rank" not in table[0]:
        return set()
    return {number for number, row in enumerate(table) if row[table[0].index("variant")] in names}


def _tables(
    old: bytes, new: bytes, names: Container[str]
) -> Iterator[tuple[str, str] | tuple[str, str, bool]]:
    before, after = parse(old), parse(new)
    rivals = _rows_of_rivals(before, names)
    if len(before) != len(after):
        yield _mismatch("rows", len(before) - 1, len(after) - 1)
        return
    positions = {name: position for position, name in enumerate(after[0])}
    identifiers = range(0)
    if "predicted" in before[0]:
        identifiers = range(before[0].index("predicted"))
    for position, name in enumerate(before[0]):
        if name.startswith(_PATH_KEYS):
            continue
        if name not in positions:
            is_copied = position in identifiers and name not in ("split", "row", "actual")
            yield f"the {'identifier' if is_copied else 'column'} {name}", "it is missing"
            continue
        measured = position not in identifiers and (name in _MEASURED or name.startswith("p_"))
        seen = set()
        for number in range(1, len(before)):
            cells = before[number][position], after[number][positions[name]]
            # A rival's rank moves the others' too.
            is_rivals = number in rivals or bool(
                rivals and name in _OF_RANKS and "mean_rank" in positions
            )
            if not _same_cell(*cells, measured) and is_rivals not in seen:
                seen.add(is_rivals)
                yield *_mismatch(f"row {number}, column {name}", *cells), is_rivals


def within_drift(old: bytes, new: bytes) -> bool:
    """Whether at most 1% of two tables' predictions differ."""
    try:
        before, after = (
            [row[t[0].index("predicted")] for row in t[1:]] for t in map(parse, (old, new))
        )
        return sum(a != b for a, b in zip(before, after, strict=True)) <= _DRIFT * len(before)
    except (ValueError, LookupError, csv.Error):
        return False


def is_compared(name: str) -> bool:
    return name.endswith((".csv", "summary.json"))


def differences(name: str, old: bytes, new: bytes, rivals: Collection[str] = ()) -> list[Mismatch]:
    """Between the archived and the new content of one published file."""
    try:
        if name.endswith(".csv"):
            return [Mismatch(name, *one) for one in _tables(old, new, rivals)]
        starts = ("rivals", "ranks", "friedman") if rivals else ()
        found = _values(_summary(old), _summary(new), "")
        return [Mismatch(name, place, text, place.startswith(starts)) for place, text in found]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, csv.Error):
        return [Mismatch(name, "its content", "it is not as knnlab writes it")]
