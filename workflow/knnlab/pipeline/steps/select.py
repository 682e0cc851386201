"""The step that selects each train/test split's model, and the final one."""

from pathlib import Path

from knnlab.arrays.types import Ints
from knnlab.backend.choice import choose_backend
from knnlab.diagnostics.suspect_labels import explain_suspects, find_suspect_labels
from knnlab.diagnostics.training_error import measure_error_curves
from knnlab.evaluation.cutoff import rank_positives
from knnlab.evaluation.predictions import concatenate_predictions
from knnlab.features.dataset import RowMetadata
from knnlab.limits import MOST_EXPLAINED_OTHER_ROWS
from knnlab.methods.candidates import Candidate, group_by_distance
from knnlab.model_selection.calibration import (
    OutOfFold,
    calibrate_coverage,
    choose_plain_distance,
    measure_out_of_fold,
)
from knnlab.model_selection.candidate_scores import CVScores, drop_too_large_k
from knnlab.model_selection.nested import (
    NestedSelection,
    group_repeats,
    measure_kept_share,
    select_nested,
    select_without_cv,
)
from knnlab.model_selection.split_search import GetNeighbours
from knnlab.model_selection.splits import Splits
from knnlab.model_selection.workload import estimate_selection_seconds
from knnlab.pipeline.steps import stored_calibration
from knnlab.pipeline.steps.labelled_data import load_splits, load_target
from knnlab.pipeline.steps.loading import make_neighbour_loader
from knnlab.records.tuning import (
    SELECTION_FILE,
    EditResult,
    Selection,
    SelectResult,
    SelectSettings,
    SweepSettings,
)
from knnlab.store import arrays
from knnlab.store.records import read_result, read_settings, save_record
from knnlab.store.task import Task


def run(settings: SelectSettings, task: Task, out: Path) -> SelectResult:
    """Save the selected models, and with cross-validation what the report shows of it."""
    distances = settings.grid.distances
    candidates = settings.grid.list_candidates()
    train_sizes = load_splits(task.inputs["split"]).train_sizes.tolist()
    n_kept = {
        distance: read_result(task.inputs[f"edit/{number}"], EditResult).n_kept
        for number, distance in enumerate(distances)
        if f"edit/{number}" in task.inputs
    }
    scores = _load_scores(settings, task, candidates, len(train_sizes))
    for distance, positions in group_by_distance(candidates).items():
        if distance in n_kept:
            drop_too_large_k(scores, candidates, positions, min(n_kept[distance]))

    if "splits" in task.inputs:
        selection = _select_by_cv(settings, task, out, candidates, scores)
    else:
        selection = select_without_cv(candidates, scores, settings.selection)
        stored_calibration.save(out, [OutOfFold()] * (len(train_sizes) + 1))
    save_record(out / SELECTION_FILE, selection)
    selected = {member.distance for model in selection.of_splits for member in model.members}
    return SelectResult(
        distances=[number for number, distance in enumerate(distances) if distance in selected],
        kept_share=measure_kept_share(selection.of_splits, n_kept, train_sizes),
    )


def _load_scores(
    settings: SelectSettings, task: Task, candidates: list[Candidate], n_splits: int
) -> CVScores:
    """Join the sweeps' scores in `select.by` as (splits, candidates). Without CV, all are 0."""
    scores = CVScores.make_empty((n_splits, len(candidates)))
    scores.mean[:] = scores.se[:] = 0
    for sweep, positions in zip(
        task.list_inputs("sweep"), group_by_distance(candidates).values(), strict=False
    ):
        row = read_settings(sweep, SweepSettings).scores.index(settings.selection.by)
        scores[:, positions] = arrays.load(sweep, CVScores)[row]
    return scores


def _select_by_cv(
    settings: SelectSettings, task: Task, out: Path, candidates: list[Candidate], scores: CVScores
) -> Selection:
    cv_splits = load_splits(task.inputs["splits"])
    get_neighbours = make_neighbour_loader(task.inputs, settings.grid.distances)
    target = load_target(task.inputs["ingest"])
    n_rows = cv_splits.repeats[-1].test_span.stop
    backend = choose_backend(task.threads, estimate_selection_seconds(n_rows, settings.grid))
    nested = select_nested(
        candidates,
        scores,
        cv_splits,
        settings.selection,
        target,
        get_neighbours,
        backend,
        with_probabilities=settings.coverage is not None and target.task == "classification",
    )
    final = nested.selection.final
    neighbours = get_neighbours(final.first.distance)
    error_curves = measure_error_curves(
        neighbours, cv_splits.repeats[0], settings.grid.ks, final, settings.selection, backend
    )
    arrays.save(out, scores, nested.fold_scores, error_curves)
    if "suspects" in target.report_sections:
        suspects = find_suspect_labels(neighbours, cv_splits.repeats, backend)
        explained = suspects.row[:MOST_EXPLAINED_OTHER_ROWS]
        arrays.save(out, suspects, explain_suspects(neighbours, cv_splits.repeats, explained))
    options = settings.selection.options
    if options.positive is not None:
        arrays.save(out, rank_positives(concatenate_predictions(nested.predictions), options))
    groups = arrays.load(task.inputs["ingest"], RowMetadata).get_groups(slice(None))
    stored_calibration.save(out, _calibrate(settings, nested, cv_splits, groups, get_neighbours))
    return nested.selection


def _calibrate(
    settings: SelectSettings,
    nested: NestedSelection,
    cv_splits: Splits,
    groups: Ints | None,
    get_neighbours: GetNeighbours,
) -> list[OutOfFold]:
    """Calibrate each split's model on its first CV repeat, and the final one on the very first."""
    distances = settings.grid.distances
    selection = nested.selection
    repeats = [of_split[0] for of_split in group_repeats(cv_splits, len(selection.of_splits))]
    calibrated = []
    for model, repeat, predictions in zip(
        [*selection.of_splits, selection.final],
        [*repeats, repeats[0]],
        [*nested.split_predictions, nested.predictions[0]],
        strict=True,
    ):
        reference = rule = None
        plain = choose_plain_distance(model.first.distance, distances)
        if plain in distances:
            reference = measure_out_of_fold(get_neighbours(plain), repeat, groups)
        if settings.coverage:
            neighbours = get_neighbours(model.first.distance)
            rule = calibrate_coverage(predictions, neighbours, repeat, groups, settings.coverage)
        calibrated.append(OutOfFold(reference, rule))
    return calibrated
