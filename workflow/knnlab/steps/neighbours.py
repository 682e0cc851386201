"""Each held-out row's nearest training rows, and each part's class sizes."""

from pathlib import Path

import numpy as np

from knnlab.data.dataset import Rows
from knnlab.knn.neighbours import ClassSizes, Neighbours, join
from knnlab.knn.parts import Parts
from knnlab.steps.searching import load_kept, search_shard
from knnlab.store import arrays
from knnlab.store.files import Json
from knnlab.store.task import Task


def run(task: Task, out: Path) -> Json:
    parts, shards = arrays.load(task.inputs["parts"], Parts), task.pieces.values()
    found = (
        join([arrays.load(shard, Neighbours) for shard in shards])
        if shards
        else search_shard(task, parts)
    )
    labels = arrays.load(task.inputs["ingest"], Rows).labels
    classes = len(task.inputs["ingest"].facts["classes"])
    if kept := load_kept(task):
        sizes = np.array(
            [np.bincount(labels[kept.rows(i)], minlength=classes) for i in range(len(parts))]
        )
    else:
        sizes = np.concatenate([draw.class_sizes(labels, classes) for draw in parts.draws])
    arrays.save(out, found, ClassSizes(sizes))
    return {"shard_seconds": sum(shard.manifest["seconds"] for shard in shards)}
