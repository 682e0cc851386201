"""The step that scores the test predictions."""

from pathlib import Path

from knnlab.features.dataset import RowMetadata
from knnlab.pipeline.steps.labelled_data import load_target
from knnlab.pipeline.steps.row_order import load_with_units
from knnlab.records.testing import EvaluateSettings
from knnlab.store import arrays
from knnlab.store.files import to_json
from knnlab.store.task import Task


def run(settings: EvaluateSettings, task: Task, out: Path) -> None:
    """Save the `test` section of the summary as `test.json`."""
    ingest = task.inputs["ingest"]
    rows = arrays.load(ingest, RowMetadata)
    predictions, units = load_with_units(task.inputs["predict"], ingest, task.inputs["split"])
    labels = rows.labels[~rows.from_test_file]
    test = load_target(ingest).evaluate(predictions, labels, units, settings)
    (out / "test.json").write_bytes(to_json(test))
