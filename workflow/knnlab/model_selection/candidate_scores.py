"""The cross-validated scores of all the candidates that share one search."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, ClassVar

import numpy as np

from knnlab.arrays.types import Floats
from knnlab.backend.choice import Backend
from knnlab.backend.threads import run_on_threads
from knnlab.evaluation.predictions import Predictions
from knnlab.methods.candidates import Candidate, VoteSpec
from knnlab.methods.selection import SelectionSettings
from knnlab.model_selection.split_search import SplitNeighbours
from knnlab.model_selection.splits import Repeat
from knnlab.targets.target import Target, UnmetConstraint

_MOST_BYTES_OF_PREDICTIONS = 2**26
_FEWEST_ROWS_FOR_THREADS = 2000


@dataclass(frozen=True)
class CVScores:
    """Cross-validated scores, as three arrays of one shape.

    A candidate that cannot be selected has NaN as its `mean` and standard error `se`. If that is
    because no cut-off meets the constraint, `best_rate` has the best rate that one reaches. It is
    NaN everywhere else.
    """

    FILE_STEM: ClassVar[str] = "sweep"

    mean: Floats
    se: Floats
    best_rate: Floats

    @classmethod
    def make_empty(cls, shape: int | tuple[int, ...]) -> "CVScores":
        """Return scores that are all NaN."""
        return cls(np.full(shape, np.nan), np.full(shape, np.nan), np.full(shape, np.nan))

    def __getitem__(self, index: Any) -> "CVScores":
        return CVScores(self.mean[index], self.se[index], self.best_rate[index])

    def __setitem__(self, index: Any, scores: "CVScores") -> None:
        self.mean[index] = scores.mean
        self.se[index] = scores.se
        self.best_rate[index] = scores.best_rate

    def average(self) -> "CVScores":
        """Average over the first axis. Of a missed constraint, report the lowest rate reached."""
        return CVScores(
            self.mean.mean(axis=0), self.se.mean(axis=0), np.fmin.reduce(self.best_rate)
        )


def predict_repeat(
    neighbours: SplitNeighbours,
    repeat: Repeat,
    votes: list[VoteSpec],
    ks: list[int],
    with_probabilities: bool,
    backend: Backend,
) -> Iterator[tuple[VoteSpec, int, Predictions]]:
    """Yield one CV repeat's out-of-fold predictions for each vote at each of the increasing `ks`.

    The `votes` differ only in their ridges.
    """
    of_repeat, training = neighbours.take_repeat(repeat)
    y_true = training.y[repeat.test_rows]
    target = neighbours.target
    bytes_per_row = 3  # For the predicted class, and whether the vote was tied.
    if target.task == "regression":
        bytes_per_row = 8 * len(votes)
    elif with_probabilities and target.task == "classification":
        bytes_per_row += 8 * training.totals.shape[1]
    step = max(1, _MOST_BYTES_OF_PREDICTIONS // (len(y_true) * bytes_per_row))
    for start in range(0, len(ks), step):
        some_ks = ks[start : start + step]
        for_each = target.predict_for_each_k(
            of_repeat, training, y_true, votes, some_ks, with_probabilities, backend
        )
        for (vote, k), predictions in zip(product(votes, some_ks), for_each, strict=True):
            yield vote, k, predictions


def apply_cutoff(
    target: Target, predictions: Predictions, cutoff: float | None, selection: SelectionSettings
) -> Predictions:
    """Return the predictions as a cut-off decides them, or unchanged if there is none."""
    if cutoff is None:
        return predictions
    votes = target.apply_cutoff(predictions.probabilities, cutoff, selection.options)
    return replace(predictions, y_pred=votes.y_pred)


def score_repeat(
    target: Target,
    predictions: Predictions,
    repeat: Repeat,
    names: list[str],
    selection: SelectionSettings,
) -> CVScores:
    """Score one CV repeat's predictions, tuning a cut-off on them if one is needed."""
    scores = CVScores.make_empty(len(names))
    if selection.cutoff and selection.scores_at_cutoff:
        cutoff = target.tune_cutoff(predictions, selection.cutoff, selection.options)
        if isinstance(cutoff, UnmetConstraint):
            scores.best_rate[:] = cutoff.best_rate
            return scores
        predictions = apply_cutoff(target, predictions, cutoff, selection)
    mean, se = target.score_pooled(predictions, repeat.fold_of_row, names, selection.options).T
    return CVScores(mean, se, scores.best_rate)


def score_candidates(
    neighbours: SplitNeighbours,
    repeats: list[Repeat],
    candidates: list[Candidate],
    names: list[str],
    selection: SelectionSettings,
    backend: Backend,
) -> CVScores:
    """Score candidates that share a distance, and return their mean over the repeats.

    The arrays are (scores, candidates). A candidate whose k exceeds any split's rows gets NaN.
    """
    fewest_rows = neighbours.training.n_rows.min()
    # The candidates that share a pass over the neighbours, by their vote and their k.
    passes: dict[VoteSpec, dict[tuple[VoteSpec, int], int]] = {}
    for position, candidate in enumerate(candidates):
        if candidate.k <= fewest_rows:
            of_pass = passes.setdefault(replace(candidate.vote, ridge=None), {})
            of_pass[candidate.vote, candidate.k] = position

    scores = CVScores.make_empty((len(repeats), len(names), len(candidates)))

    def score_pass(work: tuple[int, dict[tuple[VoteSpec, int], int]]) -> None:
        number, position_of = work
        repeat = repeats[number]
        votes = list(dict.fromkeys(vote for vote, _ in position_of))
        ks = list(dict.fromkeys(k for _, k in position_of))
        for vote, k, predictions in predict_repeat(
            neighbours, repeat, votes, ks, selection.needs_probabilities, backend
        ):
            scores[number, :, position_of[vote, k]] = score_repeat(
                neighbours.target, predictions, repeat, names, selection
            )

    # A regression shares each pass among the threads itself.
    is_long = backend.compiled and len(repeats[0].test_rows) >= _FEWEST_ROWS_FOR_THREADS
    threads = backend.threads if is_long and neighbours.target.task == "classification" else 1
    run_on_threads(list(product(range(len(repeats)), passes.values())), score_pass, threads)
    return scores.average()


def drop_too_large_k(
    scores: CVScores, candidates: list[Candidate], positions: list[int], n_rows: int
) -> None:
    """Set to NaN the scores (..., candidates) at those `positions` whose k exceeds `n_rows`."""
    too_large = [position for position in positions if candidates[position].k > n_rows]
    scores[..., too_large] = CVScores.make_empty(len(too_large))
