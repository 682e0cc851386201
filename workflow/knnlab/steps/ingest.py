"""Features, labels, column kinds and findings, from files or the generator."""

from dataclasses import asdict
from pathlib import Path

from knnlab.data import describe
from knnlab.data.assemble import Dataset, assemble, first_file
from knnlab.data.generator import generate
from knnlab.data.read import first_hints, later_hints
from knnlab.data.schema import Choices
from knnlab.steps.reading import read_source
from knnlab.store import arrays
from knnlab.store.files import Json, to_json
from knnlab.store.task import Task


def _dataset(task: Task) -> Dataset:
    choices = Choices(**task.settings["choices"])
    if "generate" in task.settings:
        table = generate(**task.settings["generate"])
    else:
        table = read_source(task, "data.path", first_hints(choices), choices.label)
    first, schema = first_file(table, choices)
    test = None
    if "data.test_path" in task.settings:
        test = read_source(task, "data.test_path", later_hints(schema, labelled=True), schema.label)
    return assemble(first, schema, test, by_twins=bool(choices.group and not schema.group))


def run(task: Task, out: Path) -> Json:
    data = _dataset(task)
    summaries = describe.summarize(data)
    description = {
        "features": [vars(summary) for summary in summaries],
        "findings": [vars(finding) for finding in describe.findings(data, summaries)],
    }
    arrays.save(out, data.features, data.rows)
    (out / "schema.json").write_bytes(to_json(asdict(data.schema)))
    (out / "identifiers.json").write_bytes(to_json(data.identifiers))
    (out / "description.json").write_bytes(to_json(description))
    return {
        "rows": len(data.rows.labels),
        "width": int(data.features.levels.clip(1).sum()),
        "features": data.schema.names,
        "classes": data.schema.classes,
    }
