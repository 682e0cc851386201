"""The step that repeats an experiment on serial rows with contiguous splits and folds.

Only its score is wanted, so it is tuned in memory, as the estimator is.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from knnlab.errors import KnnlabError
from knnlab.evaluation.blocks import assign_blocks
from knnlab.model_selection.data import LabelledData
from knnlab.model_selection.fitted_model import fit_final_model
from knnlab.model_selection.race import run_race
from knnlab.model_selection.splits import Split, Splits
from knnlab.model_selection.splitters import make_contiguous_cv_splits
from knnlab.model_selection.subsampling import subsample_and_flip
from knnlab.model_selection.testing import collect_predictions
from knnlab.model_selection.tuning import tune
from knnlab.model_selection.workload import choose_backend_for_queries, choose_backend_for_tuning
from knnlab.pipeline.steps.labelled_data import load_all_data
from knnlab.pipeline.steps.row_order import load_times
from knnlab.pipeline.steps.split import list_visible_rows, split_without_time
from knnlab.records.splitting import SplitResult
from knnlab.records.testing import BlockedSettings
from knnlab.store.files import Json, to_json
from knnlab.store.records import read_result
from knnlab.store.task import Task
from knnlab.targets.target import Votes


def run(settings: BlockedSettings, task: Task, out: Path) -> None:
    """Save the test scores as `test.json`, in the form that `evaluate` gives them."""
    try:
        test = _score_in_blocks(settings, task)
    except KnnlabError:  # Settings that suit shuffled rows may not suit runs, and must still run.
        test = {"score": None}
    (out / "test.json").write_bytes(to_json(test))


def _score_in_blocks(settings: BlockedSettings, task: Task) -> Json:
    ingest = task.inputs["ingest"]
    data = _load_in_serial_order(settings, task)
    splits = split_without_time(settings.split, ingest, data)
    subsampling = settings.split.subsampling
    if subsampling:
        splits = subsample_and_flip(
            splits, data.y, data.groups, subsampling, data.target.get_strata
        )
    votes = [_tune_and_predict(settings, data, split, task.threads) for split in splits]
    predictions = collect_predictions(splits, data.y, data.target, votes)
    predictions, blocks = assign_blocks(predictions, times=None)
    return data.target.evaluate(predictions, data.y, blocks, settings.evaluating)


def _load_in_serial_order(settings: BlockedSettings, task: Task) -> LabelledData:
    """Load the rows, sorted by the dates that they depend on, if any. Fixed test rows stay put."""
    ingest = task.inputs["ingest"]
    data = load_all_data(task.inputs)
    date_column = read_result(task.inputs["split"], SplitResult).serial_dates
    if date_column is None:
        return data
    times = load_times(ingest, date_column)
    movable = list_visible_rows(settings.split, ingest, data)
    order = np.arange(len(data))
    order[movable] = movable[np.argsort(times[movable], kind="stable")]
    return data.take(order)


def _tune_and_predict(
    settings: BlockedSettings, data: LabelledData, split: Split, threads: int
) -> Votes:
    training = replace(data, y=split.get_labels(data.y)).take(split.train)
    grid = settings.selecting.grid
    selection = settings.selecting.selection
    all_rows = Splits.train_on_all(len(training))
    cv_splits = None
    if settings.folds:
        are_classes = data.target.task == "classification"
        cv_splits = make_contiguous_cv_splits(
            all_rows, training.y, are_classes, training.groups, settings.folds
        )
    sizes = (cv_splits or all_rows).measure(training.duplicate_ids)
    backend = choose_backend_for_tuning(training, sizes, grid, threads)
    if cv_splits and selection.races(grid, len(training)):
        grid = run_race(training, cv_splits, grid, selection, backend)
    selected = tune(training, cv_splits, grid, selection, backend).model
    model, _ = fit_final_model(training, selected, selection, backend)
    queries = data.encoded_by(selected.first.distance.encoder).features[split.test]
    return model.predict(queries, choose_backend_for_queries(model, queries, threads))
