"""Array types. Shapes stand in docstrings."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Numbers = NDArray[Any]  # Any real dtype; features are kept in the smallest that loses nothing.
Matrix = Any  # `Numbers` (rows, features), or `sparse.SparseRows`.


def is_sparse(rows: object) -> bool:
    return hasattr(rows, "tocsr")


def to_dense(rows: Matrix) -> Numbers:
    return np.asarray(rows.toarray() if is_sparse(rows) else rows)
