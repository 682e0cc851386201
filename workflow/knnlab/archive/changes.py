"""What a repeated experiment read otherwise than the archived one did."""

import io
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from knnlab.archive.contents import PUBLISHED, Archive
from knnlab.model import FILE, Model, load_model, read_model
from knnlab.text.phrases import format_count, format_list, make_printable, shorten

_OF_READING = ("file_layout", "merged_values", "bounds", "unlabelled_rows")


def _features(old: Model, new: Model) -> Iterator[str]:
    _, before, after = np.intersect1d(old.row_numbers, new.row_numbers, return_indices=True)
    for i, (was, now) in enumerate(zip(old.schema.features, new.schema.features, strict=False)):
        values = old.classifier.rows[before, i], new.classifier.rows[after, i]
        if was.kind != now.kind:
            yield f"{shorten(was.name)} was a {was.kind}, and is now a {now.kind}"
        elif was.categories != now.categories:
            yield f"the categories of {shorten(was.name)} are now {format_list(now.categories)}"
        elif not np.array_equal(*values, equal_nan=True):
            yield f"{shorten(was.name)} has other values"


def read_differently(archive: Archive, folder: Path, place: str = "") -> list[str]:
    """`folder` has the new results, and `place` is one data set's among them."""
    old = archive.json(f"{place}summary.json")
    new = json.loads((folder / place / "summary.json").read_bytes())
    if "datasets" in new:
        return [
            f"{shorten(name)}: {change}"
            for name, own in new["datasets"].items()
            for change in read_differently(archive, folder, f"{own['folder']}/")
        ]
    was, now, found = old["data"], new["data"], []
    if was["rows"] != now["rows"]:
        found.append(
            f"the data has {format_count(now['rows'], 'labelled row')}, and had {was['rows']}"
        )
    if was["classes"] != now["classes"]:
        found.append(
            f"the classes are {format_list(now['classes'])}, and were {format_list(was['classes'])}"
        )
    if (
        place + FILE in archive.published
        and was["rows"] == now["rows"]
        and not load_model(folder / place).schema.is_sparse
    ):
        model = read_model(io.BytesIO(archive.read(PUBLISHED + place + FILE)), archive.path)
        found += _features(model, load_model(folder / place))
    said = [own for own in new["findings"] if own not in old["findings"]]
    return found + [make_printable(own["message"]) for own in said if own["code"] in _OF_READING]
