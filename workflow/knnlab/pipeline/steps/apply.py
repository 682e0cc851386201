"""The final model's predictions for `predict.path`: one task reads the rows, one predicts."""

from pathlib import Path

from knnlab.features import convert
from knnlab.features.dataset import Features
from knnlab.model_file import MODEL_FILE, read_model
from knnlab.pipeline.steps.reading import open_table
from knnlab.schema.align import align
from knnlab.schema.columns import Schema
from knnlab.schema.hints import later_hints
from knnlab.store import arrays
from knnlab.store.files import to_json
from knnlab.store.task import Task


def _read(task: Task, out: Path) -> None:
    schema = Schema.from_json(task.inputs["ingest"].json("schema.json"))
    with open_table(task, "predict.path", later_hints(schema, labelled=False)) as table:
        aligned = align(table, schema, labelled=False)
        rows = convert.features(aligned, schema, "the new rows", task.threads)
        identifiers = convert.identifiers(aligned, schema)
    arrays.save(out, Features.from_types(rows.values, schema.column_types))
    (out / "identifiers.json").write_bytes(to_json(identifiers))
    (out / "findings.json").write_bytes(to_json([finding.to_stored() for finding in rows.findings]))


def _classify(task: Task, out: Path) -> None:
    with task.inputs["fit"].open(MODEL_FILE) as file:
        model = read_model(file, MODEL_FILE)
    rows = arrays.load(task.inputs["rows"], Features).values
    arrays.save(out, model.predict_encoded(rows, task.threads))


def run(task: Task, out: Path) -> None:
    """Classify the new rows if the task has a fitted model, and otherwise read them."""
    if "fit" in task.inputs:
        _classify(task, out)
    else:
        _read(task, out)
