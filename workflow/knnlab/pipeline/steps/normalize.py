"""The step that fits each split's scaler."""

from pathlib import Path

from knnlab.model_selection.split_scalers import fit_split_scalers
from knnlab.pipeline.steps.labelled_data import load_encoded_data, load_splits
from knnlab.records.tuning import NormalizeSettings
from knnlab.store import arrays
from knnlab.store.task import Task


def run(settings: NormalizeSettings, task: Task, out: Path) -> None:
    """Save the fill values, centres and scales."""
    data = load_encoded_data(task.inputs)
    splits = load_splits(task.inputs["splits"])
    arrays.save(out, fit_split_scalers(data, splits, settings.scaling, task.threads).stored)
