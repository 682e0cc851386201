"""Where rows lie in a picture: their own features if they are few, else principal components."""

from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Floats, Matrix, is_sparse

_ITERATIONS, _SPARE = 8, 8


@dataclass(frozen=True)
class Components:
    """`points` is (rows, 2), and `shares` is the part of the variance along each axis."""

    points: Floats
    shares: Floats


def principal_components(rows: Matrix) -> Components:
    """By subspace iteration, which needs no matrix of features by features."""
    if is_sparse(rows):  # Dense rows with the same distances, and no more columns than rows.
        spreads, axes = np.linalg.eigh((rows @ rows.T).toarray())
        rows = axes * np.sqrt(spreads.clip(0))
    centred = rows - rows.mean(axis=0)
    centred /= np.abs(centred).max() or 1
    basis = np.random.RandomState(0).standard_normal((rows.shape[1], 2 + _SPARE))
    for _ in range(_ITERATIONS):
        basis = np.linalg.qr(centred.T @ (centred @ basis))[0]
    axes = basis @ np.linalg.svd(centred @ basis, full_matrices=False)[2][:2].T
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    shares = np.square(centred @ axes).sum(axis=0) / (np.square(centred).sum() or 1)
    return Components((rows - rows.mean(axis=0)) @ axes, shares)
