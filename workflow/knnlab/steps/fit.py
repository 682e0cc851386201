"""The model to keep: the overall choice, fitted on all rows of `data.path`."""

from pathlib import Path

from knnlab import model
from knnlab.data.dataset import Features, Rows
from knnlab.data.schema import Schema
from knnlab.knn.candidates import Candidate
from knnlab.knn.classifier import fit
from knnlab.knn.search.engine import Effort
from knnlab.store import arrays
from knnlab.store.task import Task


def run(task: Task, out: Path) -> None:
    ingest = task.inputs["ingest"]
    features, rows = arrays.load(ingest, Features), arrays.load(ingest, Rows)
    schema = Schema.from_json(ingest.json("schema.json"))
    candidate = Candidate(**task.inputs["select"].json("selection.json")["selected"])
    own = slice(int((~rows.from_test_file).sum()))
    classifier, kept = fit(
        features.values[own],
        rows.labels[own],
        features.levels,
        len(schema.classes),
        candidate,
        Effort(task.threads),
    )
    model.Model(classifier, schema, rows.numbers[kept], task.settings["reading"]).save(
        out / model.FILE
    )
