"""The target of multi-label classification: each row has any number of labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from knnlab.arrays import sparse
from knnlab.arrays.label_sets import LabelSets
from knnlab.arrays.types import Floats, Ints, Matrix, is_sparse, stack_rows, to_dense
from knnlab.backend.choice import Backend
from knnlab.evaluation import label_scores, smooth_scores
from knnlab.evaluation.label_cutoff import tune_shared_cutoff
from knnlab.evaluation.predictions import Predictions
from knnlab.evaluation.split_predictions import SplitPredictions
from knnlab.methods.candidates import VoteSpec
from knnlab.methods.selection import CutoffRule, ScoringOptions
from knnlab.records.testing import EvaluateSettings
from knnlab.search.neighbours import Neighbours, RowValues
from knnlab.targets.neighbour_weights import (
    COUNT,
    NeighbourWeights,
    iter_small_chunks,
    sum_unlisted,
    weigh_neighbours,
)
from knnlab.targets.target import Target, TrainingLabels, Votes
from knnlab.targets.vote_shares import VoteShares, list_mixed_vote_shares
from knnlab.text.translation import translate

_MOST_DENSE_LABELS = 64  # With more, every matrix (rows, labels) is sparse.
_DIGITS = 12  # A probability is rounded, so that one half in exact arithmetic is one half.
_TEST_SCORES = [
    "hamming_loss",
    "micro_f1",
    "macro_f1",
    "subset_accuracy",
    "label_ranking_average_precision",
]


@dataclass(frozen=True)
class LabelSetTarget(Target):
    """Several `labels`, by name. A row's entry in `y` is the number of its set in `sets`.

    True and predicted labels are indicator matrices (rows, labels).
    """

    labels: list[str]
    sets: LabelSets = field()  # Without this, the base class's None would be a default.

    task = "multilabel"
    report_sections = ("scores", "labels", "curve", "learnt", "mistakes", "scatter", "data")

    @property
    def names(self) -> list[str]:
        """The names of the labels."""
        return self.labels

    @cached_property
    def _sparse_sets(self) -> Matrix:
        """The indicator matrix (sets, labels)."""
        entries = (np.ones(len(self.sets.labels)), self.sets.labels, self.sets.starts)
        return sparse.SparseRows(entries, shape=(len(self.sets), len(self.labels)))

    @cached_property
    def _indicators(self) -> Matrix:
        return self.to_usual_form(self._sparse_sets)

    def to_usual_form(self, matrix: Matrix) -> Matrix:
        """Return a matrix (rows, labels) dense if there are few labels, and otherwise sparse."""
        if len(self.labels) <= _MOST_DENSE_LABELS:
            return to_dense(matrix)
        return sparse.to_sparse_rows(matrix)

    def get_strata(self, y: Ints) -> Ints:
        """Return each row's rarest label, so that rare labels fall on both sides of a split.

        Rows without a label, or alone in their stratum, share one more stratum.
        """
        rows = self._sparse_sets[y]
        n_labels = len(self.labels)
        sizes = self.count_classes(y)
        # A label of one row cannot be on both sides, so it is the last choice.
        rarest_first = np.argsort(np.where(sizes > 1, sizes, len(y) + 1), kind="stable")
        rank_of_label = np.argsort(rarest_first)
        strata = np.full(len(y), n_labels)
        np.minimum.at(strata, sparse.find_row_of_entries(rows), rank_of_label[rows.indices])
        return np.where(np.bincount(strata)[strata] > 1, strata, n_labels)

    def encode(self, y: Ints) -> RowValues:
        """Return a 1 and then the labels for each row, whose sums count the rows and each label."""
        rows = self._sparse_sets[y]
        starts = rows.indptr.astype(np.int64)
        columns = np.insert(rows.indices.astype(np.int64) + 1, starts[:-1], COUNT)
        starts += np.arange(len(starts))
        return RowValues(starts, columns, np.ones(len(columns)), len(self.labels) + 1)

    def count_classes(self, y: Ints) -> Ints:
        """Return how many of these rows have each label."""
        return np.bincount(self._sparse_sets[y].indices, minlength=len(self.labels))

    def decode(self, y: Ints) -> Matrix:
        """Return the indicator matrix of these sets."""
        indicators = self._indicators[y]
        return indicators if is_sparse(indicators) else indicators.astype(bool)

    def to_outputs(self, y: Ints) -> Matrix:
        """Return the indicator matrix, as floats."""
        return self._indicators[y]

    def describe_label(self, label: float) -> str:
        """Return the names of a set's labels."""
        names = ";".join(self.labels[i] for i in self.sets.list_labels(int(label)))
        return names or translate("(none)")

    def predict_baseline(self, totals: Floats) -> Floats:
        """Return the share of each split's rows that have each label."""
        return totals[:, COUNT + 1 :] / totals[:, COUNT, None]

    def _vote(self, neighbours: Neighbours, sets: Ints, weights: NeighbourWeights) -> Matrix:
        """Return the probabilities (queries, labels), given each listed neighbour's set."""
        n_queries, width = weights.listed.shape
        starts = np.arange(n_queries + 1) * width
        entries = (weights.listed.ravel(), sets[:, :width].ravel(), starts)
        probabilities = csr_array(entries, shape=(n_queries, len(self.sets))) @ self._indicators
        if weights.unlisted.any():
            ties = neighbours.tie_totals
            is_label = ties.column != COUNT
            queries = ties.query[is_label]
            cells = (queries, ties.column[is_label] - 1)
            of_ties = (weights.unlisted[queries] * ties.total[is_label], cells)
            probabilities = probabilities + csr_array(of_ties, shape=probabilities.shape)
        return self.round_probabilities(probabilities)

    def round_probabilities(self, probabilities: Matrix) -> Matrix:
        """Return rounded probabilities (rows, labels), in the usual form."""
        probabilities = self.to_usual_form(probabilities)
        if is_sparse(probabilities):
            return sparse.replace_values(probabilities, probabilities.data.round(_DIGITS))
        return probabilities.round(_DIGITS)

    def _estimate_probabilities(
        self, neighbours: Neighbours, y: Ints, vote: VoteSpec, k: int
    ) -> Matrix:
        chunks = []
        for _, chunk in iter_small_chunks(neighbours):
            weights = weigh_neighbours(chunk.distances, sum_unlisted(chunk), vote, k)
            chunks.append(self._vote(chunk, y[chunk.indices[:, : weights.width]], weights))
        return stack_rows(chunks or [self._indicators[:0]])

    def decide(self, probabilities: Matrix) -> Votes:
        """Predict the labels whose probabilities are above one half. Exactly one half is a tie."""
        return _decide(probabilities, 0.5, includes_cutoff=False)

    def predict(
        self,
        neighbours: Neighbours,
        training: TrainingLabels,
        vote: VoteSpec,
        k: int,
        backend: Backend,
    ) -> Votes:
        """Return the labels that win more than half of each query's vote."""
        return self.decide(self._estimate_probabilities(neighbours, training.y, vote, k))

    def predict_for_each_k(
        self,
        neighbours: Neighbours,
        training: TrainingLabels,
        y_true: Ints,
        votes: list[VoteSpec],
        ks: list[int],
        with_probabilities: bool,
        backend: Backend,
    ) -> Iterator[Predictions]:
        """Yield the labels and their probabilities, for one k at a time to save memory."""
        (vote,) = votes
        indicators = self.decode(y_true)
        for k in ks:
            probabilities = self._estimate_probabilities(neighbours, training.y, vote, k)
            yield Predictions(indicators, _mark_above(probabilities, 0.5), probabilities)

    def explain(
        self, neighbours: Neighbours, training: TrainingLabels, vote: VoteSpec, k: int
    ) -> VoteShares:
        """Return each neighbour's share of the vote, which is the same for every label."""
        return list_mixed_vote_shares(neighbours, training.y, vote, k, sum_unlisted(neighbours))

    def average(self, votes: Sequence[Votes | Predictions], weights: list[float]) -> Votes:
        """Return the labels whose mean probability is above one half."""
        members: list[Matrix] = [member.probabilities for member in votes]
        mean = weights[0] * members[0]
        for probabilities, weight in zip(members[1:], weights[1:], strict=True):
            mean = mean + weight * probabilities
        return self.decide(self.round_probabilities(mean))

    def tune_cutoff(
        self, predictions: Predictions, rule: CutoffRule, options: ScoringOptions
    ) -> float:
        """Return the probability from which any label is predicted."""
        return tune_shared_cutoff(predictions, rule.score) if rule.fixed is None else rule.fixed

    def apply_cutoff(self, probabilities: Matrix, cutoff: float, options: ScoringOptions) -> Votes:
        """Predict the labels whose probabilities are at least the cut-off, and are not 0."""
        return _decide(probabilities, cutoff, includes_cutoff=cutoff > 0)

    def evaluate(
        self,
        predictions: SplitPredictions,
        y: Ints,
        groups: Ints | None,
        settings: EvaluateSettings,
    ) -> dict[str, Any]:
        """Return the scores with their intervals, and each label's precision, recall and F1."""
        section = smooth_scores.evaluate(predictions, _TEST_SCORES, settings.score, groups)
        n_errors = label_scores.count_errors(predictions.predictions)
        section["correct"] = int((n_errors == 0).sum())
        section["per_class"] = label_scores.describe_labels(predictions.predictions, self.labels)
        return section


def _mark_above(probabilities: Matrix, threshold: float) -> Matrix:
    """Return the indicator matrix of the probabilities above a threshold that is not negative."""
    if is_sparse(probabilities):
        return sparse.replace_values(probabilities, (probabilities.data > threshold).astype(float))
    return probabilities > threshold


def _decide(probabilities: Matrix, cutoff: float, includes_cutoff: bool) -> Votes:
    above = _mark_above(probabilities, cutoff)
    at_least = _mark_above(probabilities, max(0, np.nextafter(cutoff, 0)))
    tied = np.asarray(at_least.sum(axis=1) > above.sum(axis=1))
    return Votes(probabilities, at_least if includes_cutoff else above, tied)
