"""A share of a long search. `neighbours` joins the shards, which are then removed."""

from pathlib import Path

from knnlab.pipeline.steps.searching import search_shard
from knnlab.store.task import Task


def run(task: Task, out: Path) -> None:
    search_shard(task, out, *task.settings["shard"])
