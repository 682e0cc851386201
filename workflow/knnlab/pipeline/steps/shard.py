"""The step that does a share of a long search. `neighbours` joins the shards, and removes them."""

from pathlib import Path

from knnlab.backend.choice import choose_backend
from knnlab.model_selection.split_search import SplitSearch
from knnlab.model_selection.workload import estimate_search_seconds
from knnlab.pipeline.steps import stored_neighbours
from knnlab.pipeline.steps.job_progress import JobProgress
from knnlab.pipeline.steps.labelled_data import load_encoded_data, load_splits
from knnlab.pipeline.steps.loading import load_preprocessing
from knnlab.records.tuning import SearchSettings
from knnlab.store.task import Task


def run(settings: SearchSettings, task: Task, out: Path) -> None:
    """Save the neighbours of one share of the splits' test rows."""
    data = load_encoded_data(task.inputs)
    splits = load_splits(task.inputs["splits"])
    sizes = splits.measure(data.duplicate_ids)
    n_shards = settings.n_shards
    start = sizes.n_test_rows * settings.shard // n_shards
    stop = sizes.n_test_rows * (settings.shard + 1) // n_shards
    activity = (
        f"searching, shard {settings.shard + 1} of {n_shards}" if n_shards > 1 else "searching"
    )
    search = SplitSearch(
        load_preprocessing(data, splits, settings.distance, task.inputs),
        settings.depth,
        choose_backend(
            task.threads, estimate_search_seconds(data, sizes, settings.distance) / n_shards
        ),
        JobProgress(activity, stop - start),
        settings.windows,
    )
    n_lists = (stop - start) * settings.n_windows
    stored_neighbours.save(out, search.iter_chunks(range(start, stop)), n_lists, settings.depth)
