"""Working out any score: of some rows, of each fold, and with its error over the folds."""

import math

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.evaluation.predictions import Estimate, Predictions, ratio
from knnlab.evaluation.scores import Terms
from knnlab.methods.scores import SCORES
from knnlab.methods.selection import ScoringOptions


def tally(actual: Ints, predicted: Ints, size: int = 0) -> Ints:
    """(3, classes): each class's correct, actual and predicted rows."""
    size = max(size, int(actual.max()) + 1, int(predicted.max()) + 1)
    lists = (actual[actual == predicted], actual, predicted)
    return np.array([np.bincount(labels, minlength=size) for labels in lists])


def score_tables(name: str, table: Floats, options: ScoringOptions) -> Floats:
    """A score of two classes, for each column of a (4, ...) `Curve.table`."""
    tp, fn, fp, tn = table
    if SCORES[name].of == "table":
        return np.asarray(SCORES[name].function(tp, fn, fp, tn, options))
    counts = np.array([[tp, tn], [tp + fn, tn + fp], [tp + fp, tn + fn]])
    top, bottom = SCORES[name].function(*counts)
    return ratio(top.sum(axis=0), bottom.sum(axis=0))


def _of_table(name: str, predictions: Predictions, options: ScoringOptions) -> Estimate:
    """A row's influence is how the score changes without it."""
    actual, predicted = predictions.y_true, predictions.y_pred
    tp, having, flagged = tally(actual, predicted, 2).astype(float)
    table = np.array([tp, having - tp, flagged - tp, len(actual) - having - flagged + tp])
    counted = having + flagged > 0 if options.positive is None else np.arange(2) == options.positive
    weights, values = counted / counted.sum(), score_tables(name, table, options)
    steps = np.eye(4)[:, :, None]
    hit, missed, alarm, rest = (
        (values - score_tables(name, np.maximum(table - step, 0), options)) * weights
        for step in steps
    )
    wrong = missed[actual] + alarm[predicted] - rest[predicted]
    influence = np.where(actual == predicted, hit[actual], wrong) - rest[actual] + rest.sum()
    sways = [
        abs(score_tables(name, table + step, options) - values) * weights for step in steps[1:3]
    ]
    return Estimate(float(values @ weights), influence - influence.mean(), float(np.max(sways)))


def estimate(name: str, predictions: Predictions, options: ScoringOptions) -> Estimate:
    """Of a score that is not `of` classes."""
    if SCORES[name].of == "table":
        return _of_table(name, predictions, options)
    found: Estimate = SCORES[name].function(predictions, options)
    return found


def _sums(terms: Terms) -> tuple[float, float]:
    # Exact sums, so that neither the classes' order nor an absent class changes a digit.
    return math.fsum(terms[0].tolist()), math.fsum(terms[1].tolist())


def score(name: str, predictions: Predictions, options: ScoringOptions = ScoringOptions()) -> float:
    if SCORES[name].of != "classes":
        return estimate(name, predictions, options).value
    top, bottom = _sums(SCORES[name].function(*tally(predictions.y_true, predictions.y_pred)))
    return top / bottom


def compute_top_accuracy(predictions: Predictions, places: int) -> float:
    """How often the class is among the first `places`. Ties share theirs; no vote is a miss."""
    hits, step = [], 2000  # Few enough to make dense.
    for some in (
        predictions[start : start + step] for start in range(0, len(predictions.y_true), step)
    ):
        own = some.dense_probabilities[np.arange(len(some.y_true)), some.y_true, None]
        ahead, level = (
            (some.dense_probabilities > own).sum(axis=1),
            (some.dense_probabilities == own).sum(axis=1),
        )
        hits.append(np.clip((places - ahead) / level, 0, 1) * (own[:, 0] > 0))
    return float(np.concatenate(hits).mean())


def _fold_tallies(folds: Ints, predictions: Predictions) -> tuple[Ints, Ints, Ints]:
    """For the pairs of a fold and a class that occur: the fold, the class, and the `tally`."""
    actual, predicted = predictions.y_true, predictions.y_pred
    classes, count = int(max(actual.max(), predicted.max())) + 1, int(folds.max()) + 1
    pairs = np.concatenate([folds.astype(np.int64) * classes + own for own in (actual, predicted)])
    if count * classes <= len(pairs):
        cells = np.arange(count * classes)
    else:
        cells, pairs = np.unique(pairs, return_inverse=True)
    fold, label = np.divmod(cells, classes)
    return fold, label, tally(pairs[: len(actual)], pairs[len(actual) :], len(cells))


def score_folds(
    name: str, folds: Ints, predictions: Predictions, options: ScoringOptions = ScoringOptions()
) -> Floats:
    """(folds,): the score in each. `folds` (rows,) rises from 0."""
    if SCORES[name].of != "classes":
        starts = np.searchsorted(folds, np.arange(folds[-1] + 2))
        return np.array(
            [score(name, predictions[s], options) for s in map(slice, starts, starts[1:])]
        )
    folds, _, counts = _fold_tallies(folds, predictions)
    terms = SCORES[name].function(*counts)
    return ratio(np.bincount(folds, terms[0]), np.bincount(folds, terms[1]))


def score_pooled(
    names: list[str],
    folds: Ints,
    predictions: Predictions,
    options: ScoringOptions = ScoringOptions(),
) -> Floats:
    """(scores, 2): each score of the pooled predictions, and its jackknife error over folds.

    Where the rows are all of one class, and so have no ranking, that is 0.
    """
    results = np.empty((len(names), 2))
    if any(SCORES[name].of == "classes" for name in names):
        totals = tally(predictions.y_true, predictions.y_pred)
        fold, label, own = _fold_tallies(folds, predictions)
    for row, name in enumerate(names):
        if SCORES[name].of == "classes":
            function, before = SCORES[name].function, totals[:, label]
            pairs = zip(function(*before), function(*(before - own)), strict=True)
            sums, losses = _sums(function(*totals)), [np.bincount(fold, a - b) for a, b in pairs]
            value, without = sums[0] / sums[1], ratio(sums[0] - losses[0], sums[1] - losses[1])
        else:
            found, others = (
                estimate(name, predictions, options),
                1 - np.bincount(folds) / len(folds),
            )
            value, without = found.value, ratio(np.bincount(folds, found.influence), others)
        error = math.sqrt((len(without) - 1) * np.var(without - without[0]))
        results[row] = 0 if math.isnan(value) else value, error
    return results
