"""A short form of wide rows, whose Euclidean distances are never above the true ones.

A row's *sketch* is its leading principal components, and the length of what they leave out. The
components account exactly for their part of a squared distance. For the rest, the difference of two
lengths is at most the length of the difference. In images and embeddings, sketches rule out most
pairs at a sixth of the cost.
"""

import math
from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Floats
from knnlab.search.dense.filter import bound_rounding_error

_MOST_AXES = 127
_FEATURES_PER_AXIS = 6
_LEAST_EXPLAINED_VARIANCE = 0.7  # With a smaller share, too few pairs are ruled out.


@dataclass(frozen=True)
class Sketcher:
    """Makes sketches. `basis` (n_features, n_axes) is orthonormal, by falling variance."""

    basis: Floats

    @property
    def width(self) -> int:
        """The number of values in a sketch."""
        return int(self.basis.shape[1]) + 1

    @property
    def relative_error(self) -> float:
        """A bound on how far rounding moves a squared distance, as a share of the rows' sizes.

        The squared length of the rest is a difference. It is off by a share h of |x|², from the
        basis not being quite orthonormal and from the products. Its root is then off by at most
        sqrt(h) |x|, and half a squared distance by about 4 sqrt(h) times the two sizes. The 16
        leaves room for the smaller terms.
        """
        n_features, n_axes = self.basis.shape
        skew = float(np.abs(self.basis.T @ self.basis - np.eye(n_axes)).sum(axis=0).max())
        products = 4 * n_axes * bound_rounding_error(n_features + n_axes, np.float64)
        return 16 * math.sqrt(skew + products)

    def transform(self, rows: Floats) -> Floats:
        """Return the sketches (n_rows, width) of centred `rows` (n_rows, n_features)."""
        leading = rows @ self.basis
        rest = np.einsum("ij,ij->i", rows, rows) - np.einsum("ij,ij->i", leading, leading)
        return np.column_stack([leading, np.sqrt(rest.clip(0))])


def fit_sketcher(sample: Floats, even_if_poor: bool) -> Sketcher | None:
    """Fit a sketcher to centred rows, or return None if it would keep too little variance.

    Any orthonormal basis gives valid sketches, so two rounds of subspace iteration in float32 do.
    """
    n_rows, n_features = sample.shape
    n_axes = max(1, min(_MOST_AXES, n_features // _FEATURES_PER_AXIS, n_rows))
    rows = (sample / (np.abs(sample).max() or 1)).astype(np.float32)
    guess = np.random.RandomState(0).standard_normal((n_features, n_axes)).astype(np.float32)
    guess = np.linalg.qr(rows.T @ (rows @ guess))[0]
    basis = np.linalg.qr((rows.T @ (rows @ guess)).astype(np.float64))[0]

    leading = (rows @ basis.astype(np.float32)).astype(np.float64)
    variances, rotation = np.linalg.eigh(leading.T @ leading)
    if even_if_poor or variances.sum() > _LEAST_EXPLAINED_VARIANCE * np.square(rows).sum():
        return Sketcher(basis @ rotation[:, ::-1])
    return None
