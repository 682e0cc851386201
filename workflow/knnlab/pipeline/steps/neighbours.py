"""The step that finds the nearest training rows of each split's test rows."""

from pathlib import Path

from knnlab.model_selection.preprocessing import KeptRows, sum_training_labels
from knnlab.pipeline.steps import shard, stored_neighbours
from knnlab.pipeline.steps.labelled_data import load_labels, load_splits, load_target
from knnlab.records.tuning import SearchResult, SearchSettings
from knnlab.store import arrays
from knnlab.store.task import Task


def run(settings: SearchSettings, task: Task, out: Path) -> SearchResult:
    """Save the neighbours, by searching or by joining shards, and each split's training totals."""
    ingest = task.inputs["ingest"]
    y = load_labels(ingest)
    splits = load_splits(task.inputs["splits"]) if "splits" in task.inputs else None
    shards = task.shards.values()
    if shards:
        chunks = (chunk for each in shards for chunk in stored_neighbours.load(each).iter_chunks())
        n_queries = len(y) if splits is None else splits.repeats[-1].test_span.stop
        stored_neighbours.save(out, chunks, n_queries * settings.n_windows, settings.depth)
    else:
        shard.run(settings, task, out)

    if splits is not None:
        kept = arrays.load(task.inputs["edit"], KeptRows) if "edit" in task.inputs else None
        arrays.save(out, sum_training_labels(load_target(ingest).encode, y, splits, kept))
    return SearchResult(shard_seconds=sum(each.manifest["seconds"] for each in shards))
