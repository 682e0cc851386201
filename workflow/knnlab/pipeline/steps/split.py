"""The outer parts."""

from pathlib import Path

import numpy as np

from knnlab.features.dataset import RowMetadata
from knnlab.pipeline.steps.features import load_features
from knnlab.preprocess.zeros import measure_column_use
from knnlab.store import arrays
from knnlab.store.files import Json
from knnlab.store.task import Task
from knnlab.tuning import splits
from knnlab.tuning.handicaps import handicapped
from knnlab.tuning.leakage import leaky_feature
from knnlab.tuning.parts import Folds


def run(task: Task, out: Path) -> Json:
    ingest, method, settings = task.inputs["ingest"], task.settings["method"], dict(task.settings)
    handicaps = settings.pop("handicaps", None)
    rows = arrays.load(ingest, RowMetadata)
    if method == "test_path":
        parts = Folds(rows.from_test_file.astype(np.int32)[None])
    else:
        # Groups that nobody asked for move no row of a test set that was.
        is_fixed = method in ("first", "last") and (ingest.facts["group"] or {}).get("automatic")
        groups = None if is_fixed else rows.get_groups(slice(None))
        parts = splits.outer_parts(rows.labels, groups, **settings)
    if ingest.facts["asks"]:
        splits.require_known_class(parts, rows.labels)
    features = load_features(ingest)
    leak = leaky_feature(features.values, rows.labels, next(iter(parts)).train)
    is_training = parts.is_ever_training
    class_sizes = np.bincount(rows.labels[is_training], minlength=len(ingest.facts["classes"]))
    column_use = measure_column_use(features.values, features.levels, is_training)
    training = vars(column_use) | {"class_sizes": class_sizes.tolist()}
    if handicaps:
        parts = handicapped(parts, rows.labels, rows.get_groups(slice(None)), **handicaps)
    arrays.save(out, parts)
    return {**parts.sizes(rows.duplicate_ids), "leak": leak, "training": training}
