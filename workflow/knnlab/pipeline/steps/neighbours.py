"""Each held-out row's nearest training rows, and each part's class sizes."""

from pathlib import Path

from knnlab.data.dataset import Rows
from knnlab.pipeline.steps.searching import load_kept, search_shard
from knnlab.search.neighbours import ClassSizes, Neighbours, join
from knnlab.store import arrays
from knnlab.store.files import Json
from knnlab.store.task import Task
from knnlab.tuning.held_out import class_sizes
from knnlab.tuning.parts import Folds


def run(task: Task, out: Path) -> Json:
    ingest, shards = task.inputs["ingest"], task.shards.values()
    found = join([arrays.load(own, Neighbours) for own in shards]) if shards else search_shard(task)
    labels, parts = arrays.load(ingest, Rows).labels, arrays.load(task.inputs["parts"], Folds)
    sizes = class_sizes(labels, len(ingest.facts["classes"]), parts, load_kept(task))
    arrays.save(out, found, ClassSizes(sizes))
    return {"shard_seconds": sum(shard.manifest["seconds"] for shard in shards)}
