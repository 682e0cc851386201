"""The step that fits each split's learnt distance."""

from pathlib import Path

from knnlab.model_selection.split_maps import fit_split_maps
from knnlab.pipeline.steps.labelled_data import load_encoded_data, load_splits
from knnlab.pipeline.steps.loading import load_scalers
from knnlab.records.tuning import TransformResult, TransformSettings
from knnlab.store import arrays
from knnlab.store.task import Task


def run(settings: TransformSettings, task: Task, out: Path) -> TransformResult:
    """Save the linear maps."""
    data = load_encoded_data(task.inputs)
    splits = load_splits(task.inputs["splits"])
    scalers = load_scalers(data, task.inputs["normalize"])
    maps = fit_split_maps(
        data,
        splits,
        scalers,
        settings.transform,
        settings.dimensions,
        task.threads,
        settings.is_quick,
    )
    arrays.save(out, maps)
    first_axes = maps.axes[..., 0]  # Only a dimension with a fit of its own starts past axis 0.
    return TransformResult(bool(maps.zero_columns.any()), has_separate_fits=bool(first_axes.any()))
