"""The confusion matrix and the scores of the test rows."""

from pathlib import Path

import numpy as np

from knnlab.evaluation.answers import Aim
from knnlab.evaluation.outcomes import Outcomes
from knnlab.evaluation.summary import evaluate
from knnlab.features.dataset import RowMetadata
from knnlab.store import arrays
from knnlab.store.files import to_json
from knnlab.store.task import Task


def run(task: Task, out: Path) -> None:
    rows, classes = (
        arrays.load(task.inputs["ingest"], RowMetadata),
        task.inputs["ingest"].facts["classes"],
    )
    outcomes = arrays.load(task.inputs["predict"], Outcomes)
    sizes = np.bincount(rows.labels[~rows.from_test_file], minlength=len(classes))
    groups = rows.get_groups(outcomes.row)
    test = evaluate(
        outcomes,
        classes,
        sizes,
        task.settings["score"],
        groups,
        Aim.of(task.settings),
        bool(task.settings["costs"]),
    )
    (out / "test.json").write_bytes(to_json(test))
