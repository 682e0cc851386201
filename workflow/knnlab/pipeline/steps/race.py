"""The step that tries every distance on one fold, and keeps the promising ones."""

from pathlib import Path

from knnlab.model_selection.race import run_race
from knnlab.model_selection.workload import choose_backend_for_tuning
from knnlab.pipeline.steps.labelled_data import load_all_data, load_splits
from knnlab.records.tuning import RaceResult, RaceSettings
from knnlab.store.task import Task


def run(settings: RaceSettings, task: Task, out: Path) -> RaceResult:
    """Return the candidates that are worth cross-validating."""
    data = load_all_data(task.inputs)
    cv_splits = load_splits(task.inputs["splits"])
    sizes = cv_splits.measure(data.duplicate_ids)
    backend = choose_backend_for_tuning(data, sizes, settings.grid, task.threads)
    return RaceResult(run_race(data, cv_splits, settings.grid, settings.selection, backend))
