"""The step that scores the test predictions."""

from pathlib import Path

from knnlab.evaluation.split_predictions import SplitPredictions
from knnlab.features.dataset import RowMetadata
from knnlab.pipeline.steps.labelled_data import load_target
from knnlab.records.testing import EvaluateSettings
from knnlab.store import arrays
from knnlab.store.files import to_json
from knnlab.store.task import Task


def run(settings: EvaluateSettings, task: Task, out: Path) -> None:
    """Save the `test` section of the summary as `test.json`."""
    ingest = task.inputs["ingest"]
    rows = arrays.load(ingest, RowMetadata)
    predictions = arrays.load(task.inputs["predict"], SplitPredictions)
    labels = rows.labels[~rows.from_test_file]
    test = load_target(ingest).evaluate(
        predictions, labels, rows.get_groups(predictions.row), settings
    )
    (out / "test.json").write_bytes(to_json(test))
