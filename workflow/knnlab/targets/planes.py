"""Fitting many small planes at once, each by weighted ridge regression."""

from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Floats, Ints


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
    points: Floats,
    values: Floats,
    members: Ints,
    weights: Floats,
    ridges: list[float],
    n_dimensions: int,
) -> Planes:
    """Fit a plane to each set of the `points` (rows, axes), which have those `values` (rows,).

    `members` (planes, size) has each set's rows. Their `weights` add up to 1, and the first is
    positive. With the weighted covariance C of the points, and c of the points and the values, the
    slope is (C + ridge · trace(C) / d · I)⁻¹ c, where d is `n_dimensions`.
    """
    from knnlab.targets import plane_kernel  # It loads numba, which a mean does not need.

    n_planes = len(members)
    planes = Planes(
        centres=np.zeros((n_planes, points.shape[1])),
        heights=np.zeros(n_planes),
        slopes=np.zeros((len(ridges), n_planes, points.shape[1])),
    )
    plane_kernel.fit_planes(
        np.ascontiguousarray(points, np.float64),
        np.ascontiguousarray(values, np.float64),
        np.ascontiguousarray(members, np.int64),
        np.ascontiguousarray(weights, np.float64),
        np.array(ridges, np.float64) / n_dimensions,
        planes.centres,
        planes.heights,
        planes.slopes,
    )
    return planes
