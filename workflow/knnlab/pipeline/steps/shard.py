"""The step that does a share of a long search. `neighbours` joins the shards, and removes them."""

from dataclasses import replace
from pathlib import Path

from knnlab.backend.choice import choose_backend
from knnlab.model_selection.split_search import SplitSearch, make_search_of_every_row
from knnlab.model_selection.workload import estimate_search_seconds
from knnlab.pipeline.steps import stored_neighbours
from knnlab.pipeline.steps.job_progress import JobProgress
from knnlab.pipeline.steps.labelled_data import load_encoded_data, load_splits
from knnlab.pipeline.steps.loading import load_neighbours, load_preprocessing
from knnlab.records.splitting import SplitSizes
from knnlab.records.tuning import SearchSettings
from knnlab.store.task import Task


def run(settings: SearchSettings, task: Task, out: Path) -> None:
    """Save the neighbours of one share of the splits' test rows.

    Without the input `splits`, every row is searched for among all the rows. That result is the
    input `shared` of other searches.
    """
    data = load_encoded_data(task.inputs)
    splits = load_splits(task.inputs["splits"]) if "splits" in task.inputs else None
    sizes = SplitSizes(n_test_rows=len(data), largest_training_set=len(data))
    if splits is not None:
        sizes = splits.measure(data.duplicate_ids)
    n_shards = settings.n_shards
    span = range(
        sizes.n_test_rows * settings.shard // n_shards,
        sizes.n_test_rows * (settings.shard + 1) // n_shards,
    )
    activity = (
        f"searching, shard {settings.shard + 1} of {n_shards}" if n_shards > 1 else "searching"
    )
    progress = JobProgress(activity, len(span))
    seconds = estimate_search_seconds(data, sizes, settings.distance) / n_shards
    backend = choose_backend(task.threads, seconds)

    if splits is None:
        search = make_search_of_every_row(
            data, settings.distance, settings.depth, backend, settings.windows
        )
        chunks = replace(search, progress=progress).iter_unlevelled_chunks(span)
    else:
        fitted = load_preprocessing(data, splits, settings.distance, task.inputs)
        shared = None
        if "shared" in task.inputs:
            window = None if settings.windows else settings.distance.window
            shared = load_neighbours(task.inputs["shared"], window)
        search = SplitSearch(fitted, settings.depth, backend, progress, settings.windows, shared)
        chunks = search.iter_chunks(span)
    stored_neighbours.save(out, chunks, len(span) * settings.n_windows, settings.depth)
