"""The interface through which everything that depends on the kind of label is reached."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from knnlab.arrays.types import Bools, Floats, Ints, Matrix, Numbers
from knnlab.backend.choice import Backend
from knnlab.evaluation.predictions import Predictions
from knnlab.evaluation.split_predictions import SplitPredictions
from knnlab.methods.candidates import VoteSpec
from knnlab.methods.selection import CutoffRule, ScoringOptions
from knnlab.records.testing import EvaluateSettings, VoteShare
from knnlab.search.neighbours import Neighbours, RowValues


@dataclass(frozen=True)
class TrainingLabels:
    """The labels that some queries' neighbours are looked up in.

    `y` has a label for each row that a neighbour's index can name. `totals` (splits, columns) sums
    `Target.encode` over each split's training rows, which for classes gives the class sizes.
    `split_of_query` (queries,) says which split each query belongs to.
    """

    y: Numbers
    totals: Floats
    split_of_query: Ints

    @classmethod
    def for_one_split(cls, y: Numbers, totals: Floats, n_queries: int) -> "TrainingLabels":
        """Return the labels for queries that are all in a split with these `totals` (columns,)."""
        return cls(y, totals[None], np.zeros(n_queries, dtype=np.int64))


@dataclass(frozen=True)
class Votes:
    """Each query's prediction, its `probabilities` (queries, classes), and whether it was `tied`.

    With many queries and classes, the probabilities are sparse.
    """

    probabilities: Matrix
    y_pred: Ints
    tied: Bools


@dataclass(frozen=True)
class UnmetConstraint:
    """The result if no cut-off meets a constraint, with the best rate that one reaches."""

    best_rate: float


class Target(ABC):
    """A kind of label, such as classes. Splitting, searching and selecting go through it."""

    # The sections that the report has for this kind of label, in order. Each is a template
    # `section_<name>.html`, and the tables and figures of any other section are not made.
    report_sections: tuple[str, ...]

    @abstractmethod
    def get_strata(self, y: Numbers) -> Ints:
        """Return each row's stratum. Every split and fold should keep the strata's proportions."""

    @abstractmethod
    def encode(self, y: Numbers) -> RowValues:
        """Return each row's sufficient statistics, which for classes are the one-hot label.

        Their sum over a set of rows stands for that set. The search sums them over a tie that is
        too long to list, and their sums over a split's training rows give the priors and the
        baseline.
        """

    @abstractmethod
    def predict_baseline(self, totals: Floats) -> Numbers:
        """Return each split's prediction without features, given `totals` (splits, columns)."""

    @abstractmethod
    def predict(
        self,
        neighbours: Neighbours,
        training: TrainingLabels,
        vote: VoteSpec,
        k: int,
        backend: Backend,
    ) -> Votes:
        """Combine the labels of each query's k nearest neighbours.

        Tied neighbours must have exactly equal distances, as `Neighbours.level_ties` leaves them.
        """

    @abstractmethod
    def predict_for_each_k(
        self,
        neighbours: Neighbours,
        training: TrainingLabels,
        y_true: Numbers,
        vote: VoteSpec,
        ks: list[int],
        with_probabilities: bool,
        backend: Backend,
    ) -> list[Predictions]:
        """Return the predictions for each of the increasing `ks`, in one pass where possible."""

    @abstractmethod
    def explain(
        self, neighbours: Neighbours, y: Numbers, totals: Floats, vote: VoteSpec, k: int
    ) -> list[VoteShare]:
        """Return each neighbour's share of the prediction for the one query in `neighbours`."""

    @abstractmethod
    def average(self, votes: Sequence[Votes | Predictions], weights: list[float]) -> Votes:
        """Return the weighted mean of two or more ensemble members' predictions."""

    @abstractmethod
    def tune_cutoff(
        self, predictions: Predictions, rule: CutoffRule, options: ScoringOptions
    ) -> float | UnmetConstraint:
        """Return the cut-off that the rule gives for these out-of-fold predictions."""

    @abstractmethod
    def apply_cutoff(self, probabilities: Floats, cutoff: float, options: ScoringOptions) -> Votes:
        """Decide each row by comparing its probability with the cut-off."""

    @abstractmethod
    def score_pooled(
        self, predictions: Predictions, fold_of_row: Ints, names: list[str], options: ScoringOptions
    ) -> Floats:
        """Return each score of all the predictions, and its standard error, as (scores, 2)."""

    @abstractmethod
    def score_folds(
        self, predictions: Predictions, fold_of_row: Ints, name: str, options: ScoringOptions
    ) -> Floats:
        """Return one score in each fold."""

    @abstractmethod
    def evaluate(
        self,
        predictions: SplitPredictions,
        y: Numbers,
        groups: Ints | None,
        settings: EvaluateSettings,
    ) -> dict[str, Any]:
        """Return the `test` section of a summary.

        `y` has the labels of all the rows of `data.path`. `groups` is (predictions,).
        """
