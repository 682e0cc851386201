"""The outer parts."""

from pathlib import Path

import numpy as np

from knnlab.data.dataset import Features, Rows
from knnlab.knn import splits
from knnlab.knn.leakage import leaky_feature
from knnlab.knn.parts import Parts
from knnlab.store import arrays
from knnlab.store.files import Json
from knnlab.store.task import Task


def run(task: Task, out: Path) -> Json:
    ingest, method = task.inputs["ingest"], task.settings["method"]
    rows = arrays.load(ingest, Rows)
    if method == "test_path":
        parts = Parts(rows.from_test_file.astype(np.int32)[None])
    else:
        # Groups that nobody asked for move no row of a test set that was.
        is_fixed = method in ("first", "last") and (ingest.facts["group"] or {}).get("automatic")
        groups = None if is_fixed else rows.groups_of(slice(None))
        parts = splits.outer_parts(rows.labels, groups, **task.settings)
    if ingest.facts["asks"]:
        splits.require_known_class(parts, rows.labels)
    arrays.save(out, parts)
    features = arrays.load(ingest, Features).values
    leak = leaky_feature(features, rows.labels, next(iter(parts)).train)
    return {**parts.sizes(rows.twins), "leak": leak}
