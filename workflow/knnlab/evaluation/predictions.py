"""Some rows' predictions, and the estimate of a score that they give."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knnlab.arrays.types import Floats, Ints, Matrix, Numbers, stack_rows, to_dense
from knnlab.methods.selection import ScoringOptions
from knnlab.methods.tasks import LearningTask


@dataclass(frozen=True)
class Predictions:
    """Some rows' true and predicted labels, and if needed the `probabilities` (rows, classes).

    Classes are integers, and numbers are floats. Several labels are an indicator matrix.
    """

    y_true: Matrix
    y_pred: Matrix
    probabilities: Matrix | None = None

    @property
    def task(self) -> LearningTask:
        """The task, which the form of the labels shows."""
        if self.y_true.ndim == 2:
            return "multilabel"
        return "regression" if self.y_true.dtype.kind == "f" else "classification"

    def __getitem__(self, rows: slice | Ints) -> "Predictions":
        probabilities = None if self.probabilities is None else self.probabilities[rows]
        return Predictions(self.y_true[rows], self.y_pred[rows], probabilities)

    @cached_property
    def dense_probabilities(self) -> Floats:
        """The probabilities as a NumPy array, even if they are stored sparse."""
        assert self.probabilities is not None
        return to_dense(self.probabilities)

    @property
    def true_class_probability(self) -> Floats:
        """The probability that each row was given for its true class."""
        return self.dense_probabilities[np.arange(len(self.y_true)), self.y_true]


def concatenate_predictions(pieces: list[Predictions]) -> Predictions:
    """Join the predictions of several sets of rows, end to end."""
    if len(pieces) == 1:
        return pieces[0]
    y_true = stack_rows([piece.y_true for piece in pieces])
    y_pred = stack_rows([piece.y_pred for piece in pieces])
    if pieces[0].probabilities is None:
        return Predictions(y_true, y_pred)
    probabilities = stack_rows([piece.probabilities for piece in pieces])
    return Predictions(y_true, y_pred, probabilities)


@dataclass(frozen=True)
class Estimate:
    """A score's `value`, which is NaN if the rows do not define it, and what makes it uncertain.

    `influence` (rows,) is what each row adds to the score's error, so its squares add up to the
    variance. `mistake_size` is how far one more mistake would move the score.
    """

    value: float
    influence: Floats
    mistake_size: float


def ratio(numerator: Numbers, denominator: Numbers) -> Floats:
    """Divide element by element, with 0 as the result wherever the denominator is not positive."""
    zeros = np.zeros(np.shape(numerator))
    return np.divide(numerator, denominator, out=zeros, where=denominator > 0)


def estimate_mean_loss(losses: Floats, y_true: Ints, options: ScoringOptions) -> Estimate:
    """Estimate the mean of a loss for each row, taking the loss of one mistake to be 1."""
    if not options.equal_classes:
        mean = float(losses.mean())
        return Estimate(mean, (losses - mean) / len(losses), 1 / len(losses))
    class_sizes = np.bincount(y_true)
    class_means = ratio(np.bincount(y_true, losses), class_sizes)
    n_classes = np.count_nonzero(class_sizes)
    weights = 1 / (n_classes * class_sizes[y_true])
    influence = (losses - class_means[y_true]) * weights
    return Estimate(float(class_means.sum() / n_classes), influence, float(weights.max()))
