"""Each part's learnt map."""

from pathlib import Path

from knnlab.pipeline.steps.labelled import scaled_parts
from knnlab.store import arrays
from knnlab.store.task import Task
from knnlab.tuning.part_maps import fit_maps


def run(task: Task, out: Path) -> None:
    arrays.save(out, fit_maps(*scaled_parts(task), **task.settings, threads=task.threads))
