"""Each part's fill values, centre and scale."""

from pathlib import Path

from knnlab.data.dataset import Features, Rows
from knnlab.knn.parts import Parts
from knnlab.knn.scaling import fit_parts
from knnlab.store import arrays
from knnlab.store.task import Task


def run(task: Task, out: Path) -> None:
    features = arrays.load(task.inputs["ingest"], Features)
    parts = arrays.load(task.inputs["parts"], Parts)
    twins = arrays.load(task.inputs["ingest"], Rows).twins
    arrays.save(
        out, fit_parts(features.values, features.levels, twins, parts, task.settings["scaling"])
    )
