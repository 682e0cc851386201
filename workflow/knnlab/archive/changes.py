"""Describing how a rerun read the data, where that is not how the archived run read it."""

import io
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from knnlab.archive.contents import PUBLISHED, Archive
from knnlab.model import SavedModel
from knnlab.model_file import MODEL_FILE, load_model, read_model
from knnlab.text.phrases import format_count, format_list, make_printable, shorten

_FINDINGS_ON_READING = ("file_layout", "merged_values", "bounds", "unlabelled_rows")


def list_reading_changes(archive: Archive, results: Path, dataset_folder: str = "") -> list[str]:
    """Return a line for each change in the rows, classes and features that were read.

    `results` is the rerun's `results/<name>`, and `dataset_folder` one data set's folder in it.
    """
    old = archive.json(f"{dataset_folder}summary.json")
    new = json.loads((results / dataset_folder / "summary.json").read_bytes())
    if "datasets" in new:
        return [
            f"{shorten(name)}: {change}"
            for name, dataset in new["datasets"].items()
            for change in list_reading_changes(archive, results, f"{dataset['folder']}/")
        ]

    changes = []
    has_same_rows = old["data"]["rows"] == new["data"]["rows"]
    if not has_same_rows:
        rows = format_count(new["data"]["rows"], "labelled row")
        changes.append(f"the data has {rows}, and had {old['data']['rows']}")
    if old["data"]["classes"] != new["data"]["classes"]:
        old_classes = format_list(old["data"]["classes"])
        new_classes = format_list(new["data"]["classes"])
        changes.append(f"the classes are {new_classes}, and were {old_classes}")
    model_file = dataset_folder + MODEL_FILE
    if has_same_rows and model_file in archive.published:
        new_model = load_model(results / model_file)
        if not new_model.schema.is_sparse:
            old_model = read_model(io.BytesIO(archive.read(PUBLISHED + model_file)), archive.path)
            changes += _describe_changed_features(old_model, new_model)
    for finding in new["findings"]:
        if finding["code"] in _FINDINGS_ON_READING and finding not in old["findings"]:
            changes.append(make_printable(finding["message"]))
    return changes


def _describe_changed_features(old: SavedModel, new: SavedModel) -> Iterator[str]:
    """Yield a line for each feature whose kind, categories or values differ in the two models."""
    _, old_rows, new_rows = np.intersect1d(old.row_numbers, new.row_numbers, return_indices=True)
    pairs = zip(old.schema.features, new.schema.features, strict=False)
    for column, (old_feature, new_feature) in enumerate(pairs):
        name = shorten(old_feature.name)
        old_values = old.fitted.rows[old_rows, column]
        new_values = new.fitted.rows[new_rows, column]
        if old_feature.kind != new_feature.kind:
            yield f"{name} was a {old_feature.kind}, and is now a {new_feature.kind}"
        elif old_feature.categories != new_feature.categories:
            yield f"the categories of {name} are now {format_list(new_feature.categories)}"
        elif not np.array_equal(old_values, new_values, equal_nan=True):
            yield f"{name} has other values"
