"""`knnlab history`, `diff` and `clean`."""

import sys
from datetime import datetime
from statistics import fmean

import typer

from knnlab.config import catalogue
from knnlab.config.presets import TEXTBOOK
from knnlab.config.yaml_text import inline
from knnlab.store import history, lock
from knnlab.store.clean import unused
from knnlab.store.files import Json
from knnlab.text.phrases import format_count, shorten
from knnlab.text.tables import format_table


def _score(entry: Json) -> str:
    if datasets := entry.get("datasets"):
        scores = [own["score"] for own in datasets.values() if own["score"] is not None]
        name = " or ".join(dict.fromkeys(own["score_name"] for own in datasets.values()))
        return f"{fmean(scores):.4f} mean {name}" if scores else "not scored"
    if (test := entry["test"]) and test["score"]["value"] is not None:
        name = test["score"]["name"]
        if "positive_class" in test and catalogue.has("score", name, "depends_on_positive"):
            name += f" for class {shorten(test['positive_class'], 30)}"
        return f"{test['score']['value']:.4f} test {name}"
    return f"{entry['cv']['mean']:.4f} CV {entry['cv']['score']}" if entry["cv"] else "not scored"


def _choice(entry: Json) -> str:
    if datasets := entry.get("datasets"):
        return f"its own for each of {format_count(len(datasets), 'data set')}"
    return " ".join(
        f"{key}={inline(value)}"
        for key, value in entry["selected"].items()
        if TEXTBOOK[key] not in (value, [value])
    )


def show_history() -> None:
    rows = [
        [
            f"{datetime.fromisoformat(e['when']).astimezone():%Y-%m-%d %H:%M:%S}",
            e["run"],
            e["name"],
            _score(e),
            _choice(e),
        ]
        for e in history.entries()
    ]
    header = ["when", "run", "name", "score", "choice"]
    print(
        format_table([header, *rows], left=range(5))
        if rows
        else "No run has been published in this folder."
    )


def _shown(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_shown, value))}]"
    return f"{value:.6g}" if isinstance(value, float) else inline(value)


def show_diff(first: str, second: str) -> None:
    a, b = history.find(first), history.find(second)
    rows = [[key, _shown(old), _shown(new)] for key, old, new in history.differences(a, b)]
    header = ["", *(f"{entry['name']} {entry['run'][:8]}" for entry in (a, b))]
    print(
        format_table([header, *rows], left=range(3))
        if rows
        else "The two runs have the same settings and scores."
    )


def clean(dry_run: bool, yes: bool) -> None:
    with lock.held():
        found = unused()
        if not found:
            print("Nothing to free: the published folders need every artifact.")
            return
        size = sum(item.size for item in found)
        print(
            f"{format_count(len(found), 'unused artifact')} would free {size / 1e6:,.2f} MB. A run makes"
            " them again if it needs them."
        )
        if dry_run or (sys.stdin.isatty() and not yes and not typer.confirm("Remove them?")):
            return
        for item in found:
            item.remove()
        print("Removed.")
