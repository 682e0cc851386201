"""The kept model's predictions for `predict.path`. One task reads the rows, one classifies them."""

from pathlib import Path

from knnlab import model
from knnlab.data import convert
from knnlab.data.align import align
from knnlab.data.dataset import Features
from knnlab.data.read import later_hints
from knnlab.data.schema import Schema
from knnlab.knn.search.engine import Effort
from knnlab.steps.reading import read_source
from knnlab.store import arrays
from knnlab.store.files import to_json
from knnlab.store.task import Task


def _read(task: Task, out: Path) -> None:
    schema = Schema.from_json(task.inputs["ingest"].json("schema.json"))
    table = read_source(task, "predict.path", later_hints(schema, labelled=False))
    aligned = align(table, schema, labelled=False)
    arrays.save(out, Features(convert.features(aligned, schema), schema.levels))
    (out / "identifiers.json").write_bytes(to_json(convert.identifiers(aligned, schema)))


def _classify(task: Task, out: Path) -> None:
    with task.inputs["fit"].open(model.FILE) as file:
        classifier = model.read_model(file, model.FILE).classifier
    rows = arrays.load(task.inputs["rows"], Features).values
    arrays.save(out, classifier.vote(rows, Effort(task.threads)))


def run(task: Task, out: Path) -> None:
    (_classify if "fit" in task.inputs else _read)(task, out)
