"""A small record of every published run, which outlives the run's artifacts."""

import json
from datetime import UTC, datetime
from typing import Any

from knnlab.errors import KnnlabError
from knnlab.store.files import FORMAT, Json, check_format, to_json, write_atomically
from knnlab.store.layout import HISTORY
from knnlab.text.phrases import make_printable

_RESULTS = ("selected", "cv", "test", "datasets", "ranks")


def record(summary: Json, config: Json, data: dict[str, str]) -> None:
    now = datetime.now(UTC)
    if summary.get("test"):
        scores = {k: v for k, v in summary["test"].items() if k not in ("confusion", "per_class")}
        summary = summary | {"test": scores}
    entry = {
        "format": FORMAT,
        "when": now.isoformat(timespec="seconds"),
        **{key: summary.get(key) for key in ("name", "run", *_RESULTS)},
        "config": config,
        "data": data,
    }
    write_atomically(HISTORY / f"{now:%Y%m%dT%H%M%S%f}-{summary['run']}.json", to_json(entry))


def entries() -> list[Json]:
    """Oldest first."""
    found = []
    for path in sorted(HISTORY.glob("2*.json")):
        try:
            found.append(json.loads(path.read_bytes()))
        except ValueError:
            raise KnnlabError(f"{path.as_posix()} is damaged. Delete it.") from None
        check_format(found[-1].get("format"), path.as_posix())
    return found


def find(run: str) -> Json:
    """The latest run of a name, or the run whose key starts so."""
    known = entries()
    matches = [entry for entry in known if entry["name"] == run][-1:]
    matches = matches or [entry for entry in known if entry["run"].startswith(run)]
    keys = {entry["run"] for entry in matches}
    if len(keys) != 1:
        problem = "Several runs start with" if keys else "No published run is called"
        raise KnnlabError(
            f"{problem} {make_printable(run)}. Take a name or key from knnlab history."
        )
    return matches[-1]


def _leaves(value: Any, prefix: str) -> Json:
    if not isinstance(value, dict):
        return {prefix: value}
    return {
        path: leaf
        for key, item in value.items()
        for path, leaf in _leaves(item, f"{prefix}.{key}" if prefix else key).items()
    }


def differences(first: Json, second: Json) -> list[tuple[str, Any, Any]]:
    """The settings, data and scores that differ: (what, in the first, in the second)."""

    def flat(entry: Json) -> Json:
        data = {f"content of {key}": digest[:12] for key, digest in entry["data"].items()}
        results = {key: entry.get(key) for key in _RESULTS}
        results["ranks"] = {
            ", ".join(map(str, list(row.values())[: list(row).index("mean_rank")])): row[
                "mean_rank"
            ]
            for row in results["ranks"] or ()
        }
        return _leaves(entry["config"], "") | data | _leaves(results, "")

    a, b = flat(first), flat(second)
    return [(key, a.get(key), b.get(key)) for key in a | b if a.get(key) != b.get(key)]
