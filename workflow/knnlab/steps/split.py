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
    rows = arrays.load(task.inputs["ingest"], Rows)
    if task.settings["method"] == "test_path":
        parts = Parts(rows.from_test_file.astype(np.int32)[None])
    else:
        groups = rows.groups_of(slice(None))
        parts = splits.outer_parts(rows.labels, groups, **task.settings)
    arrays.save(out, parts)
    features = arrays.load(task.inputs["ingest"], Features).values
    return {**parts.sizes(), "leak": leaky_feature(features, rows.labels, next(iter(parts)).train)}
