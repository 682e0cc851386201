"""The scores. What a score's function takes and returns depends on what it is `of`.

- "classes": each class's `correct`, `actual` and `predicted` counts, in any shape. It returns the
  terms of two sums over the classes, whose ratio is the score. That lets the jackknife change a few
  classes without visiting the others.
- "table": the true positives, false negatives, false positives and true negatives, in any shape,
  and the `Aim`. With more than two classes it is averaged over each against the rest.
- "rows": the `Answers` and the `Aim`. It returns an `Estimate`.
"""

import math
from collections.abc import Callable

import numpy as np

from knnlab.arrays.types import Floats, Numbers
from knnlab.evaluation.curves import Curve, build_curve
from knnlab.evaluation.predictions import Estimate, Predictions, mean_of, ratio
from knnlab.methods.selection import ScoringOptions

Terms = tuple[Numbers, Numbers]


def accuracy(correct: Numbers, actual: Numbers, predicted: Numbers) -> Terms:
    return correct, actual


def balanced_accuracy(correct: Numbers, actual: Numbers, predicted: Numbers) -> Terms:
    return ratio(correct, actual), np.sign(actual)


def macro_f1(correct: Numbers, actual: Numbers, predicted: Numbers) -> Terms:
    return ratio(2 * correct, actual + predicted), np.sign(actual + predicted)


def sensitivity(tp: Floats, fn: Floats, fp: Floats, tn: Floats, options: ScoringOptions) -> Floats:
    return ratio(tp, tp + fn)


def specificity(tp: Floats, fn: Floats, fp: Floats, tn: Floats, options: ScoringOptions) -> Floats:
    return ratio(tn, tn + fp)


def precision(tp: Floats, fn: Floats, fp: Floats, tn: Floats, options: ScoringOptions) -> Floats:
    return ratio(tp, tp + fp)


def npv(tp: Floats, fn: Floats, fp: Floats, tn: Floats, options: ScoringOptions) -> Floats:
    return ratio(tn, tn + fn)


def f1(tp: Floats, fn: Floats, fp: Floats, tn: Floats, options: ScoringOptions) -> Floats:
    return ratio(2 * tp, 2 * tp + fn + fp)


def mcc(tp: Floats, fn: Floats, fp: Floats, tn: Floats, options: ScoringOptions) -> Floats:
    return ratio(tp * tn - fp * fn, np.sqrt((tp + fn) * (tp + fp) * (tn + fn) * (tn + fp)))


def cost(tp: Floats, fn: Floats, fp: Floats, tn: Floats, options: ScoringOptions) -> Floats:
    return ratio(options.false_negative * fn + options.false_positive * fp, tp + fn + fp + tn)


def _of_ranking(
    predictions: Predictions,
    options: ScoringOptions,
    measure: Callable[[Curve], tuple[float, Floats]],
    mistake_size: float,
) -> Estimate:
    """Of the positive class, or the mean of each class against the rest."""
    sizes, influence = np.bincount(predictions.y_true), np.zeros(len(predictions.y_true))
    if np.count_nonzero(sizes) < 2:
        return Estimate(math.nan, influence, 1)
    classes, values = np.flatnonzero(sizes) if options.positive is None else [options.positive], []
    for own in classes:
        positive = predictions.y_true == own
        curve, level = build_curve(positive, predictions.dense_probabilities[:, own])
        value, pull = measure(curve)
        values.append(value)
        influence += pull[positive.astype(np.intp), level]
    fewest = int(sizes[sizes > 0].min())
    return Estimate(
        float(np.mean(values)), influence / len(values), mistake_size / fewest / len(values)
    )


def roc_auc(predictions: Predictions, options: ScoringOptions) -> Estimate:
    return _of_ranking(predictions, options, lambda own: (own.roc_auc, own.auc_influence()), 0.5)


def average_precision(predictions: Predictions, options: ScoringOptions) -> Estimate:
    return _of_ranking(
        predictions, options, lambda c: (c.average_precision, c.precision_influence()), 1
    )


def brier(predictions: Predictions, options: ScoringOptions) -> Estimate:
    """For two classes it is that of one alone, which is half the sum."""
    shares = predictions.dense_probabilities
    own = shares[np.arange(len(shares)), predictions.y_true]
    errors = np.maximum(np.einsum("ij,ij->i", shares, shares) - 2 * own + 1, 0)
    n_classes = options.training_classes or shares.shape[1]
    return mean_of(errors / 2 if n_classes == 2 else errors, predictions, options)


def log_loss(predictions: Predictions, options: ScoringOptions) -> Estimate:
    """A class with no vote counts as having a float's epsilon, as in scikit-learn."""
    own, least = (
        predictions.dense_probabilities[np.arange(len(predictions.y_true)), predictions.y_true],
        np.finfo(float).eps,
    )
    found = mean_of(-np.log(np.maximum(own, least)), predictions, options)
    return Estimate(found.value, found.influence, found.mistake_size * -math.log(least))
