"""The target of classification: each row has one of several classes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from knnlab.arrays.types import Floats, Ints, Matrix, to_dense
from knnlab.backend.choice import Backend
from knnlab.evaluation import cutoff as cutoffs
from knnlab.evaluation import summary
from knnlab.evaluation.predictions import Predictions
from knnlab.evaluation.split_predictions import SplitPredictions
from knnlab.methods.candidates import VoteSpec
from knnlab.methods.selection import CutoffRule, ScoringOptions
from knnlab.records.testing import EvaluateSettings
from knnlab.search.neighbours import Neighbours, RowValues
from knnlab.targets import averaging, vote_shares, voting
from knnlab.targets.target import Target, TrainingLabels, UnmetConstraint, Votes
from knnlab.targets.vote_shares import VoteShares


@dataclass(frozen=True)
class ClassTarget(Target):
    """Classification, in which a label is a position in `classes` and the neighbours vote."""

    classes: list[str]

    task = "classification"
    report_sections = (
        "confusion",
        "positives",
        "curve",
        "learnt",
        "mistakes",
        "suspects",
        "scatter",
        "data",
    )

    @property
    def names(self) -> list[str]:
        """The names of the classes."""
        return self.classes

    def get_strata(self, y: Ints) -> Ints:
        """Return the classes themselves."""
        return y

    def encode(self, y: Ints) -> RowValues:
        """Return one-hot rows, whose sum counts each class."""
        return replace(RowValues.one_hot(y), n_columns=len(self.classes))

    def count_classes(self, y: Ints) -> Ints:
        """Return how many of these rows are of each class."""
        return np.bincount(y, minlength=len(self.names))

    def describe_label(self, label: float) -> str:
        """Return the name of a class."""
        return self.classes[int(label)]

    def predict_baseline(self, totals: Floats) -> Ints:
        """Return each split's most frequent class."""
        return np.asarray(totals.argmax(axis=1))

    def predict(
        self,
        neighbours: Neighbours,
        training: TrainingLabels,
        vote: VoteSpec,
        k: int,
        backend: Backend,
    ) -> Votes:
        """Return the class that wins each query's vote."""
        return voting.predict_classes(neighbours, training, vote, k, backend)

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
        """Yield the winning classes for each of the increasing `ks`, from one pass."""
        (vote,) = votes
        counts = voting.count_votes(neighbours, training, vote, ks, with_probabilities, backend)
        for i, y_pred in enumerate(counts.winners):
            probabilities = counts.probabilities[i] if with_probabilities else None
            yield Predictions(y_true, y_pred, probabilities)

    def explain(
        self, neighbours: Neighbours, training: TrainingLabels, vote: VoteSpec, k: int
    ) -> VoteShares:
        """Return each neighbour's share of the vote."""
        shares = vote_shares.list_vote_shares(
            neighbours, training.y, vote, k, neighbours.tie_totals
        )
        if vote.priors != "uniform":
            return shares
        splits = training.split_of_query[shares.query]
        class_sizes = training.totals[splits, shares.label.astype(np.intp)]
        return vote_shares.divide_by_class_sizes(shares, class_sizes)

    def average(self, votes: Sequence[Votes | Predictions], weights: list[float]) -> Votes:
        """Return the class with the highest mean probability."""
        probabilities = [member.probabilities for member in votes]
        return averaging.average_probabilities(probabilities, weights, votes[0].y_pred)

    def tune_cutoff(
        self, predictions: Predictions, rule: CutoffRule, options: ScoringOptions
    ) -> float | UnmetConstraint:
        """Return the probability from which a row is predicted positive."""
        cutoff = cutoffs.tune_cutoff(predictions, rule, options)
        if cutoff is None:
            return UnmetConstraint(cutoffs.find_best_rate(predictions, rule, options))
        return cutoff

    def apply_cutoff(self, probabilities: Matrix, cutoff: float, options: ScoringOptions) -> Votes:
        """Predict the positive class where its probability is at least the cut-off."""
        assert options.positive is not None
        probabilities = to_dense(probabilities)
        positive_probability = probabilities[:, options.positive]
        y_pred = np.where(positive_probability >= cutoff, options.positive, 1 - options.positive)
        return Votes(probabilities, y_pred.astype(np.int32), tied=positive_probability == cutoff)

    def evaluate(
        self,
        predictions: SplitPredictions,
        y: Ints,
        groups: Ints | None,
        settings: EvaluateSettings,
    ) -> dict[str, Any]:
        """Return the confusion matrix, and the scores with their intervals."""
        class_sizes = np.bincount(y, minlength=len(self.classes))
        return summary.evaluate(
            predictions,
            self.classes,
            class_sizes,
            settings.score,
            groups,
            settings.options,
            settings.has_costs,
        )
