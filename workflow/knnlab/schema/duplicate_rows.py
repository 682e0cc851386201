"""Telling copied rows, as oversampling makes, from rows that are equal by chance."""

import numpy as np

from knnlab.arrays.duplicates import factorize_rows
from knnlab.arrays.types import Ints, Numbers, is_sparse

_LEAST_SHARE, _TIMES_CHANCE, _LARGEST_SET = 0.05, 10, 0.02
_FEWEST_COPIES = 10
_LEAST_MEASURED, _MEASURED_SHARE = 10, 0.8


def _shuffled_twins(features: Numbers, labels: Ints) -> Ints:
    """The rows that are equal once each column is shuffled within each class."""
    random, by_class = np.random.RandomState(0), np.argsort(labels, kind="stable")
    duplicate_ids: Ints = labels[by_class]
    short = labels.astype(np.int16)  # NumPy sorts these by radix.
    for start in range(0, features.shape[1], 16):
        shuffled = [duplicate_ids]
        for column in np.ascontiguousarray(features[:, start : start + 16].T):
            order = random.permutation(len(labels))
            shuffled.append(column[order[np.argsort(short[order], kind="stable")]])
        first, duplicate_ids = factorize_rows(np.column_stack(shuffled))
        if len(first) == len(labels):
            break
    return duplicate_ids


def _are_measured(rows: Numbers) -> bool:
    """Whether two columns each tell nearly all of these distinct rows apart.

    Then no rows are equal by chance, although shuffling few values among many copies makes some.
    """
    rows = rows[:: max(1, len(rows) // 1000)]
    telling = (len(np.unique(column)) >= _MEASURED_SHARE * len(rows) for column in rows.T)
    return len(rows) >= _LEAST_MEASURED and sum(telling) >= 2


def may_have_copies(duplicate_ids: Ints) -> bool:
    """Return whether enough rows repeat for `has_copies` to be true of some subset of them."""
    sizes = np.bincount(duplicate_ids)
    return bool(sizes[sizes > 1].sum() >= _FEWEST_COPIES)


def has_copies(features: Numbers, labels: Ints, duplicate_ids: Ints) -> bool:
    """Whether many more rows repeat, in features and label, than the columns' values explain.

    `twins` (rows,) number the distinct rows of `features` (rows, features) from 0.
    """
    if duplicate_ids.max() + 1 > (1 - _LEAST_SHARE / 2) * len(duplicate_ids):
        return False
    keys = duplicate_ids.astype(np.int64) * (int(labels.max()) + 1) + labels
    sizes = np.sort(np.unique(keys, return_counts=True)[1])
    repeated = sizes[sizes > 1].sum()
    if repeated < max(_LEAST_SHARE * len(labels), _FEWEST_COPIES):
        return False
    if is_sparse(features):  # Documents are not equal by chance, unless they are empty.
        filled = np.diff(features.indptr) > 0  # type: ignore[attr-defined]
        sizes = np.unique(keys[filled], return_counts=True)[1]
        return bool(sizes[sizes > 1].sum() >= _LEAST_SHARE * len(labels))
    # A large set is a usual value, such as all zeros, unless it is one of several measured rows.
    is_small = sizes[-1] <= _LARGEST_SET * len(labels)
    firsts, is_usual = np.unique(duplicate_ids, return_index=True)[1], sizes[-1] > 2 * sizes[-3:][0]
    if (is_small or not is_usual) and _are_measured(features[firsts]):
        return True
    if not is_small:
        return False
    by_chance = np.bincount(_shuffled_twins(features, labels))
    return bool(repeated >= _TIMES_CHANCE * by_chance[by_chance > 1].sum())
