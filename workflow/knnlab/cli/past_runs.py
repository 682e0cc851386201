"""The commands `knnlab history`, `knnlab diff` and `knnlab clean`."""

import sys
from datetime import datetime
from statistics import fmean

import typer

from knnlab.config.presets import FOR_REGRESSION, TEXTBOOK
from knnlab.config.yaml_text import format_inline
from knnlab.methods.scores import SCORES
from knnlab.report.formatting import format_number
from knnlab.store import history, lock
from knnlab.store.clean import find_unused_artifacts
from knnlab.store.files import Json
from knnlab.store.rule_manifests import remove_outdated_rule_manifests
from knnlab.text.phrases import format_count, shorten
from knnlab.text.tables import format_table

_NOT_SCORED = "not scored"
_CLASS_NAME_WIDTH = 30
_SHOWN_KEY_LENGTH = 8


def _describe_mean_score(datasets: list[Json]) -> str:
    scores = [dataset["score"] for dataset in datasets if dataset["score"] is not None]
    if not scores:
        return _NOT_SCORED
    score_names = dict.fromkeys(dataset["score_name"] for dataset in datasets)
    if any(name in SCORES and SCORES[name].has_units for name in score_names):
        return f"{len(datasets):,} data sets"  # Their scores have no common unit.
    return f"{fmean(scores):.4f} mean {' or '.join(score_names)}"


def _format_score(name: str, value: float) -> str:
    """Return a score as a run prints it. A later release's history may have unknown scores."""
    return format_number(name, value) if name in SCORES else f"{value:.4f}"


def _describe_test_score(test: Json) -> str:
    name = test["score"]["name"]
    value = _format_score(name, test["score"]["value"])
    if "positive_class" in test and name in SCORES and SCORES[name].depends_on_positive:
        positive_class = shorten(test["positive_class"], _CLASS_NAME_WIDTH)
        return f"{value} test {name} for class {positive_class}"
    return f"{value} test {name}"


def _describe_score(entry: Json) -> str:
    """Return a run's mean score over its data sets, or else its test score, or its CV score."""
    if entry.get("datasets"):
        return _describe_mean_score(list(entry["datasets"].values()))
    if entry["test"] and entry["test"]["score"]["value"] is not None:
        return _describe_test_score(entry["test"])
    if entry["cv"]:
        name = entry["cv"]["score"]
        return f"{_format_score(name, entry['cv']['mean'])} CV {name}"
    return _NOT_SCORED


def _describe_selected_model(entry: Json) -> str:
    """Return the settings in which a run's selected model differs from the textbook's defaults."""
    if entry.get("datasets"):
        return f"one for each of {format_count(len(entry['datasets']), 'data set')}"
    defaults = TEXTBOOK | FOR_REGRESSION
    return " ".join(
        f"{key}={format_inline(value)}"
        for key, value in entry["selected"].items()
        if value is not None and defaults[key] not in (value, [value])
    )


def _print_table(header: list[str], rows: list[list[str]]) -> None:
    print(format_table([header, *rows], left=range(len(header))))


def show_history() -> None:
    """Print a line for each run that was published in this folder."""
    rows = []
    for entry in history.read_entries():
        local_time = datetime.fromisoformat(entry["when"]).astimezone()
        rows.append(
            [
                f"{local_time:%Y-%m-%d %H:%M:%S}",
                entry["run"],
                entry["name"],
                _describe_score(entry),
                _describe_selected_model(entry),
            ]
        )
    if rows:
        _print_table(["when", "run", "name", "score", "selected model"], rows)
    else:
        print("No run has been published in this folder.")


def _format_value(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_format_value, value))}]"
    return f"{value:.6g}" if isinstance(value, float) else format_inline(value)


def show_diff(first_run: str, second_run: str) -> None:
    """Print what differs between two runs, each given by its name or the start of its key."""
    entries = [history.find_entry(first_run), history.find_entry(second_run)]
    rows = [
        [difference.name, _format_value(difference.first), _format_value(difference.second)]
        for difference in history.compare_entries(*entries)
    ]
    if rows:
        titles = [f"{entry['name']} {entry['run'][:_SHOWN_KEY_LENGTH]}" for entry in entries]
        _print_table(["", *titles], rows)
    else:
        print("The two runs have the same settings and scores.")


def clean_store(dry_run: bool, is_confirmed: bool) -> None:
    """Remove the artifacts that no published folder needs. In a terminal, ask unless confirmed."""
    with lock.hold():
        artifacts = find_unused_artifacts()
        if not artifacts:
            print("Nothing to free: the published folders need every artifact.")
            return
        megabytes = sum(artifact.n_bytes for artifact in artifacts) / 1e6
        print(
            f"{format_count(len(artifacts), 'unused artifact')} would free {megabytes:,.2f} MB. "
            "A run makes them again if it needs them."
        )
        if dry_run:
            return
        if sys.stdin.isatty() and not is_confirmed and not typer.confirm("Remove them?"):
            return
        for artifact in artifacts:
            artifact.remove()
        remove_outdated_rule_manifests()
        print("Removed.")
