"""Each held-out row's nearest training rows, and each part's class sizes."""

from pathlib import Path

from knnlab.features.dataset import RowMetadata
from knnlab.pipeline.steps import stored_neighbours
from knnlab.pipeline.steps.searching import load_kept, search_shard
from knnlab.search.neighbours import ClassSizes
from knnlab.store import arrays
from knnlab.store.files import Json
from knnlab.store.task import Task
from knnlab.tuning.held_out import class_sizes
from knnlab.tuning.parts import Folds


def run(task: Task, out: Path) -> Json:
    ingest, shards = task.inputs["ingest"], task.shards.values()
    if shards:
        pieces = (piece for own in shards for piece in stored_neighbours.load(own).pieces())
        stored_neighbours.save(
            out, pieces, task.inputs["parts"].facts["held"], task.settings["depth"]
        )
    else:
        search_shard(task, out)
    labels, parts = (
        arrays.load(ingest, RowMetadata).labels,
        arrays.load(task.inputs["parts"], Folds),
    )
    sizes = class_sizes(labels, len(ingest.facts["classes"]), parts, load_kept(task))
    arrays.save(out, ClassSizes(sizes))
    return {"shard_seconds": sum(shard.manifest["seconds"] for shard in shards)}
