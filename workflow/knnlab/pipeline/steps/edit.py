"""The step that edits each split's training rows."""

from pathlib import Path

from knnlab.backend.choice import choose_backend
from knnlab.model_selection.workload import estimate_editing_seconds
from knnlab.pipeline.steps.job_progress import JobProgress
from knnlab.pipeline.steps.labelled_data import load_encoded_data, load_splits
from knnlab.pipeline.steps.loading import load_preprocessing
from knnlab.records.tuning import EditResult, EditSettings
from knnlab.store import arrays
from knnlab.store.task import Task


def run(settings: EditSettings, task: Task, out: Path) -> EditResult:
    """Save which rows each split keeps."""
    data = load_encoded_data(task.inputs)
    splits = load_splits(task.inputs["splits"])
    preprocessing = load_preprocessing(data, splits, settings.distance, task.inputs)
    seconds = estimate_editing_seconds(data, splits.measure(data.duplicate_ids), settings.distance)
    backend = choose_backend(task.threads, seconds)
    kept = preprocessing.fit_editing(backend, JobProgress("editing", len(splits)))
    arrays.save(out, kept)
    return EditResult(kept.count_rows().tolist())
