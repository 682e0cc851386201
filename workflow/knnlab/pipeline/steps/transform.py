"""Each part's learnt map."""

from pathlib import Path

from knnlab.pipeline.steps.labelled import scaled_parts
from knnlab.store import arrays
from knnlab.store.files import Json
from knnlab.store.task import Task
from knnlab.tuning.part_maps import fit_maps


def run(task: Task, out: Path) -> Json:
    """Fit and save the maps. The facts tell `verify --rerun` where an earlier release differed."""
    maps = fit_maps(*scaled_parts(task), **task.settings, threads=task.threads)
    arrays.save(out, maps)
    first_axes = maps.axes[..., 0]
    return {
        "has_zero_columns": bool(maps.zero_columns.any()),
        "has_separate_fits": bool(first_axes.any()),
    }
