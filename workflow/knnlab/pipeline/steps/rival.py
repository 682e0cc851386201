"""The step for the rivals. One kind of task fits a rival, and another makes its predictions."""

from pathlib import Path

from knnlab.model_selection.rivals import RivalProbabilities, decide_for_rival, fit_rival
from knnlab.model_selection.testing import collect_predictions
from knnlab.pipeline.steps.labelled_data import (
    load_encoded_data,
    load_labels,
    load_splits,
    load_target,
)
from knnlab.pipeline.steps.loading import load_scalers, load_selection
from knnlab.records.testing import RivalDecisionSettings, RivalSettings
from knnlab.store import arrays
from knnlab.store.task import Task


def fit(settings: RivalSettings, task: Task, out: Path) -> None:
    """Save a rival's probabilities for the test rows of some splits."""
    data = load_encoded_data(task.inputs)
    splits = load_splits(task.inputs["splits"])
    scalers = load_scalers(data, task.inputs["normalize"])
    arrays.save(out, fit_rival(settings.rival, data, splits, scalers, task.threads))


def decide(settings: RivalDecisionSettings, task: Task, out: Path) -> None:
    """Save a rival's predictions for the test rows, with the kNN's priors and cut-off rule."""
    inputs = task.inputs
    y = load_labels(inputs["ingest"])
    target = load_target(inputs["ingest"])
    splits = load_splits(inputs["split"])
    out_of_fold = None
    if "cv_probabilities" in inputs:
        out_of_fold = (
            arrays.load(inputs["cv_probabilities"], RivalProbabilities),
            load_splits(inputs["folds"]),
        )
    of_test_rows = arrays.load(inputs["test_probabilities"], RivalProbabilities)
    knn_models = load_selection(inputs["select"]).of_splits
    votes = decide_for_rival(of_test_rows, splits, out_of_fold, knn_models, y, target, settings)
    arrays.save(out, collect_predictions(splits, y, target, votes))
