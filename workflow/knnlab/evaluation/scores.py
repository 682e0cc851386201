"""The score functions that `methods.scores` lists. What each takes depends on what it is `of`.

- "classes": each class's numbers of correct, true and predicted rows, in any shape. It returns the
  terms of two sums over the classes, whose ratio is the score. That lets the jackknife change a few
  classes without visiting the others.
- "table": the true positives, false negatives, false positives and true negatives, in any shape,
  and the scoring options. With more than two classes it is averaged over each against the rest.
- "rows": the predictions and the scoring options. It returns an `Estimate`.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from knnlab.arrays.types import Floats, Numbers
from knnlab.evaluation.curves import Curve, build_curve
from knnlab.evaluation.predictions import Estimate, Predictions, estimate_mean_loss, ratio
from knnlab.methods.selection import ScoringOptions

Terms = tuple[Numbers, Numbers]  # Each class's term in the numerator, and in the denominator.


def accuracy(n_correct: Numbers, n_true: Numbers, n_predicted: Numbers) -> Terms:
    """Return the terms of the share of all rows that are predicted correctly."""
    return n_correct, n_true


def balanced_accuracy(n_correct: Numbers, n_true: Numbers, n_predicted: Numbers) -> Terms:
    """Return the terms of the mean recall of the classes that have rows."""
    return ratio(n_correct, n_true), np.sign(n_true)


def macro_f1(n_correct: Numbers, n_true: Numbers, n_predicted: Numbers) -> Terms:
    """Return the terms of the mean F1 of the classes that have rows or are predicted."""
    return ratio(2 * n_correct, n_true + n_predicted), np.sign(n_true + n_predicted)


def sensitivity(tp: Floats, fn: Floats, fp: Floats, tn: Floats, options: ScoringOptions) -> Floats:
    """Return the share of the positive rows that are predicted positive."""
    return ratio(tp, tp + fn)


def specificity(tp: Floats, fn: Floats, fp: Floats, tn: Floats, options: ScoringOptions) -> Floats:
    """Return the share of the negative rows that are predicted negative."""
    return ratio(tn, tn + fp)


def precision(tp: Floats, fn: Floats, fp: Floats, tn: Floats, options: ScoringOptions) -> Floats:
    """Return the share of the positive predictions that are right."""
    return ratio(tp, tp + fp)


def npv(tp: Floats, fn: Floats, fp: Floats, tn: Floats, options: ScoringOptions) -> Floats:
    """Return the negative predictive value: the share of negative predictions that are right."""
    return ratio(tn, tn + fn)


def f1(tp: Floats, fn: Floats, fp: Floats, tn: Floats, options: ScoringOptions) -> Floats:
    """Return the harmonic mean of the precision and the sensitivity."""
    return ratio(2 * tp, 2 * tp + fn + fp)


def mcc(tp: Floats, fn: Floats, fp: Floats, tn: Floats, options: ScoringOptions) -> Floats:
    """Return the Matthews correlation between the true and the predicted classes."""
    return ratio(tp * tn - fp * fn, np.sqrt((tp + fn) * (tp + fp) * (tn + fn) * (tn + fp)))


def cost(tp: Floats, fn: Floats, fp: Floats, tn: Floats, options: ScoringOptions) -> Floats:
    """Return the cost of all the mistakes, divided by the number of rows."""
    return ratio(options.false_negative * fn + options.false_positive * fp, tp + fn + fp + tn)


def roc_auc(predictions: Predictions, options: ScoringOptions) -> Estimate:
    """Estimate the area under the ROC curve."""

    def measure(curve: Curve) -> tuple[float, Floats]:
        return curve.roc_auc, curve.compute_auc_influence()

    return _estimate_ranking_score(predictions, options, measure, mistake_weight=0.5)


def average_precision(predictions: Predictions, options: ScoringOptions) -> Estimate:
    """Estimate the area under the precision-recall curve, taken in steps."""

    def measure(curve: Curve) -> tuple[float, Floats]:
        return curve.average_precision, curve.compute_precision_influence()

    return _estimate_ranking_score(predictions, options, measure, mistake_weight=1)


def _estimate_ranking_score(
    predictions: Predictions,
    options: ScoringOptions,
    measure: Callable[[Curve], tuple[float, Floats]],
    mistake_weight: float,
) -> Estimate:
    """Estimate a score of the positive class's curve, or its mean over each class against the rest.

    `measure` returns a curve's score, and the influences (2, levels) of a negative and a positive
    row. One mistake is taken to cost `mistake_weight` of what a row of the rarest class is worth.
    """
    class_sizes = np.bincount(predictions.y_true)
    influence = np.zeros(len(predictions.y_true))
    if np.count_nonzero(class_sizes) < 2:
        return Estimate(math.nan, influence, mistake_size=1)
    labels = np.flatnonzero(class_sizes) if options.positive is None else [options.positive]
    values = []
    for label in labels:
        is_positive = predictions.y_true == label
        curve, level_of_row = build_curve(is_positive, predictions.dense_probabilities[:, label])
        value, influence_at_level = measure(curve)
        values.append(value)
        influence += influence_at_level[is_positive.astype(np.intp), level_of_row]
    rarest_size = int(class_sizes[class_sizes > 0].min())
    mistake_size = mistake_weight / rarest_size / len(values)
    return Estimate(float(np.mean(values)), influence / len(values), mistake_size)


def brier(predictions: Predictions, options: ScoringOptions) -> Estimate:
    """Estimate the mean squared error of the probabilities, summed over the classes.

    For two classes it is the error of one class alone, which is half the sum.
    """
    probabilities = predictions.dense_probabilities
    sums_of_squares = np.einsum("ij,ij->i", probabilities, probabilities)
    errors = np.maximum(sums_of_squares - 2 * predictions.true_class_probability + 1, 0)
    n_classes = options.training_classes or probabilities.shape[1]
    if n_classes == 2:
        errors = errors / 2
    return estimate_mean_loss(errors, predictions.y_true, options)


def log_loss(predictions: Predictions, options: ScoringOptions) -> Estimate:
    """Estimate the mean negative logarithm of the true class's probability.

    As in scikit-learn, a probability of 0 counts as the float64 epsilon.
    """
    epsilon = np.finfo(float).eps
    losses = -np.log(np.maximum(predictions.true_class_probability, epsilon))
    estimate = estimate_mean_loss(losses, predictions.y_true, options)
    largest_loss = -math.log(epsilon)
    return replace(estimate, mistake_size=estimate.mistake_size * largest_loss)
