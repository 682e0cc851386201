"""Fitting many small planes at once, each by weighted ridge regression."""

from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Floats


@dataclass(frozen=True)
class Planes:
    """Planes that have the `heights` (planes,) at their `centres`, and those `slopes`.

    `centres` is (planes, axes), and `slopes` is (ridges, planes, axes).
    """

    centres: Floats
    heights: Floats
    slopes: Floats

    def evaluate(self, points: Floats) -> Floats:
        """Return each plane's value at its own one of the `points`, as (ridges, planes)."""
        return np.asarray(
            self.heights + np.einsum("rpa,pa->rp", self.slopes, points - self.centres)
        )


def fit_planes(
    points: Floats, values: Floats, weights: Floats, ridges: list[float], n_dimensions: int
) -> Planes:
    """Fit a plane to each set of `points` (planes, rows, axes) and `values` (planes, rows).

    Each set's `weights` add up to 1, and the first is positive. With the weighted covariance C of
    the points, and c of the points and the values, the slope is (C + ridge · trace(C) / d · I)⁻¹ c,
    where d is `n_dimensions`.
    """
    # Measured from the first point, equal points are exactly 0, and so get no slope from rounding.
    offsets = points - points[:, :1]
    mean_offsets = weights[:, None] @ offsets
    heights = np.einsum("pr,pr->p", weights, values)
    roots = np.sqrt(weights)
    offsets -= mean_offsets
    offsets *= roots[:, :, None]
    residuals = ((values - heights[:, None]) * roots)[:, :, None]
    transposed = offsets.transpose(0, 2, 1)

    # With fewer rows than axes, the same slope follows from a smaller system, the dual one.
    is_dual = points.shape[1] < points.shape[2]
    products = offsets @ transposed if is_dual else transposed @ offsets
    right_sides = residuals if is_dual else transposed @ residuals
    diagonals = np.einsum("pii->pi", products)  # This is a view, so it can be written to.
    variances = diagonals.copy()
    mean_variances = variances.sum(axis=1, keepdims=True) / n_dimensions
    mean_variances[mean_variances == 0] = 1
    slopes = []
    for ridge in ridges:
        diagonals[:] = variances + ridge * mean_variances
        solutions = np.linalg.solve(products, right_sides)
        slopes.append((transposed @ solutions if is_dual else solutions)[:, :, 0])
    return Planes(points[:, 0] + mean_offsets[:, 0], heights, np.array(slopes))
