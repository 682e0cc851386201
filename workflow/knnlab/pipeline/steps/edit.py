"""Each part's kept training rows."""

from pathlib import Path

from knnlab.pipeline.steps.searching import Progress, part_search
from knnlab.search.engine import SearchOptions
from knnlab.store import arrays
from knnlab.store.files import Json
from knnlab.store.task import Task


def run(task: Task, out: Path) -> Json:
    parts = task.inputs["parts"].facts["parts"]
    kept = part_search(task, SearchOptions(task.threads, parts)).edit(Progress("editing", parts))
    assert kept
    arrays.save(out, kept)
    return {"kept": kept.counts.tolist()}
