"""Scores of predicted classes.

Each score is a ratio of two sums over the classes. Its function takes each class's `correct`,
`actual` and `predicted` counts, in any shape, and returns the terms of both sums. That lets the
jackknife and the bootstrap change a few classes without visiting the others.
"""

import math
from collections.abc import Callable

import numpy as np

from knnlab.knn.types import Floats, Ints, Numbers

Terms = tuple[Numbers, Numbers]


def ratio(top: Numbers, bottom: Numbers) -> Floats:
    """0 where the denominator is."""
    return np.divide(top, bottom, out=np.zeros(np.shape(top)), where=bottom > 0)


def accuracy(correct: Numbers, actual: Numbers, predicted: Numbers) -> Terms:
    return correct, actual


def balanced_accuracy(correct: Numbers, actual: Numbers, predicted: Numbers) -> Terms:
    return ratio(correct, actual), np.sign(actual)


def macro_f1(correct: Numbers, actual: Numbers, predicted: Numbers) -> Terms:
    return ratio(2 * correct, actual + predicted), np.sign(actual + predicted)


SCORES: dict[str, Callable[[Numbers, Numbers, Numbers], Terms]] = {
    "accuracy": accuracy,
    "balanced_accuracy": balanced_accuracy,
    "macro_f1": macro_f1,
}


def tally(actual: Ints, predicted: Ints, size: int = 0) -> Ints:
    """(3, classes): each class's correct, actual and predicted rows."""
    size = max(size, int(actual.max()) + 1, int(predicted.max()) + 1)
    lists = (actual[actual == predicted], actual, predicted)
    return np.array([np.bincount(labels, minlength=size) for labels in lists])


def _sums(name: str, counts: Ints) -> tuple[float, float]:
    # Exact sums, so that neither the classes' order nor an absent class changes a digit.
    top, bottom = SCORES[name](*counts)
    return math.fsum(top.tolist()), math.fsum(bottom.tolist())


def score(name: str, actual: Ints, predicted: Ints) -> float:
    top, bottom = _sums(name, tally(actual, predicted))
    return top / bottom


def cross_validated(actual: Ints, predicted: Ints, folds: Ints) -> Floats:
    """(scores, 2): each score of the pooled predictions, and its jackknife standard error.

    `folds` (rows,) counts from 0.
    """
    totals = tally(actual, predicted)
    classes, count = totals.shape[1], int(folds.max()) + 1
    pairs = np.concatenate(
        [folds.astype(np.int64) * classes + labels for labels in (actual, predicted)]
    )
    if count * classes <= len(pairs):
        cells = np.arange(count * classes)
    else:
        cells, pairs = np.unique(pairs, return_inverse=True)
    fold, label = np.divmod(cells, classes)
    before = totals[:, label]
    after = before - tally(pairs[: len(actual)], pairs[len(actual) :], len(cells))

    results = np.empty((len(SCORES), 2))
    for row, (name, terms) in enumerate(SCORES.items()):
        sums = _sums(name, totals)
        top, bottom = (
            total + np.bincount(fold, new - old, count)
            for total, new, old in zip(sums, terms(*after), terms(*before), strict=True)
        )
        without = top / bottom
        results[row] = sums[0] / sums[1], math.sqrt((count - 1) * np.var(without - without[0]))
    return results
