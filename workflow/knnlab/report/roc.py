"""The mean ROC curve of the train/test splits, and a band for its uncertainty."""

import numpy as np

from knnlab.arrays.types import Floats
from knnlab.evaluation.curves import build_curve
from knnlab.evaluation.intervals import compute_wilson_interval
from knnlab.report.results import Results

# The false positive rates at which the curves are averaged. A rare class's curve rises early.
_RATES = np.union1d(np.linspace(0, 1, 1001), np.geomspace(1e-6, 1e-2, 100))
_POINTS_PER_BAND_POINT = 4


def average_roc_curves(results: Results) -> tuple[Floats, Floats]:
    """Return rising false positive rates, and the splits' mean sensitivity at each.

    The area under that curve is the mean of the splits' areas. A split whose test rows lack one of
    the classes has no curve.
    """
    predictions = results.predictions
    sensitivities = []
    for span in predictions.spans:
        is_positive = predictions.y_true[span] == results.positive
        if is_positive.any() and not is_positive.all():
            curve, _ = build_curve(is_positive, predictions.probabilities[span, results.positive])
            points = np.r_[0, curve.false_positive_rate], np.r_[0, curve.recall]
            sensitivities.append(np.interp(_RATES, *points))
    return np.r_[0, _RATES], np.r_[0, np.mean(sensitivities, axis=0)]


def compute_roc_band(
    results: Results, rates: Floats, sensitivities: Floats
) -> tuple[Floats, Floats]:
    """Return the lowest and the highest sensitivity at each of a curve's false positive rates.

    Each point gets a box of Wilson's 95% intervals for its two rates, and the band covers the
    boxes. A row counts once however often it was tested, and so does a group of rows.
    """
    predictions = results.predictions
    units = results.rows.groups[predictions.row] if results.grouping else predictions.row
    is_positive = predictions.y_true == results.positive
    n_positives = len(np.unique(units[is_positive]))
    n_negatives = len(np.unique(units[~is_positive]))
    points = np.unique(np.r_[0, 1 : len(rates) : _POINTS_PER_BAND_POINT, len(rates) - 1])
    left, right = np.transpose([compute_wilson_interval(x, n_negatives) for x in rates[points]])
    low, high = np.transpose(
        [compute_wilson_interval(y, n_positives) for y in sensitivities[points]]
    )
    return np.interp(rates, right, low), np.interp(rates, left, high)
