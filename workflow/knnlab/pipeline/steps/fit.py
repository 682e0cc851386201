"""The model to keep: the overall choice, fitted on all rows of `data.path`."""

from dataclasses import replace
from pathlib import Path

from knnlab.features.dataset import RowMetadata
from knnlab.model import FILE, Model, captions_of
from knnlab.pipeline.steps.labelled import labelled_rows
from knnlab.preprocess.zeros import find_used_columns, take_columns
from knnlab.schema.columns import Schema
from knnlab.search.engine import SearchOptions
from knnlab.store import arrays
from knnlab.store.task import Task
from knnlab.tuning.choice import Choice
from knnlab.tuning.classifier import fit


def run(task: Task, out: Path) -> None:
    ingest, select = task.inputs["ingest"], task.inputs["select"]
    rows, schema = arrays.load(ingest, RowMetadata), Schema.from_json(ingest.json("schema.json"))
    data = labelled_rows(ingest).first(int((~rows.from_test_file).sum()))
    choice, positive = (
        Choice.from_json(select.json("selection.json")["overall"]),
        select.settings["select"]["positive"],
    )
    if schema.terms:  # The model keeps no term that only the test file has.
        used = find_used_columns(data.features)
        schema = replace(schema, terms=[schema.terms[column] for column in used.tolist()])
        data = replace(data, features=take_columns(data.features, used), levels=data.levels[used])
    classifier, kept = fit(data, choice, positive, SearchOptions(task.threads))
    captions = (
        captions_of(schema, ingest.json("identifiers.json"), kept) if schema.kind != "table" else []
    )
    with (out / FILE).open("wb") as file:
        Model(classifier, schema, rows.numbers[kept], task.settings["reading"], captions).save(file)
