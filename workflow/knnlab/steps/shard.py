"""A share of a long search. `neighbours` joins the shards, which are then removed."""

from pathlib import Path

from knnlab.knn.parts import Parts
from knnlab.steps.searching import search_shard
from knnlab.store import arrays
from knnlab.store.task import Task


def run(task: Task, out: Path) -> None:
    parts = arrays.load(task.inputs["parts"], Parts)
    arrays.save(out, search_shard(task, parts, *task.settings["shard"]))
