"""The kept model's predictions for `predict.path`. One task reads the rows, one classifies them."""

from pathlib import Path

from knnlab.features import convert
from knnlab.features.dataset import Features
from knnlab.io.read import later_hints
from knnlab.model import FILE, read_model
from knnlab.pipeline.steps.reading import source_table
from knnlab.schema.align import align
from knnlab.schema.columns import Schema
from knnlab.search.engine import SearchOptions
from knnlab.store import arrays
from knnlab.store.files import to_json
from knnlab.store.task import Task


def _read(task: Task, out: Path) -> None:
    ingest = task.inputs["ingest"]
    schema, asks = Schema.from_json(ingest.json("schema.json")), ingest.facts["asks"]
    with source_table(task, "predict.path", later_hints(schema, False, asks)) as table:
        aligned = align(table, schema, labelled=False)
        rows = convert.features(aligned, schema, "the new rows", asks, task.threads)
        (out / "identifiers.json").write_bytes(to_json(convert.identifiers(aligned, schema)))
    arrays.save(out, Features(rows.values, schema.levels))
    (out / "findings.json").write_bytes(to_json([vars(finding) for finding in rows.findings]))


def _classify(task: Task, out: Path) -> None:
    with task.inputs["fit"].open(FILE) as file:
        model = read_model(file, FILE)
    rows = arrays.load(task.inputs["rows"], Features).values
    arrays.save(out, model.widen_for(rows).classifier.vote(rows, SearchOptions(task.threads)))


def run(task: Task, out: Path) -> None:
    (_classify if "fit" in task.inputs else _read)(task, out)
