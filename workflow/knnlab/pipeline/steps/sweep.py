"""The step that cross-validates all the candidates that share one distance."""

from pathlib import Path

from knnlab.backend.choice import choose_backend
from knnlab.model_selection.nested import score_in_each_split
from knnlab.model_selection.workload import estimate_voting_seconds
from knnlab.pipeline.steps.labelled_data import load_splits
from knnlab.pipeline.steps.loading import make_neighbour_loader
from knnlab.records.tuning import SweepSettings
from knnlab.store import arrays
from knnlab.store.task import Task


def run(settings: SweepSettings, task: Task, out: Path) -> None:
    """Save the CV scores (scores, train/test splits, candidates)."""
    grid = settings.grid
    neighbours = make_neighbour_loader(task.inputs, grid.distances)(grid.distances[0])
    backend = choose_backend(
        task.threads, estimate_voting_seconds(len(neighbours.neighbours), grid)
    )
    cv_splits = load_splits(task.inputs["splits"])
    arrays.save(out, score_in_each_split(neighbours, cv_splits, settings, backend))
