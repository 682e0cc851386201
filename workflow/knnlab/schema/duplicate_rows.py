"""Telling copied rows, as oversampling makes, from rows that are equal by chance."""

import numpy as np

from knnlab.arrays.duplicates import factorize_rows
from knnlab.arrays.types import Ints, Matrix, Numbers, is_sparse

_MIN_REPEATED_ROWS = 10
_MIN_REPEATED_SHARE = 0.05
_TIMES_CHANCE = 10  # How many more rows must repeat than in shuffled columns.
_MAX_SET_SHARE = 0.02  # A larger set of equal rows is a usual value, such as all zeros.
_MIN_MEASURED_ROWS = 10
_MIN_DISTINCT_SHARE = 0.8  # Of the values in a column of measurements.
_SAMPLED_ROWS = 1000
_COLUMNS_AT_ONCE = 16
_N_STRATA = 10


def count_repeated_rows(ids: Ints) -> int:
    """Return how many rows share their value in `ids` (rows,) with another row."""
    sizes = np.bincount(ids)
    return int(sizes[sizes > 1].sum())


def _find_duplicates_by_chance(features: Numbers, labels: Ints) -> Ints:
    """Number the distinct rows that result when each column is shuffled within each class."""
    random = np.random.RandomState(0)
    duplicate_ids: Ints = np.sort(labels)
    short_labels = labels.astype(np.int16)  # NumPy sorts these by radix.
    for start in range(0, features.shape[1], _COLUMNS_AT_ONCE):
        shuffled = [duplicate_ids]
        for column in np.ascontiguousarray(features[:, start : start + _COLUMNS_AT_ONCE].T):
            order = random.permutation(len(labels))
            shuffled.append(column[order[np.argsort(short_labels[order], kind="stable")]])
        first_rows, duplicate_ids = factorize_rows(np.column_stack(shuffled))
        if len(first_rows) == len(labels):
            break
    return duplicate_ids


def _are_measured(distinct_rows: Numbers) -> bool:
    """Return whether two columns each tell nearly all of these rows apart.

    Then no rows are equal by chance, although shuffling few values among many copies makes some.
    """
    rows = distinct_rows[:: max(1, len(distinct_rows) // _SAMPLED_ROWS)]
    if len(rows) < _MIN_MEASURED_ROWS:
        return False
    return sum(len(np.unique(column)) >= _MIN_DISTINCT_SHARE * len(rows) for column in rows.T) >= 2


def may_have_excess_duplicates(duplicate_ids: Ints) -> bool:
    """Return whether enough rows repeat for some subset of them to have excess duplicates."""
    return count_repeated_rows(duplicate_ids) >= _MIN_REPEATED_ROWS


def has_excess_duplicates(
    features: Matrix, y: Numbers, duplicate_ids: Ints, are_classes: bool = True
) -> bool:
    """Return whether many more rows repeat, in features and label, than chance explains.

    `duplicate_ids` (rows,) number the distinct rows of `features` (rows, features) from 0.
    """
    n_rows = len(y)
    if duplicate_ids.max() + 1 > (1 - _MIN_REPEATED_SHARE / 2) * n_rows:
        return False
    labels = np.unique(y, return_inverse=True)[1]
    keys = duplicate_ids.astype(np.int64) * (int(labels.max()) + 1) + labels
    set_sizes = np.sort(np.unique(keys, return_counts=True)[1])
    n_repeated = set_sizes[set_sizes > 1].sum()
    if n_repeated < max(_MIN_REPEATED_SHARE * n_rows, _MIN_REPEATED_ROWS):
        return False
    if is_sparse(features):  # Documents are not equal by chance, unless they are empty.
        is_filled = np.diff(features.indptr) > 0
        set_sizes = np.unique(keys[is_filled], return_counts=True)[1]
        return bool(set_sizes[set_sizes > 1].sum() >= _MIN_REPEATED_SHARE * n_rows)

    # A large set is a usual value, unless it is one of several sets of measured rows.
    has_large_set = set_sizes[-1] > _MAX_SET_SHARE * n_rows
    third_largest = set_sizes[-3:][0]
    if has_large_set and set_sizes[-1] > 2 * third_largest:
        return False
    _, first_rows = np.unique(duplicate_ids, return_index=True)
    if _are_measured(features[first_rows]):
        return True
    if has_large_set:
        return False
    if not are_classes:  # A number, or a set of labels, may be one row's alone.
        labels = labels * _N_STRATA // (labels.max() + 1)
    n_by_chance = count_repeated_rows(_find_duplicates_by_chance(features, labels))
    return bool(n_repeated >= _TIMES_CHANCE * n_by_chance)
