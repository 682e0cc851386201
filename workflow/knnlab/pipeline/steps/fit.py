"""The model to keep: the overall choice, fitted on all rows of `data.path`."""

from pathlib import Path

from knnlab.data.dataset import Rows
from knnlab.data.schema import Schema
from knnlab.model import FILE, Model
from knnlab.pipeline.steps.features import load_features
from knnlab.search.engine import SearchOptions
from knnlab.store import arrays
from knnlab.store.task import Task
from knnlab.tuning.candidates import Candidate
from knnlab.tuning.classifier import fit


def run(task: Task, out: Path) -> None:
    ingest = task.inputs["ingest"]
    features, rows = load_features(ingest), arrays.load(ingest, Rows)
    schema = Schema.from_json(ingest.json("schema.json"))
    candidate = Candidate(**task.inputs["select"].json("selection.json")["selected"])
    own = slice(int((~rows.from_test_file).sum()))
    classifier, kept = fit(
        features.values[own],
        rows.labels[own],
        features.levels,
        len(schema.classes),
        candidate,
        SearchOptions(task.threads),
    )
    with (out / FILE).open("wb") as file:
        Model(classifier, schema, rows.numbers[kept], task.settings["reading"]).save(file)
