"""Nested selection: each train/test split selects its own model, and all together the final one."""

from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Floats
from knnlab.backend.choice import Backend
from knnlab.evaluation.predictions import Predictions
from knnlab.methods.candidates import Candidate, DistanceSpec, SelectedModel
from knnlab.methods.scores import SCORES, USUAL_SCORES
from knnlab.methods.selection import SelectionSettings
from knnlab.model_selection.candidate_scores import CVScores, score_candidates
from knnlab.model_selection.selection import (
    ScoredRepeats,
    select_models,
    select_without_predictions,
)
from knnlab.model_selection.split_search import GetNeighbours, SplitNeighbours
from knnlab.model_selection.splits import Repeat, Splits
from knnlab.records.tuning import MeanScore, Selection, SweepSettings
from knnlab.targets.target import Target


@dataclass(frozen=True)
class FoldScores:
    """The score in each CV fold of the model that its train/test split selected."""

    scores: Floats


@dataclass(frozen=True)
class NestedSelection:
    """The `selection`, its `fold_scores`, and the final model's `predictions` in each CV repeat.

    `split_predictions` has those of each split's model, in the first of that split's CV repeats.
    """

    selection: Selection
    fold_scores: FoldScores
    predictions: list[Predictions]
    split_predictions: list[Predictions]


def group_repeats(cv_splits: Splits, n_test_splits: int) -> list[list[Repeat]]:
    """Return the CV repeats that belong to each train/test split."""
    n_each = len(cv_splits.repeats) // n_test_splits
    return [cv_splits.repeats[i * n_each : (i + 1) * n_each] for i in range(n_test_splits)]


def score_in_each_split(
    neighbours: SplitNeighbours, cv_splits: Splits, settings: SweepSettings, backend: Backend
) -> CVScores:
    """Cross-validate one distance's candidates within each train/test split's training rows.

    The arrays of the result are (scores, train/test splits, candidates).
    """
    candidates = settings.grid.list_candidates()
    n_splits = len(cv_splits.repeats) // settings.n_repeats
    scores = CVScores.make_empty((len(settings.scores), n_splits, len(candidates)))
    for split, repeats in enumerate(group_repeats(cv_splits, n_splits)):
        scores[:, split] = score_candidates(
            neighbours, repeats, candidates, settings.scores, settings.selection, backend
        )
    return scores


def measure_kept_share(
    models: list[SelectedModel], n_kept: dict[DistanceSpec, list[int]], train_sizes: list[int]
) -> float | None:
    """Return the share of the splits' training rows that their first members' editing kept.

    `n_kept` has each split's number of rows under each distance that edits. If none does, the
    result is None.
    """
    if not n_kept:
        return None
    kept = [
        n_kept.get(model.first.distance, train_sizes)[split] for split, model in enumerate(models)
    ]
    return sum(kept) / sum(train_sizes)


def select_without_cv(
    candidates: list[Candidate], scores: CVScores, selection: SelectionSettings
) -> Selection:
    """Give every split the only candidate, unless `scores` (splits, candidates) rule it out."""
    model = select_without_predictions(candidates, scores.average(), selection)
    return Selection(model, [model] * len(scores.mean), cv_scores=None, dropped=[])


def select_nested(
    candidates: list[Candidate],
    scores: CVScores,
    cv_splits: Splits,
    selection: SelectionSettings,
    target: Target,
    get_neighbours: GetNeighbours,
    backend: Backend,
    with_probabilities: bool,
) -> NestedSelection:
    """Select each split's model and the final one, given the `scores` (splits, candidates)."""
    n_splits = len(scores.mean)
    scored = [
        ScoredRepeats(repeats, scores[split])
        for split, repeats in enumerate(group_repeats(cv_splits, n_splits))
    ]
    if n_splits > 1:
        scored.append(ScoredRepeats(cv_splits.repeats, scores.average()))
    # The report gives the verdict's score, and for two classes the table of cut-offs.
    with_probabilities |= (
        selection.options.positive is not None or SCORES[selection.score].needs_probabilities
    )
    validated = select_models(
        candidates, scored, selection, target, get_neighbours, backend, with_probabilities
    )
    of_splits = validated[:n_splits]
    final = validated[-1]

    predictions_of_repeats = [of_repeat for split in of_splits for of_repeat in split.predictions]
    fold_scores = [
        target.score_folds(predictions, repeat.fold_of_row, selection.by, selection.options)
        for repeat, predictions in zip(cv_splits.repeats, predictions_of_repeats, strict=True)
    ]
    is_dropped = np.isnan(scores.mean) & np.isnan(scores.best_rate)
    return NestedSelection(
        Selection(
            final=final.model,
            of_splits=[split.model for split in of_splits],
            cv_scores=_score_final_model(final.predictions, cv_splits, selection, target),
            dropped=np.flatnonzero(is_dropped.any(axis=0)).tolist(),
        ),
        FoldScores(np.concatenate(fold_scores)),
        final.predictions,
        [split.predictions[0] for split in of_splits],
    )


def _score_final_model(
    predictions: list[Predictions], cv_splits: Splits, selection: SelectionSettings, target: Target
) -> dict[str, MeanScore]:
    names = list(dict.fromkeys([*USUAL_SCORES[target.task], selection.by, selection.score]))
    of_repeats = [
        target.score_pooled(of_repeat, repeat.fold_of_row, names, selection.options)
        for repeat, of_repeat in zip(cv_splits.repeats, predictions, strict=True)
    ]
    means = np.mean(of_repeats, axis=0).tolist()
    return {name: MeanScore(mean, se) for name, (mean, se) in zip(names, means, strict=True)}
