"""A model's predictions for the test rows of all the train/test splits, and their scores."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from knnlab.arrays.types import Bools, Floats, Ints, Matrix, Numbers, is_sparse
from knnlab.evaluation import label_scores
from knnlab.evaluation.predictions import Estimate, Predictions
from knnlab.evaluation.scoring import estimate_score, list_spans, measure_errors, score
from knnlab.methods.scores import SCORES
from knnlab.methods.selection import ScoringOptions
from knnlab.methods.tasks import LearningTask
from knnlab.text.phrases import compose_count
from knnlab.text.translation import Message, compose


@dataclass(frozen=True)
class SplitPredictions:
    """One prediction for each test row of each split, split after split.

    Attributes
    ----------
    split, row : (predictions,)
        The number of the split, and the position of the row in the data set.
    y_true, y_pred, tied : (predictions,)
        The true and the predicted label, as `Predictions` has them, and whether a tie was involved.
    probabilities : (predictions, classes)
        Each class's share of the vote.
    baseline : (splits,)
        What `Target.predict_baseline` gives for the split, such as its most frequent class.
    train_rows, fitted_rows : (splits,)
        The number of training rows before and after `split.train_size` took a sample of them.
    flipped_rows : (splits,)
        The number of training rows to which `split.label_noise` gave a wrong label.
    repeat : (splits,)
        The repeat that the split belongs to.
    has_blocks
        Whether the groups that go with these predictions are blocks of consecutive rows.
    """

    FILE_STEM: ClassVar[str] = "predictions"

    split: Ints
    row: Ints
    y_true: Matrix
    y_pred: Matrix
    tied: Bools
    probabilities: Matrix
    baseline: Numbers
    train_rows: Ints
    fitted_rows: Ints
    flipped_rows: Ints
    repeat: Ints
    has_blocks: bool = False

    def describe_units(self, n_units: int) -> Message:
        """Return so many of the independent units that hold several rows, in words."""
        if not self.has_blocks:
            return compose_count(n_units, "group")
        return compose(
            "{blocks} of consecutive rows", blocks=compose_count(n_units, "independent block")
        )

    @property
    def n_splits(self) -> int:
        """The number of splits, in all the repeats together."""
        return len(self.repeat)

    @property
    def n_repeats(self) -> int:
        """The number of repeats, each of which is one split or one set of folds."""
        return int(self.repeat[-1]) + 1

    @property
    def spans(self) -> list[slice]:
        """The positions of each split's predictions."""
        return list_spans(self.split)

    @property
    def predictions(self) -> Predictions:
        """The predictions of all the splits, pooled."""
        return Predictions(self.y_true, self.y_pred, self.probabilities)

    @property
    def task(self) -> LearningTask:
        """The task that the predictions are for."""
        return self.predictions.task

    @property
    def role_swap_share(self) -> float:
        """The share of rows that swap roles between splits, from 0 for one split to 1 for k folds.

        Of the times that one row trains while another is tested, it is the expected share that
        are matched by a split in which the second trains while the first is tested. Two such rows
        that mislead each other make errors that are correlated across the splits, which is the
        covariance between folds of Bengio and Grandvalet (2004). That has no unbiased estimator,
        so the intervals and tests raise their variances in proportion to this share instead.
        """
        if self.n_splits > self.n_repeats:
            return 1.0
        test_share = len(self.row) / (len(self.row) + int(self.train_rows.sum()))
        expected_swaps = (self.n_splits - 1) * test_share * (1 - test_share)
        return expected_swaps / (1 + expected_swaps)

    @property
    def confidence(self) -> Floats:
        """The probability of each prediction's predicted class."""
        return np.asarray(self.probabilities[np.arange(len(self.row)), self.y_pred])

    @property
    def mistakes(self) -> Ints:
        """The positions of the wrong predictions: the most confident, or the largest, first."""
        errors = self.errors
        wrong = np.flatnonzero(errors)
        gravity = self.confidence if self.task == "classification" else errors
        return wrong[np.argsort(-gravity[wrong], kind="stable")]

    @property
    def errors(self) -> Floats:
        """Each prediction's error: 1 for a wrong class, a distance, or the wrong labels' number."""
        return measure_errors(self.predictions)

    def order_for_review(self) -> Ints:
        """Return all the positions, with the mistakes first and the gravest of those first.

        Each pair of a true and a predicted class takes its turn, so that any first part of the
        order has mistakes of every kind. The correct predictions follow in the same way.
        """
        mistakes = self.mistakes
        correct = np.flatnonzero(self.errors == 0)
        if self.task != "classification":
            return np.concatenate([mistakes, correct])
        kinds = self.y_true.astype(np.int64) * self.probabilities.shape[1] + self.y_pred
        return np.concatenate([each[_take_turns(kinds[each])] for each in (mistakes, correct)])

    def pairs_with(self, other: "SplitPredictions") -> bool:
        """Return whether each split has the same test rows and labels in both."""
        return (
            np.array_equal(self.split, other.split)
            and np.array_equal(self.row, other.row)
            and _are_equal(self.y_true, other.y_true)
        )

    def scores(
        self, name: str, options: ScoringOptions = ScoringOptions(), baseline: bool = False
    ) -> Floats:
        """Return a score in each split, or in each repeat if the score pools a repeat's folds.

        With `baseline`, the score is that of always predicting the most frequent class, the mean,
        or the same labels.
        """
        spans = self._list_scored_spans(name)
        if baseline and self.task == "multilabel":
            return np.array([label_scores.score_best_constant(name, self.y_true[s]) for s in spans])
        predictions = self._predict_baseline(name) if baseline else self.predictions
        return np.array([score(name, predictions[span], options) for span in spans])

    def mean(
        self, name: str, options: ScoringOptions = ScoringOptions(), baseline: bool = False
    ) -> float:
        """Return the mean of those of the `scores` that are defined, or NaN if none is."""
        scores = self.scores(name, options, baseline)
        return math.nan if np.isnan(scores).all() else float(np.nanmean(scores))

    def estimate(self, name: str, options: ScoringOptions) -> Estimate:
        """Return the `mean` with each prediction's influence. It must not be one of class counts.

        The size of a mistake is that of one row's being wrong in every split that tests it.
        """
        spans = self._list_scored_spans(name)
        estimates = [estimate_score(name, self.predictions[span], options) for span in spans]
        defined = [estimate for estimate in estimates if not np.isnan(estimate.value)]
        value = np.mean([estimate.value for estimate in defined])
        influence = np.concatenate([estimate.influence for estimate in estimates]) / len(defined)
        times_tested = len(self.row) / len(np.unique(self.row))
        size_in_one_span = np.mean([estimate.mistake_size for estimate in defined])
        mistake_size = size_in_one_span * times_tested / len(defined)
        return Estimate(float(value), influence, float(mistake_size))

    def _list_scored_spans(self, name: str) -> list[slice]:
        """Return the positions of each set of predictions that gets a score of its own.

        A fold may lack a rare class, so scores of each class's counts pool a repeat's folds.
        Accuracy needs no pooling, and the probabilities of different models do not allow it.
        The scores of numbers and of several labels are all pooled.
        """
        needs_no_pooling = name == "accuracy" or SCORES[name].needs_probabilities
        if needs_no_pooling and self.task == "classification":
            return self.spans
        return list_spans(self.repeat[self.split])

    def _predict_baseline(self, name: str) -> Predictions:
        """Predict the most frequent class, with the test rows' class shares as probabilities."""
        y_pred = self.baseline[self.split]
        if not SCORES[name].needs_probabilities:
            return Predictions(self.y_true, y_pred)
        shape = self.probabilities.shape
        class_shares = np.bincount(self.y_true, minlength=shape[1]) / len(self.y_true)
        return Predictions(self.y_true, y_pred, np.broadcast_to(class_shares, shape))


def _take_turns(kinds: Ints) -> Ints:
    """Return the positions of each kind's first entry, then of its second; frequent kinds first."""
    _, codes, sizes = np.unique(kinds, return_inverse=True, return_counts=True)
    turns = np.empty(len(kinds), dtype=np.int64)
    starts = np.repeat(np.cumsum(sizes) - sizes, sizes)
    turns[np.argsort(codes, kind="stable")] = np.arange(len(kinds)) - starts
    return np.lexsort((-sizes[codes], turns))


def _are_equal(labels: Matrix, others: Matrix) -> bool:
    if not (is_sparse(labels) and is_sparse(others)):
        return not (is_sparse(labels) or is_sparse(others)) and np.array_equal(labels, others)
    return bool(labels.shape == others.shape and (labels != others).nnz == 0)
