"""Scores of predictions.

A score of classes is a ratio of two sums over the classes. Its function takes each class's
`correct`, `actual` and `predicted` counts, in any shape, and returns the terms of both sums. That
lets the jackknife change a few classes without visiting the others.

One that `needs_probabilities` is a mean over the rows. Its function takes their `actual` classes
and `probabilities` (rows, classes), and returns each row's value.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from knnlab.common.choices import definer
from knnlab.common.types import Floats, Ints, Numbers

Terms = tuple[Numbers, Numbers]


@dataclass(frozen=True)
class Score:
    """`rates` says of which success rates it is a mean (see `trials`), and gives it an interval."""

    function: Callable[..., Any]
    words: str
    greater_is_better: bool = True
    needs_probabilities: bool = False
    rates: Literal["all rows", "recall", "f1"] | None = None

    @property
    def sign(self) -> int:
        return 1 if self.greater_is_better else -1

    @property
    def averages_classes(self) -> bool:
        return self.rates in ("recall", "f1")


SCORES: dict[str, Score] = {}
define = definer(SCORES, Score)


def ratio(top: Numbers, bottom: Numbers) -> Floats:
    """0 where the denominator is."""
    return np.divide(top, bottom, out=np.zeros(np.shape(top)), where=bottom > 0)


@define("accuracy", rates="all rows")
def accuracy(correct: Numbers, actual: Numbers, predicted: Numbers) -> Terms:
    return correct, actual


@define("balanced accuracy", rates="recall")
def balanced_accuracy(correct: Numbers, actual: Numbers, predicted: Numbers) -> Terms:
    return ratio(correct, actual), np.sign(actual)


@define("macro F1", rates="f1")
def macro_f1(correct: Numbers, actual: Numbers, predicted: Numbers) -> Terms:
    return ratio(2 * correct, actual + predicted), np.sign(actual + predicted)


def tally(actual: Ints, predicted: Ints, size: int = 0) -> Ints:
    """(3, classes): each class's correct, actual and predicted rows."""
    size = max(size, int(actual.max()) + 1, int(predicted.max()) + 1)
    lists = (actual[actual == predicted], actual, predicted)
    return np.array([np.bincount(labels, minlength=size) for labels in lists])


def _sums(terms: Terms) -> tuple[float, float]:
    # Exact sums, so that neither the classes' order nor an absent class changes a digit.
    return math.fsum(terms[0].tolist()), math.fsum(terms[1].tolist())


def _row_terms(name: str, actual: Ints, probabilities: Floats | None) -> Terms:
    return SCORES[name].function(actual, probabilities), np.ones(len(actual))


def score(name: str, actual: Ints, predicted: Ints, probabilities: Floats | None = None) -> float:
    """That score of some rows' answers."""
    if SCORES[name].needs_probabilities:
        top, bottom = _sums(_row_terms(name, actual, probabilities))
    else:
        top, bottom = _sums(SCORES[name].function(*tally(actual, predicted)))
    return top / bottom


def _fold_tallies(folds: Ints, actual: Ints, predicted: Ints) -> tuple[Ints, Ints, Ints]:
    """For the pairs of a fold and a class that occur: the fold, the class, and the `tally`."""
    classes, count = int(max(actual.max(), predicted.max())) + 1, int(folds.max()) + 1
    pairs = np.concatenate([folds.astype(np.int64) * classes + own for own in (actual, predicted)])
    if count * classes <= len(pairs):
        cells = np.arange(count * classes)
    else:
        cells, pairs = np.unique(pairs, return_inverse=True)
    fold, label = np.divmod(cells, classes)
    return fold, label, tally(pairs[: len(actual)], pairs[len(actual) :], len(cells))


def fold_scores(
    name: str, folds: Ints, actual: Ints, predicted: Ints, probabilities: Floats | None = None
) -> Floats:
    """(folds,): the score in each. `folds` (rows,) counts from 0."""
    if SCORES[name].needs_probabilities:
        terms = _row_terms(name, actual, probabilities)
    else:
        folds, _, counts = _fold_tallies(folds, actual, predicted)
        terms = SCORES[name].function(*counts)
    return ratio(np.bincount(folds, terms[0]), np.bincount(folds, terms[1]))


def cross_validated(
    names: list[str],
    folds: Ints,
    actual: Ints,
    predicted: Ints,
    probabilities: Floats | None = None,
) -> Floats:
    """(scores, 2): each score of the pooled answers, and its jackknife error over folds."""
    totals, (fold, label, own) = tally(actual, predicted), _fold_tallies(folds, actual, predicted)
    before, results = totals[:, label], np.empty((len(names), 2))
    for row, name in enumerate(names):
        if SCORES[name].needs_probabilities:
            terms = _row_terms(name, actual, probabilities)
            sums, losses = _sums(terms), [np.bincount(folds, term) for term in terms]
        else:
            function = SCORES[name].function
            pairs = zip(function(*before), function(*(before - own)), strict=True)
            sums, losses = _sums(function(*totals)), [np.bincount(fold, a - b) for a, b in pairs]
        without = ratio(sums[0] - losses[0], sums[1] - losses[1])
        error = math.sqrt((len(without) - 1) * np.var(without - without[0]))
        results[row] = sums[0] / sums[1], error
    return results
