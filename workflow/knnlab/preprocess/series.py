"""Scaling time series, and taking their slopes. `arrays.series` describes the rows."""

import numpy as np

from knnlab.arrays.series import count_points
from knnlab.arrays.types import Floats, Numbers
from knnlab.errors import KnnlabError
from knnlab.preprocess.scaling import Scaler


def scale_series(rows: Numbers, n_channels: int, scaler: Scaler, scaling: str) -> Floats:
    """Z-normalize each channel of each series, or else apply a scaler of the channels."""
    points = np.asarray(rows, np.float64).reshape(
        len(rows), rows.shape[1] // n_channels, n_channels
    )
    if scaling == "series":
        points = _z_normalize(points)
    elif scaling != "none":
        with np.errstate(over="ignore"):  # The search refuses any value that overflows.
            points = (points - scaler.centre[:n_channels]) / scaler.scale[:n_channels]
    return np.ascontiguousarray(points.reshape(rows.shape))


def _z_normalize(points: Floats) -> Floats:
    """Standardize (series, points, channels) along the points. A constant channel becomes 0."""
    shifted = points - points[:, :1]
    largest = np.nanmax(np.abs(shifted), axis=1, keepdims=True)
    shifted /= np.where(largest > 0, largest, 1)  # So that the squares cannot overflow.
    shifted -= np.nanmean(shifted, axis=1, keepdims=True)
    deviations = np.sqrt(np.nanmean(np.square(shifted), axis=1, keepdims=True))
    return np.asarray(shifted / np.where(deviations > 0, deviations, 1))


def compute_slopes(rows: Floats, n_channels: int) -> Floats:
    """Return each channel's derivative, as `numpy.gradient` gives it. A single point's is 0."""
    slopes = np.full(rows.shape, np.nan)
    lengths = count_points(rows, n_channels)
    for length in np.unique(lengths):
        members = lengths == length
        width = length * n_channels
        points = rows[members, :width].reshape(-1, length, n_channels)
        gradients = np.gradient(points, axis=1) if length > 1 else np.zeros_like(points)
        slopes[members, :width] = np.reshape(gradients, (-1, width))
    return slopes


def require_width(rows: Floats, width: int, n_channels: int) -> Floats:
    """Return the series as rows of that width without padding, or refuse other lengths."""
    lengths = count_points(rows, n_channels)
    wanted = width // n_channels
    if (lengths != wanted).any():
        other = lengths[lengths != wanted][0]
        raise KnnlabError(
            f"The series differ in length: one has {other:,} points and another {wanted:,}. Only "
            "the metric dtw can compare them, and without a learnt transform. Use it, or cut the "
            "series to one length."
        )
    return np.ascontiguousarray(rows[:, :width]).reshape(len(rows), width)
