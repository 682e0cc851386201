"""Each part's learnt map."""

from pathlib import Path

from knnlab.pipeline.steps.labelled import labelled_rows
from knnlab.preprocess.scaling import Scaler
from knnlab.store import arrays
from knnlab.store.task import Task
from knnlab.tuning.part_maps import fit_maps
from knnlab.tuning.parts import Folds


def run(task: Task, out: Path) -> None:
    data, parts = labelled_rows(task.inputs["ingest"]), arrays.load(task.inputs["parts"], Folds)
    scalers = arrays.load(task.inputs["normalize"], Scaler)
    arrays.save(out, fit_maps(data, parts, scalers, **task.settings, threads=task.threads))
