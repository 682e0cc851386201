"""The step that predicts each split's test rows."""

from pathlib import Path

from knnlab.backend.choice import choose_backend
from knnlab.diagnostics.unknown_terms import count_rows_without_terms
from knnlab.methods.candidates import SelectedModel
from knnlab.model_selection.splits import Splits
from knnlab.model_selection.testing import (
    collect_predictions,
    explain_predictions,
    predict_test_rows,
)
from knnlab.model_selection.workload import estimate_prediction_seconds
from knnlab.pipeline.steps.labelled_data import load_data, load_labels, load_splits, load_target
from knnlab.pipeline.steps.loading import load_scalers, load_selection, make_neighbour_loader
from knnlab.records.testing import PredictResult, PredictSettings
from knnlab.records.tuning import SelectSettings
from knnlab.store import arrays
from knnlab.store.records import read_settings
from knnlab.store.task import Task

_N_EXPLAINED_MISTAKES = 10


def run(settings: PredictSettings, task: Task, out: Path) -> PredictResult:
    """Save the predictions, and return the neighbours behind the most confident mistakes."""
    ingest = task.inputs["ingest"]
    select = task.inputs["select"]
    splits = load_splits(task.inputs["splits"])
    target = load_target(ingest)
    models = load_selection(select).of_splits
    positive = read_settings(select, SelectSettings).selection.options.positive
    get_neighbours = make_neighbour_loader(task.inputs, settings.distances)
    n_test_rows = splits.repeats[-1].test_span.stop
    backend = choose_backend(task.threads, estimate_prediction_seconds(n_test_rows, models[0]))

    votes = predict_test_rows(splits, models, target, positive, get_neighbours, backend)
    predictions = collect_predictions(splits, load_labels(ingest), target, votes)
    arrays.save(out, predictions)
    mistakes = predictions.confident_mistakes(_N_EXPLAINED_MISTAKES)
    return PredictResult(
        explain_predictions(mistakes, predictions, splits, models, get_neighbours),
        _count_rows_without_terms(settings, task, splits, models),
    )


def _count_rows_without_terms(
    settings: PredictSettings, task: Task, splits: Splits, models: list[SelectedModel]
) -> int:
    """Count the test documents that share no term with their training rows. A table has none."""
    if any(model.first.distance.terms is None for model in models):
        return 0
    data = load_data(task.inputs["ingest"])
    scaler_artifacts = dict(zip(settings.distances, task.list_inputs("normalize"), strict=True))
    selected = {model.first.distance for model in models}
    scalers = {distance: load_scalers(data, scaler_artifacts[distance]) for distance in selected}
    return count_rows_without_terms(splits, [scalers[model.first.distance] for model in models])
