"""The step that predicts each split's test rows."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from knnlab.backend.choice import choose_backend
from knnlab.diagnostics.unknown_terms import count_rows_without_terms
from knnlab.limits import MOST_EXPLAINED_TEST_ROWS
from knnlab.methods.candidates import DistanceSpec, SelectedModel
from knnlab.model_selection.calibration import choose_plain_distance, complete_calibration
from knnlab.model_selection.data import LabelledData
from knnlab.model_selection.fitted_model import assemble_model
from knnlab.model_selection.preprocessing import FittedPreprocessing
from knnlab.model_selection.split_search import GetNeighbours
from knnlab.model_selection.splits import Splits
from knnlab.model_selection.testing import (
    collect_predictions,
    explain_predictions,
    find_nearest_rows,
    predict_test_rows,
)
from knnlab.model_selection.workload import choose_backend_for_queries, estimate_prediction_seconds
from knnlab.pipeline.steps import stored_calibration
from knnlab.pipeline.steps.labelled_data import (
    load_all_data,
    load_labels,
    load_splits,
    load_target,
)
from knnlab.pipeline.steps.loading import (
    get_stages,
    load_preprocessing,
    load_scalers,
    load_selection,
    make_neighbour_loader,
)
from knnlab.records.testing import PredictResult, PredictSettings
from knnlab.records.tuning import SelectSettings
from knnlab.store import arrays
from knnlab.store.records import read_settings
from knnlab.store.task import Task
from knnlab.targets.target import Votes
from knnlab.uncertainty.assessment import Assessment, Calibration
from knnlab.uncertainty.conformal import Evidence
from knnlab.uncertainty.novelty import N_NEAREST, find_blank_rows, measure_distances

_MOST_EXPLAINED_VOTES = 10**6  # They take about a second, so a large k explains fewer rows.
_FEWEST_EXPLAINED_ROWS = 500


def run(settings: PredictSettings, task: Task, out: Path) -> PredictResult:
    """Save the predictions and their assessment, and the neighbours behind them."""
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
    data = load_all_data(task.inputs)
    assessments = _assess_test_rows(settings, task, data, splits, models, votes, get_neighbours)
    arrays.save(out, predictions, Assessment.concatenate(list(assessments)))
    most_votes = max(sum(member.k for member in model.weights) for model in models)
    n_affordable = max(_FEWEST_EXPLAINED_ROWS, _MOST_EXPLAINED_VOTES // most_votes)
    explained = predictions.order_for_review()[: min(MOST_EXPLAINED_TEST_ROWS, n_affordable)]
    shares = explain_predictions(explained, splits, models, target, get_neighbours)
    arrays.save(out, shares, find_nearest_rows(splits, models, get_neighbours))
    return PredictResult(_count_rows_without_terms(settings, task, data, splits, models))


def _assess_test_rows(
    settings: PredictSettings,
    task: Task,
    all_data: LabelledData,
    splits: Splits,
    models: list[SelectedModel],
    votes: list[Votes],
    get_neighbours: GetNeighbours,
) -> Iterator[Assessment]:
    """Yield each split's assessment. Only a learnt transform, or no CV, takes another search."""
    of_splits = stored_calibration.load(task.inputs["select"])[:-1]

    @lru_cache(maxsize=1)
    def get_preprocessing(distance: DistanceSpec) -> FittedPreprocessing:
        number = settings.distances.index(distance)
        stages = get_stages(task.inputs, ("normalize", "transform", "edit"), number)
        return load_preprocessing(all_data, splits, distance, stages)

    for split, model, of_split, out_of_fold in zip(splits, models, votes, of_splits, strict=True):
        distance = model.first.distance
        data = all_data.encoded_by(distance.encoder)
        queries = data.features[split.test]
        neighbours, training = get_neighbours(distance).take_split(split)
        evidence = Evidence(of_split.y_pred, of_split.probabilities, neighbours, training.y)
        plain = choose_plain_distance(distance, settings.distances)
        if out_of_fold.reference and plain == distance:
            calibration = Calibration(plain, out_of_fold.reference, out_of_fold.conformal)
        else:
            first = SelectedModel([model.first])
            fitted, rows = assemble_model(all_data, split, first, None, get_preprocessing)
            fitted = fitted.without_transform(plain)
            calibration = complete_calibration(
                out_of_fold, fitted, rows, data, split.train, task.threads
            )
            if plain != distance:
                backend = choose_backend_for_queries(fitted, queries, task.threads)
                neighbours = fitted.find_neighbours(queries, N_NEAREST, backend).level_ties()
        is_blank = find_blank_rows(queries, data.types)
        yield calibration.assess(measure_distances(neighbours), is_blank, evidence)


def _count_rows_without_terms(
    settings: PredictSettings,
    task: Task,
    data: LabelledData,
    splits: Splits,
    models: list[SelectedModel],
) -> int:
    """Count the test documents that share no term with their training rows. A table has none."""
    if any(model.first.distance.terms is None for model in models):
        return 0
    scaler_artifacts = dict(zip(settings.distances, task.list_inputs("normalize"), strict=True))
    selected = {model.first.distance for model in models}
    scalers = {distance: load_scalers(data, scaler_artifacts[distance]) for distance in selected}
    return count_rows_without_terms(splits, [scalers[model.first.distance] for model in models])
