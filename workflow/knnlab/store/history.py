"""A small record of every published run, which outlives the run's artifacts."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import takewhile
from typing import Any

from knnlab.errors import KnnlabError
from knnlab.store.files import FORMAT, Json, check_format, to_json, write_atomically
from knnlab.store.layout import HISTORY
from knnlab.text.phrases import make_printable

_RESULT_FIELDS = ("selected", "cv", "test", "datasets", "ranks")  # These come from summary.json.
_BULKY_TEST_FIELDS = ("confusion", "per_class", "scores")
_SHOWN_DIGEST_LENGTH = 12


@dataclass(frozen=True)
class RunDifference:
    """A setting, a data file or a score, by its dotted name, and its values in two runs."""

    name: str
    first: Any
    second: Any


def record_run(summary: Json, config: Json, data_digests: dict[str, str]) -> None:
    """Add a run to the history, given the content of its summary.json."""
    now = datetime.now(UTC)
    entry = {
        "format": FORMAT,
        "when": now.isoformat(timespec="seconds"),
        **{field: summary.get(field) for field in ("name", "run", *_RESULT_FIELDS)},
        "config": config,
        "data": data_digests,
    }
    if summary.get("test"):
        entry["test"] = {
            field: value
            for field, value in summary["test"].items()
            if field not in _BULKY_TEST_FIELDS
        }
    write_atomically(HISTORY / f"{now:%Y%m%dT%H%M%S%f}-{summary['run']}.json", to_json(entry))


def read_entries() -> list[Json]:
    """Return the entry of every published run, the oldest first."""
    entries = []
    for path in sorted(HISTORY.glob("2*.json")):  # Each name starts with the year.
        try:
            entry = json.loads(path.read_bytes())
        except ValueError:
            raise KnnlabError(f"{path.as_posix()} is damaged. Delete it.") from None
        check_format(entry.get("format"), path.as_posix())
        entries.append(entry)
    return entries


def find_entry(name_or_key: str) -> Json:
    """Return the latest entry with that name, or else the latest whose key starts with it."""
    entries = read_entries()
    named_entries = [entry for entry in entries if entry["name"] == name_or_key]
    if named_entries:
        return named_entries[-1]
    matches = [entry for entry in entries if entry["run"].startswith(name_or_key)]
    shown = make_printable(name_or_key)
    advice = "Take a name or key from knnlab history."
    if not matches:
        raise KnnlabError(f"No published run is called {shown}. {advice}")
    if len({entry["run"] for entry in matches}) > 1:
        raise KnnlabError(f"Several runs start with {shown}. {advice}")
    return matches[-1]


def _flatten(mapping: Json, prefix: str = "") -> Json:
    """Return the values of nested mappings under dotted names."""
    flat = {}
    for key, value in mapping.items():
        if isinstance(value, dict):
            flat.update(_flatten(value, f"{prefix}{key}."))
        else:
            flat[prefix + key] = value
    return flat


def _name_rank_row(row: Json) -> str:
    """Return the name of a row of ranks.csv, which is in its columns before `mean_rank`."""
    naming_columns = takewhile(lambda column: column != "mean_rank", row)
    return ", ".join(str(row[column]) for column in naming_columns)


def _flatten_entry(entry: Json) -> Json:
    """Return all the values of an entry that are worth comparing, under dotted names."""
    data = {
        f"content of {path}": digest[:_SHOWN_DIGEST_LENGTH]
        for path, digest in entry["data"].items()
    }
    results = {field: entry.get(field) for field in _RESULT_FIELDS}
    results["ranks"] = {_name_rank_row(row): row["mean_rank"] for row in results["ranks"] or ()}
    return _flatten(entry["config"]) | data | _flatten(results)


def compare_entries(first_entry: Json, second_entry: Json) -> list[RunDifference]:
    """Return the settings, the data files and the scores in which two runs differ."""
    first = _flatten_entry(first_entry)
    second = _flatten_entry(second_entry)
    return [
        RunDifference(name, first.get(name), second.get(name))
        for name in first | second
        if first.get(name) != second.get(name)
    ]
