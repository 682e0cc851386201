"""Names for the types of arrays. Their shapes are given in docstrings."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Numbers = NDArray[Any]  # Any real dtype. Features are kept in the smallest that loses nothing.
Matrix = Any  # Rows of shape (n_rows, n_features): `Numbers`, or `knnlab.arrays.sparse.SparseRows`.

SAFE_SQUARES = (1e-200, 1e200)  # A float64 sum of squares outside this range may have lost digits.


def is_sparse(rows: object) -> bool:
    """Return whether `rows` is a SciPy sparse matrix or array, without importing SciPy."""
    return hasattr(rows, "tocsr")


def to_dense(rows: Matrix) -> Numbers:
    """Return `rows` as a NumPy array. Rows that are already dense are not copied."""
    return np.asarray(rows.toarray() if is_sparse(rows) else rows)


def stack_rows(matrices: list[Matrix]) -> Matrix:
    """Join arrays or matrices end to end. The result is sparse if any of them is."""
    if len(matrices) == 1:
        return matrices[0]
    if not any(map(is_sparse, matrices)):
        return np.concatenate(matrices)
    from knnlab.arrays.sparse import stack

    return stack(matrices)
