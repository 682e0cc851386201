"""Cross-validation in memory. The workflow's steps make the same calls, and save between them."""

from dataclasses import dataclass, replace
from functools import partial

from knnlab.backend.choice import Backend
from knnlab.errors import KnnlabError
from knnlab.methods.candidates import (
    Candidate,
    CandidateGrid,
    DistanceSpec,
    SelectedModel,
    group_by_distance,
    list_shared_windows,
)
from knnlab.methods.selection import SelectionSettings
from knnlab.model_selection.calibration import (
    OutOfFold,
    calibrate_coverage,
    choose_plain_distance,
    measure_out_of_fold,
)
from knnlab.model_selection.candidate_scores import CVScores, drop_too_large_k, score_candidates
from knnlab.model_selection.data import LabelledData
from knnlab.model_selection.preprocessing import (
    FittedPreprocessing,
    PreprocessingCache,
    sum_training_labels,
)
from knnlab.model_selection.selection import (
    ScoredRepeats,
    select_models,
    select_without_predictions,
)
from knnlab.model_selection.split_search import (
    SplitNeighbours,
    SplitSearch,
    make_search_of_every_row,
)
from knnlab.model_selection.splits import Splits
from knnlab.preprocess.scaling import needs_filling
from knnlab.records.splitting import choose_shared_depth
from knnlab.records.uncertainty import CoverageSettings
from knnlab.search.neighbours import Neighbours
from knnlab.uncertainty import conformal
from knnlab.uncertainty.novelty import N_NEAREST


@dataclass(frozen=True)
class TuningResult:
    """The selected `model`, and all `candidates` with their `scores`, which are NaN without CV."""

    model: SelectedModel
    candidates: list[Candidate]
    scores: CVScores
    plain_distance: DistanceSpec  # That of the model's first member, without a learnt transform.
    out_of_fold: OutOfFold


def tune(
    data: LabelledData,
    cv_splits: Splits | None,
    grid: CandidateGrid,
    selection: SelectionSettings,
    backend: Backend,
    coverage: CoverageSettings | None = None,
) -> TuningResult:
    """Select a model by cross-validation. Without `cv_splits`, take the first candidate."""
    candidates = grid.list_candidates()
    scores = CVScores.make_empty(len(candidates))
    if cv_splits is None:
        if selection.cutoff and selection.cutoff.is_tuned:
            raise KnnlabError("There are too few rows to learn a cut-off. Give it as a number.")
        if coverage:
            raise KnnlabError("There are too few rows or groups to calibrate a coverage.")
        cutoff = selection.cutoff.fixed if selection.cutoff else None
        plain = choose_plain_distance(candidates[0].distance, grid.distances)
        model = SelectedModel(candidates[:1], cutoff)
        return TuningResult(model, candidates, scores, plain, OutOfFold())

    least_depth = conformal.DEPTH if coverage else N_NEAREST
    depth = min(max(grid.count_neighbours_needed(), least_depth), int(cv_splits.train_sizes.max()))
    in_folds = PreprocessingCache(data, cv_splits, grid.distances, backend, is_quick=selection.race)
    all_rows = Splits.train_on_all(len(data))
    on_all_rows = PreprocessingCache(
        data, all_rows, grid.distances, backend, is_quick=selection.race
    )
    needs_predictions = selection.blend > 1 or selection.cutoff is not None or bool(coverage)
    first_repeat = cv_splits.repeats[0]
    neighbours_of_distance = {}
    references = {}
    searched_ahead: dict[DistanceSpec, Neighbours] = {}
    for distance, positions in group_by_distance(candidates).items():
        fitted = in_folds.fit(distance)
        totals = sum_training_labels(data.target.encode, data.y, cv_splits, fitted.kept)
        if distance not in searched_ahead:
            searched_ahead |= _search_with_other_windows(fitted, grid, depth, backend)
        nearest = searched_ahead.pop(distance)
        get_preprocessing = partial(in_folds.fit, distance)
        neighbours = SplitNeighbours(nearest, totals, data.y, data.target, get_preprocessing)
        of_distance = [candidates[position] for position in positions]
        scores[positions] = score_candidates(
            neighbours, cv_splits.repeats, of_distance, [selection.by], selection, backend
        )[0]
        kept = on_all_rows.fit(distance).kept if distance.editing != "none" else None
        if kept:
            drop_too_large_k(scores, candidates, positions, int(kept.count_rows()[0]))
        if not distance.learns_map:
            references[distance] = measure_out_of_fold(neighbours, first_repeat, data.groups)
        if needs_predictions:
            neighbours_of_distance[distance] = neighbours

    rule = None
    if needs_predictions:
        (validated,) = select_models(
            candidates,
            [ScoredRepeats(cv_splits.repeats, scores)],
            selection,
            data.target,
            neighbours_of_distance.__getitem__,
            backend,
            with_probabilities=coverage is not None and data.target.task == "classification",
        )
        model = validated.model
        if coverage:
            neighbours = neighbours_of_distance[model.first.distance]
            predictions = validated.predictions[0]
            rule = calibrate_coverage(predictions, neighbours, first_repeat, data.groups, coverage)
    else:
        model = select_without_predictions(candidates, scores, selection)
    plain = choose_plain_distance(model.first.distance, grid.distances)
    return TuningResult(model, candidates, scores, plain, OutOfFold(references.get(plain), rule))


def _search_with_other_windows(
    fitted: FittedPreprocessing, grid: CandidateGrid, depth: int, backend: Backend
) -> dict[DistanceSpec, Neighbours]:
    """Search under one distance, and under those of the grid that differ only in their window."""
    windows = list_shared_windows(fitted.distance, grid.distances)
    shared = _search_every_row(fitted, depth, backend, windows)
    nearest = SplitSearch(fitted, depth, backend, windows=windows, shared=shared).search_all()
    distances = [replace(fitted.distance, window=window) for window in windows] or [fitted.distance]
    return {distance: nearest.take_every(i, len(distances)) for i, distance in enumerate(distances)}


def _search_every_row(
    fitted: FittedPreprocessing, depth: int, backend: Backend, windows: list[float]
) -> Neighbours | None:
    """Return one search that serves all the splits, if there is such and it is less work."""
    data = fitted.data
    if not fitted.distance.learns_nothing:
        return None
    shared_depth = choose_shared_depth(fitted.splits.measure(data.duplicate_ids), len(data), depth)
    if shared_depth is None or needs_filling(data.features, data.types.n_channels):
        return None
    search = make_search_of_every_row(data, fitted.distance, shared_depth, backend, windows)
    return Neighbours.concatenate(list(search.iter_unlevelled_chunks(range(len(data)))))
