"""The principal axes of centred rows: exact, or by a randomized SVD where that is too slow."""

import numpy as np

from knnlab.arrays.types import Floats, Matrix, is_sparse
from knnlab.methods.candidates import Dimensions

_LEAST_VARIANCE_SHARE = 1e-12  # An axis with less of the largest variance is only rounding.
_MOST_FOR_EXACT_AXES = 2_500  # With more rows and more columns, the axes are approximated.


def uses_randomized_svd(rows: Matrix, n_axes: Dimensions) -> bool:
    """Return whether that many principal axes are approximated, since all would take too long."""
    if not isinstance(n_axes, int):
        return False
    most_for_exact = 3 * n_axes if is_sparse(rows) else max(_MOST_FOR_EXACT_AXES, 10 * n_axes)
    return bool(min(rows.shape) > most_for_exact)


def find_principal_axes(centred: Matrix, most_axes: int | None) -> Floats:
    """Return unit axes (columns, axes) by falling variance, leaving out any that have none."""
    if uses_randomized_svd(centred, most_axes):
        from sklearn.utils.extmath import randomized_svd

        _, singular_values, components = randomized_svd(centred, most_axes, random_state=0)
        eigenvalues = np.square(singular_values)
        axes = components.T
    else:
        eigenvalues, axes = _decompose_exactly(centred, most_axes)
    n_with_variance = int((eigenvalues > _LEAST_VARIANCE_SHARE * eigenvalues[0]).sum())
    axes = axes[:, : max(1, n_with_variance)]
    lengths = np.linalg.norm(axes, axis=0)
    return np.asarray(fix_signs(axes) / np.where(lengths > 0, lengths, 1))


def _decompose_exactly(centred: Matrix, most_axes: int | None) -> tuple[Floats, Floats]:
    """Return the largest eigenvalues of the scatter matrix, and their axes at any length."""
    if is_sparse(centred):
        from knnlab.arrays.sparse import densify

        centred = densify(centred, "Give model.dimensions as a number, such as 100.")
    n_rows, n_columns = centred.shape
    # With more columns than rows, the rows' Gram matrix is smaller, and has the same eigenvalues.
    uses_gram = n_columns > n_rows
    eigenvalues, vectors = np.linalg.eigh(centred @ centred.T if uses_gram else centred.T @ centred)
    eigenvalues = eigenvalues[::-1][:most_axes]
    vectors = vectors[:, ::-1][:, :most_axes]
    return eigenvalues, centred.T @ vectors if uses_gram else vectors


def fix_signs(axes: Floats) -> Floats:
    """Flip those of the `axes` (columns, axes) whose largest entry is negative."""
    largest_entries = axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])]
    return np.asarray(axes * np.sign(largest_entries))
