"""Each part's fill values, centre and scale."""

from pathlib import Path

from knnlab.pipeline.steps.labelled import labelled_rows
from knnlab.store import arrays
from knnlab.store.task import Task
from knnlab.tuning.part_scalers import fit_scalers
from knnlab.tuning.parts import Folds


def run(task: Task, out: Path) -> None:
    data, parts = labelled_rows(task.inputs["ingest"]), arrays.load(task.inputs["parts"], Folds)
    arrays.save(out, fit_scalers(data, parts, task.settings["scaling"], task.threads).stored)
