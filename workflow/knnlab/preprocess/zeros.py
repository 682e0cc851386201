"""Finding the columns that the training rows use, which are those that are not all zero.

The columns are laid out before any split. So a category, a term or a LIBSVM index that occurs only
in test rows leaves the training rows a column of zeros, which must not affect what is learnt.
"""

import numpy as np

from knnlab.arrays.column_types import ColumnTypes
from knnlab.arrays.types import Bools, Ints, Matrix, is_sparse, to_dense
from knnlab.records.splitting import ColumnUse

_CELLS_AT_ONCE = 2**22
_LARGEST_UNSCALED = 1e100  # Sums of the squares of larger values may overflow.


def count_nonzero(rows: Matrix) -> Ints:
    """Count the entries of each column that are not zero. A missing value is not zero."""
    if is_sparse(rows):
        return np.bincount(rows.indices, minlength=rows.shape[1])
    return np.asarray(np.count_nonzero(rows, axis=0))


def find_used_columns(rows: Matrix) -> Ints:
    """Return the positions of the columns that are not all zero, or of the first if all are."""
    used = np.flatnonzero(count_nonzero(rows))
    return used if len(used) else np.zeros(1, dtype=np.intp)


def take_columns(rows: Matrix, columns: Ints) -> Matrix:
    """Return those columns, given in rising order, without a copy if they are all there are."""
    if len(columns) == rows.shape[1]:
        return rows
    if is_sparse(rows):
        from knnlab.arrays.sparse import to_sparse_rows

        return to_sparse_rows(rows[:, columns])
    return rows.take(columns, axis=1)


def measure_column_use(features: Matrix, types: ColumnTypes, is_training: Bools) -> ColumnUse:
    """Count the columns that the training rows use, and say whether they are mostly zero."""
    train = np.flatnonzero(is_training)
    step = len(train) if is_sparse(features) else max(1, _CELLS_AT_ONCE // len(types))
    n_nonzero = np.zeros(len(types), dtype=np.int64)
    has_huge_values = False
    is_binary = True
    for start in range(0, len(train), step):
        rows = features[train[start : start + step]]
        n_nonzero += count_nonzero(rows)
        is_binary = is_binary and _has_only_bits(rows, types)
        if rows.dtype == np.float64:
            has_huge_values |= bool((abs(rows) > _LARGEST_UNSCALED).sum())

    is_used_number = types.is_numeric & (n_nonzero > 0)
    n_numeric = int(is_used_number.sum())
    n_terms = np.count_nonzero(n_nonzero) if types.is_text else 0
    n_categories = sum(
        len(np.unique(to_dense(features[:, [column]])[train]))
        for column in np.flatnonzero(types.is_categorical)
    )
    is_over_half_zero = 2 * int(n_nonzero[is_used_number].sum()) < n_numeric * len(train)
    return ColumnUse(
        n_numeric,
        n_columns=max(1, int(n_numeric + n_terms + n_categories)),
        mostly_zero=is_over_half_zero and not has_huge_values,
        is_binary=is_binary,
        has_categories=n_categories > 0,
    )


def _has_only_bits(rows: Matrix, types: ColumnTypes) -> bool:
    """Return whether every number is 0, 1 or missing. Categories and terms are not numbers."""
    if is_sparse(rows):
        return bool((rows.data[types.is_numeric[rows.indices]] == 1).all())
    for sample in (rows[:1], rows):  # The first row usually settles it.
        is_other = (sample != 0) & (sample != 1) & ~np.isnan(sample)
        if is_other.any(axis=0)[types.is_numeric].any():
            return False
    return True
