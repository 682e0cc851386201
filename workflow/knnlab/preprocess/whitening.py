"""Whitening, after which the Euclidean distance is the Mahalanobis distance."""

import numpy as np

from knnlab.arrays.types import Floats, Matrix, is_sparse
from knnlab.backend.blas import ONE_BLAS_THREAD
from knnlab.errors import KnnlabError
from knnlab.limits import MOST_WHITENED_COLUMNS
from knnlab.preprocess.linear_map import LinearMap
from knnlab.search.finite import find_largest_magnitude

# A direction with less of the largest variance than this has none, but for rounding.
_LEAST_VARIANCE_SHARE = 1e-12


def fit_whitening(points: Matrix) -> LinearMap:
    """Return the map under which the training `points` have the identity as their covariance.

    If their covariance is singular, the map leaves out the directions in which they do not vary.
    That is the pseudo-inverse of their correlation matrix, so the columns' units do not matter.
    """
    if points.shape[1] > MOST_WHITENED_COLUMNS:
        raise KnnlabError(
            f"The Mahalanobis distance takes up to {MOST_WHITENED_COLUMNS:,} columns, and these "
            f"rows have {points.shape[1]:,}. Reduce them first, as with model.transform: pca."
        )
    rows = _densify(points)
    find_largest_magnitude(rows, "train")  # This refuses NaN and infinite values.
    ranges = np.ptp(rows, axis=0)
    varying = np.flatnonzero(ranges)
    if not len(varying):
        return LinearMap.from_columns(rows).compose(np.zeros((rows.shape[1], 1)))
    centring = LinearMap.from_columns(rows, varying)
    centred = centring.compute_terms(rows) / ranges[varying]  # So that no square overflows.
    deviations = centred.std(axis=0, ddof=1)
    centred /= deviations
    with ONE_BLAS_THREAD:
        variances, axes = np.linalg.eigh(centred.T @ centred / (len(rows) - 1))
    has_variance = variances > _LEAST_VARIANCE_SHARE * variances[-1]
    matrix = axes[:, has_variance] / np.sqrt(variances[has_variance])
    return centring.compose(matrix / (ranges[varying] * deviations)[:, None])


def whiten(points: Matrix, whitening: LinearMap) -> Floats:
    """Apply a fitted whitening to any points, dense or sparse."""
    return np.asarray(whitening.apply(_densify(points)))


def _densify(points: Matrix) -> Floats:
    if is_sparse(points):
        from knnlab.arrays.sparse import densify

        points = densify(points, "The Mahalanobis distance makes them dense. Use another.")
    return np.asarray(points, dtype=np.float64)
