"""A short form of wide rows whose Euclidean distances are never above the true ones.

It is a row's leading principal components and the length of what they leave out. In images and
embeddings that rules out most pairs at a sixth of the cost.
"""

import math
from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Floats
from knnlab.search.problem import gamma

SAMPLE_ROWS = 1200
_MOST_AXES, _LEAST_SHARE = 127, 0.7


@dataclass(frozen=True)
class Sketch:
    """`basis` (features, axes) is orthonormal, with the axis of the most variance first."""

    basis: Floats

    @property
    def width(self) -> int:
        return int(self.basis.shape[1]) + 1

    @property
    def inexact(self) -> float:
        """Its rounding, as `Packed` counts it. The root of the remainder loses half the digits."""
        features, axes = self.basis.shape
        skew = float(np.abs(self.basis.T @ self.basis - np.eye(axes)).sum(axis=0).max())
        return 16 * math.sqrt(skew + 4 * axes * gamma(features + axes, np.float64))

    def of(self, rows: Floats) -> Floats:
        leading = rows @ self.basis
        rest = np.einsum("ij,ij->i", rows, rows) - np.einsum("ij,ij->i", leading, leading)
        return np.column_stack([leading, np.sqrt(rest.clip(0))])


def find_sketch(sample: Floats, always: bool) -> Sketch | None:
    """For a sample of centred rows. None if it would keep too little of their variance."""
    axes = max(1, min(_MOST_AXES, sample.shape[1] // 6, len(sample)))
    rough = (sample / (np.abs(sample).max() or 1)).astype(np.float32)  # Any basis is a valid one.
    start = np.random.RandomState(0).standard_normal((sample.shape[1], axes)).astype(np.float32)
    start = np.linalg.qr(rough.T @ (rough @ start))[0]
    basis = np.linalg.qr((rough.T @ (rough @ start)).astype(np.float64))[0]
    leading = (rough @ basis.astype(np.float32)).astype(np.float64)
    variances, turn = np.linalg.eigh(leading.T @ leading)
    worthwhile = variances.sum() > _LEAST_SHARE * np.square(rough).sum()
    return Sketch(basis @ turn[:, ::-1]) if worthwhile or always else None
