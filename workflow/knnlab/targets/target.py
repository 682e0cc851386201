"""The interface through which everything that depends on the kind of label is reached."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import numpy as np

from knnlab.arrays.label_sets import LabelSets
from knnlab.arrays.types import Bools, Floats, Ints, Matrix, Numbers
from knnlab.backend.choice import Backend
from knnlab.evaluation import scoring
from knnlab.evaluation.predictions import Predictions
from knnlab.evaluation.split_predictions import SplitPredictions
from knnlab.methods.candidates import VoteSpec
from knnlab.methods.selection import CutoffRule, ScoringOptions
from knnlab.methods.tasks import LearningTask
from knnlab.records.testing import EvaluateSettings
from knnlab.search.neighbours import Neighbours, RowValues
from knnlab.targets.vote_shares import VoteShares


class SplitGeometry(Protocol):
    """Where one split's rows lie, after its scaling and any transform."""

    @property
    def queries(self) -> slice:
        """The positions of the split's queries, among those of all the splits."""

    @property
    def query_features(self) -> Matrix:
        """The unscaled features of the split's queries."""

    @property
    def training_rows(self) -> Ints:
        """The rows that can be neighbours."""

    @property
    def n_axes(self) -> int:
        """The number of coordinates of a point."""

    @property
    def n_dimensions(self) -> int:
        """The number of axes, where all the columns of one category count as one."""

    def number_rows(self, indices: Ints) -> tuple[Ints, Ints]:
        """Return the distinct rows among some neighbours, and each neighbour's position there."""

    def locate_rows(self, rows: Ints) -> Floats:
        """Return the points of those training rows."""

    def locate_queries(self, queries: Ints) -> Floats:
        """Return the points of those of the split's queries."""

    def search(self, queries: Ints, depth: int, backend: Backend) -> Neighbours:
        """Return so many neighbours of those of the split's queries, with levelled ties."""


ListGeometries = Callable[[], Iterable[SplitGeometry]]


@dataclass(frozen=True)
class TrainingLabels:
    """The labels that some queries' neighbours are looked up in.

    `y` has a label for each row that a neighbour's index can name. `totals` (splits, columns) sums
    `Target.encode` over each split's training rows, which for classes gives the class sizes.
    `split_of_query` (queries,) says which split each query belongs to. `list_geometries` gives the
    points of those splits, and is called only by an estimate that needs them.
    """

    y: Numbers
    totals: Floats
    split_of_query: Ints
    list_geometries: ListGeometries | None = None

    @classmethod
    def for_one_split(
        cls,
        y: Numbers,
        totals: Floats,
        n_queries: int,
        list_geometries: ListGeometries | None = None,
    ) -> "TrainingLabels":
        """Return the labels for queries that are all in a split with these `totals` (columns,)."""
        return cls(y, totals[None], np.zeros(n_queries, dtype=np.int64), list_geometries)


@dataclass(frozen=True)
class Votes:
    """Each query's prediction, its `probabilities` (queries, classes), and whether it was `tied`.

    With many queries and classes, the probabilities are sparse. A regression has no columns of
    them. For several labels, `y_pred` is an indicator matrix of their shape.
    """

    probabilities: Matrix
    y_pred: Matrix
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
    task: ClassVar[LearningTask]
    sets: LabelSets | None = None  # Only several labels have them.

    @property
    @abstractmethod
    def names(self) -> list[str]:
        """The names of the classes or labels, which are the columns of the probabilities."""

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
    def count_classes(self, y: Numbers) -> Ints:
        """Return how many of these rows have each of the `names`."""

    def decode(self, y: Numbers) -> Matrix:
        """Return some rows' labels in the form that predictions have."""
        return y

    def to_outputs(self, y: Numbers) -> Matrix | None:
        """Return the labels as numbers (rows, outputs) to regress on, or None for classes."""
        return None

    @abstractmethod
    def describe_label(self, label: float) -> str:
        """Return one entry of `y` as text."""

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
        votes: list[VoteSpec],
        ks: list[int],
        with_probabilities: bool,
        backend: Backend,
    ) -> Iterator[Predictions]:
        """Yield the predictions of the first vote at each of the increasing `ks`, then the next's.

        The `votes` differ only in their ridges, so there is one unless they fit planes.
        """

    @abstractmethod
    def explain(
        self, neighbours: Neighbours, training: TrainingLabels, vote: VoteSpec, k: int
    ) -> VoteShares:
        """Return each neighbour's share of each query's prediction."""

    @abstractmethod
    def average(self, votes: Sequence[Votes | Predictions], weights: list[float]) -> Votes:
        """Return the weighted mean of two or more ensemble members' predictions."""

    def tune_cutoff(
        self, predictions: Predictions, rule: CutoffRule, options: ScoringOptions
    ) -> float | UnmetConstraint:
        """Return the cut-off that the rule gives for these out-of-fold predictions."""
        raise TypeError(f"A {self.task} has no cut-off.")

    def apply_cutoff(self, probabilities: Matrix, cutoff: float, options: ScoringOptions) -> Votes:
        """Decide each row by comparing its probability with the cut-off."""
        raise TypeError(f"A {self.task} has no cut-off.")

    def score_pooled(
        self, predictions: Predictions, fold_of_row: Ints, names: list[str], options: ScoringOptions
    ) -> Floats:
        """Return each score of all the predictions, and its standard error, as (scores, 2)."""
        return scoring.score_pooled(names, fold_of_row, predictions, options)

    def score_folds(
        self, predictions: Predictions, fold_of_row: Ints, name: str, options: ScoringOptions
    ) -> Floats:
        """Return one score in each fold."""
        return scoring.score_folds(name, fold_of_row, predictions, options)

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
