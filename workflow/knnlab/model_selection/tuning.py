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
from knnlab.model_selection.split_search import SplitNeighbours, SplitSearch
from knnlab.model_selection.splits import Splits
from knnlab.search.neighbours import Neighbours


@dataclass(frozen=True)
class TuningResult:
    """The selected `model`, and all `candidates` with their `scores`, which are NaN without CV."""

    model: SelectedModel
    candidates: list[Candidate]
    scores: CVScores


def tune(
    data: LabelledData,
    cv_splits: Splits | None,
    grid: CandidateGrid,
    selection: SelectionSettings,
    backend: Backend,
) -> TuningResult:
    """Select a model by cross-validation. Without `cv_splits`, take the first candidate."""
    candidates = grid.list_candidates()
    scores = CVScores.make_empty(len(candidates))
    if cv_splits is None:
        if selection.cutoff and selection.cutoff.is_tuned:
            raise KnnlabError("There are too few rows to learn a cut-off. Give it as a number.")
        cutoff = selection.cutoff.fixed if selection.cutoff else None
        return TuningResult(SelectedModel(candidates[:1], cutoff), candidates, scores)

    depth = min(grid.count_neighbours_needed(), int(cv_splits.train_sizes.max()))
    in_folds = PreprocessingCache(data, cv_splits, grid.distances, backend)
    on_all_rows = PreprocessingCache(data, Splits.train_on_all(len(data)), grid.distances, backend)
    needs_predictions = selection.blend > 1 or selection.cutoff is not None
    neighbours_of_distance = {}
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
        if needs_predictions:
            neighbours_of_distance[distance] = neighbours

    if not needs_predictions:
        return TuningResult(
            select_without_predictions(candidates, scores, selection), candidates, scores
        )
    (validated,) = select_models(
        candidates,
        [ScoredRepeats(cv_splits.repeats, scores)],
        selection,
        data.target,
        neighbours_of_distance.__getitem__,
        backend,
    )
    return TuningResult(validated.model, candidates, scores)


def _search_with_other_windows(
    fitted: FittedPreprocessing, grid: CandidateGrid, depth: int, backend: Backend
) -> dict[DistanceSpec, Neighbours]:
    """Search under one distance, and under those of the grid that differ only in their window."""
    windows = list_shared_windows(fitted.distance, grid.distances)
    nearest = SplitSearch(fitted, depth, backend, windows=windows).search_all()
    distances = [replace(fitted.distance, window=window) for window in windows] or [fitted.distance]
    return {distance: nearest.take_every(i, len(distances)) for i, distance in enumerate(distances)}
