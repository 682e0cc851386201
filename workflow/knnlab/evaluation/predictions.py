"""What a score is worked out from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knnlab.arrays.types import Floats, Ints, Matrix, Numbers, to_dense
from knnlab.methods.selection import ScoringOptions


@dataclass(frozen=True)
class Predictions:
    """Some rows' classes, and if a score needs them their `probabilities` (rows, classes)."""

    y_true: Ints
    y_pred: Ints
    probabilities: Matrix | None = None

    def __getitem__(self, rows: slice | Ints) -> "Predictions":
        shares = None if self.probabilities is None else self.probabilities[rows]
        return Predictions(self.y_true[rows], self.y_pred[rows], shares)

    @cached_property
    def dense_probabilities(self) -> Floats:
        """The probabilities, dense."""
        assert self.probabilities is not None
        return to_dense(self.probabilities)


def concatenate_predictions(pieces: list[Predictions]) -> Predictions:
    if len(pieces) == 1:
        return pieces[0]
    fields = ((own.y_true, own.y_pred, own.probabilities) for own in pieces)
    actual, predicted, shares = zip(*fields, strict=True)
    probabilities = None if shares[0] is None else np.concatenate(shares)
    return Predictions(np.concatenate(actual), np.concatenate(predicted), probabilities)


@dataclass(frozen=True)
class Estimate:
    """A score, NaN where the rows do not define it, and each row's `influence` on it.

    `mistake_size` is how far one more mistake would move it.
    """

    value: float
    influence: Floats
    mistake_size: float


def ratio(top: Numbers, bottom: Numbers) -> Floats:
    """0 where the denominator is."""
    return np.divide(top, bottom, out=np.zeros(np.shape(top)), where=bottom > 0)


def mean_of(values: Floats, predictions: Predictions, options: ScoringOptions) -> Estimate:
    """Of a value for each row, for which 1 is a plain mistake."""
    if not options.equal_classes:
        mean = float(values.mean())
        return Estimate(mean, (values - mean) / len(values), 1 / len(values))
    sizes = np.bincount(predictions.y_true)
    means, present = ratio(np.bincount(predictions.y_true, values), sizes), np.count_nonzero(sizes)
    weights = 1 / (present * sizes[predictions.y_true])
    influence = (values - means[predictions.y_true]) * weights
    return Estimate(float(means.sum() / present), influence, float(weights.max()))
