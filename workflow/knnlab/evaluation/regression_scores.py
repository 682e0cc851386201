"""The scores of predicted numbers, each with every row's influence on it."""

import math

import numpy as np

from knnlab.arrays.types import Floats
from knnlab.evaluation.predictions import Estimate, Predictions
from knnlab.methods.selection import ScoringOptions


def _compute_errors(predictions: Predictions) -> Floats:
    return np.asarray(predictions.y_pred - predictions.y_true)


def mae(predictions: Predictions, options: ScoringOptions) -> Estimate:
    """Estimate the mean absolute error."""
    losses = np.abs(_compute_errors(predictions))
    mean = float(losses.mean())
    return Estimate(mean, (losses - mean) / len(losses), mistake_size=0)


def rmse(predictions: Predictions, options: ScoringOptions) -> Estimate:
    """Estimate the root of the mean squared error."""
    losses = np.square(_compute_errors(predictions))
    mean = float(losses.mean())
    root = math.sqrt(mean)
    return Estimate(root, (losses - mean) / (2 * len(losses) * (root or 1)), mistake_size=0)


def r2(predictions: Predictions, options: ScoringOptions) -> Estimate:
    """Estimate the share of the true numbers' variance that is explained. Equal ones have none."""
    y_true = predictions.y_true
    deviations = np.square(y_true - y_true.mean())
    if (y_true == y_true[0]).all() or not deviations.any():  # Tiny numbers' squares round to 0.
        return Estimate(math.nan, np.zeros(len(y_true)), mistake_size=0)
    losses = np.square(_compute_errors(predictions))
    unexplained = float(losses.sum() / deviations.sum())
    influence = (unexplained * deviations - losses) / deviations.sum()
    return Estimate(1 - unexplained, influence, mistake_size=0)
