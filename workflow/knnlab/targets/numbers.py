"""The target of regression: each row has a number."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.backend.choice import Backend
from knnlab.evaluation import smooth_scores
from knnlab.evaluation.predictions import Predictions
from knnlab.evaluation.split_predictions import SplitPredictions
from knnlab.methods.candidates import VoteSpec
from knnlab.records.testing import EvaluateSettings
from knnlab.search.neighbours import Neighbours, RowValues
from knnlab.targets import estimates
from knnlab.targets.estimates import VALUE
from knnlab.targets.neighbour_weights import (
    COUNT,
    iter_small_chunks,
    sum_unlisted,
    weigh_neighbours,
)
from knnlab.targets.target import Target, TrainingLabels, Votes
from knnlab.targets.vote_shares import VoteShares, list_mixed_vote_shares

_MOST_STRATA = 10
_FEWEST_ROWS_IN_STRATUM = 10


@dataclass(frozen=True)
class NumberTarget(Target):
    """Regression, in which a label is a float. Its predictions have no probabilities."""

    task = "regression"
    report_sections = ("scores", "fit", "curve", "learnt", "mistakes", "scatter", "data")

    @property
    def names(self) -> list[str]:
        """No names, as there are no classes."""
        return []

    def get_strata(self, y: Floats) -> Ints:
        """Return each row's decile, or with under 100 rows a wider quantile."""
        n_strata = min(_MOST_STRATA, max(1, len(y) // _FEWEST_ROWS_IN_STRATUM))
        edges = np.sort(y)[np.arange(1, n_strata) * len(y) // n_strata]
        return np.searchsorted(edges, y, side="right")

    def encode(self, y: Floats) -> RowValues:
        """Return a 1 and the number for each row, whose sums give a count and a mean."""
        values = np.column_stack([np.ones(len(y)), y]).ravel()
        columns = np.tile(np.array([COUNT, VALUE], dtype=np.int64), len(y))
        return RowValues(2 * np.arange(len(y) + 1), columns, values, n_columns=2)

    def count_classes(self, y: Floats) -> Ints:
        """Return no counts, as there are no classes."""
        return np.zeros(0, dtype=np.int64)

    def to_outputs(self, y: Floats) -> Floats:
        """Return the numbers as one column."""
        return y[:, None]

    def describe_label(self, label: float) -> str:
        """Return the number to six significant digits, or if it is large, to ten."""
        return f"{label:.6g}" if abs(label) < 1e6 else f"{label:.10g}"

    def predict_baseline(self, totals: Floats) -> Floats:
        """Return each split's mean."""
        return totals[:, VALUE] / totals[:, COUNT]

    def predict(
        self,
        neighbours: Neighbours,
        training: TrainingLabels,
        vote: VoteSpec,
        k: int,
        backend: Backend,
    ) -> Votes:
        """Return each query's estimate, and whether rows tied for its k-th place."""
        y_pred = self._estimate(neighbours, training, [vote], [k], backend)[0, 0]
        tied = np.zeros(len(neighbours), dtype=bool)
        for queries, chunk in iter_small_chunks(neighbours):
            tied[queries] = weigh_neighbours(
                chunk.distances, sum_unlisted(chunk), vote, k
            ).is_shared
        return Votes(np.empty((len(y_pred), 0)), y_pred, tied)

    def predict_for_each_k(
        self,
        neighbours: Neighbours,
        training: TrainingLabels,
        y_true: Floats,
        votes: list[VoteSpec],
        ks: list[int],
        with_probabilities: bool,
        backend: Backend,
    ) -> Iterator[Predictions]:
        """Yield the estimates. The ridges share the work of fitting their planes."""
        for of_vote in self._estimate(neighbours, training, votes, ks, backend):
            yield from (Predictions(y_true, y_pred) for y_pred in of_vote)

    def _estimate(
        self,
        neighbours: Neighbours,
        training: TrainingLabels,
        votes: list[VoteSpec],
        ks: list[int],
        backend: Backend,
    ) -> Floats:
        """Return the estimates (votes, ks, queries) of votes that differ only in their ridges."""
        vote = votes[0]
        if vote.estimate not in ("median", "linear"):
            return estimates.estimate_means(neighbours, training.y, vote, ks)
        ridges = [each.ridge for each in votes if each.ridge is not None]
        return estimates.estimate_from_rows(neighbours, training, vote, ridges, ks, backend)

    def explain(
        self, neighbours: Neighbours, training: TrainingLabels, vote: VoteSpec, k: int
    ) -> VoteShares:
        """Return each neighbour's weight."""
        return list_mixed_vote_shares(neighbours, training.y, vote, k, sum_unlisted(neighbours))

    def average(self, votes: Sequence[Votes | Predictions], weights: list[float]) -> Votes:
        """Return the weighted mean of the members' estimates."""
        y_pred = np.zeros(len(votes[0].y_pred))
        tied = np.zeros(len(y_pred), dtype=bool)
        for member, weight in zip(votes, weights, strict=True):
            y_pred += weight * member.y_pred
            if isinstance(member, Votes):
                tied |= member.tied
        return Votes(np.empty((len(y_pred), 0)), y_pred, tied)

    def evaluate(
        self,
        predictions: SplitPredictions,
        y: Floats,
        groups: Ints | None,
        settings: EvaluateSettings,
    ) -> dict[str, Any]:
        """Return the RMSE, the mean absolute error and R², with their intervals."""
        return smooth_scores.evaluate(predictions, ["rmse", "mae", "r2"], settings.score, groups)
