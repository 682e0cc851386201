"""Assigning rows to a test set or to folds.

Each function takes the rows' `strata`, whose shares it keeps, and their `groups` or None. A group's
rows stay together. It returns each row's fold from 1, or 0 for a row that is never tested.
"""

import itertools
import math
from fractions import Fraction

import numpy as np
from numpy.random import RandomState

from knnlab.arrays.duplicates import factorize
from knnlab.arrays.types import Floats, Ints

# For one group, the pairs of a stratum and the group's number of rows in it.
_GroupContent = list[tuple[int, int]]


def round_share(n_rows: int, share: float) -> int:
    """Return a share of some rows, with halves rounded up.

    The share counts as the decimal that was written, such as 0.35, and not as the nearest float.
    """
    return math.floor(n_rows * Fraction(repr(share)) + Fraction(1, 2))


def count_test_rows(n_rows: int, test_ratio: float) -> int:
    """Return how many of some rows are tested: at least one, if that leaves one to train on."""
    return min(n_rows - 1, max(1, round_share(n_rows, test_ratio)))


def draw_test_set(
    strata: Ints, groups: Ints | None, test_ratio: float, random: RandomState, carries: bool = False
) -> Ints:
    """Put a random share of each stratum in fold 1.

    Each stratum's share is rounded on its own, unless it `carries` its remainder to the next.
    """
    _, strata = factorize(strata)
    sizes = np.bincount(strata).tolist()
    quotas = [count_test_rows(size, test_ratio) for size in sizes]
    if carries:
        n_seen = n_taken = 0
        for stratum in np.argsort(sizes, kind="stable").tolist():
            n_seen += sizes[stratum]
            n_due = round_share(n_seen, test_ratio) - n_taken
            quotas[stratum] = min(sizes[stratum] - 1, max(1, n_due))
            n_taken += quotas[stratum]
    if groups is not None:
        return _draw_test_groups(strata, groups, quotas, random)
    folds = np.zeros(len(strata), dtype=np.int32)
    for rows, quota in zip(_list_members(strata), quotas, strict=True):
        folds[random.permutation(rows)[:quota]] = 1
    return folds


def take_first_rows(n_rows: int, groups: Ints | None, test_ratio: float) -> Ints:
    """Put the first share of the rows in fold 1, or the first groups that hold about as many."""
    n_test = count_test_rows(n_rows, test_ratio)
    if groups is None:
        return (np.arange(n_rows) < n_test).astype(np.int32)
    _, group_of_row = factorize(groups)
    # The last group is never taken, so that some rows are left to train on.
    errors = np.abs(np.cumsum(np.bincount(group_of_row)) - n_test)[:-1]
    last_group = errors.argmin() if len(errors) else -1
    return (group_of_row <= last_group).astype(np.int32)


def assign_folds(strata: Ints, groups: Ints | None, n_folds: int, random: RandomState) -> Ints:
    """Assign the rows to stratified folds at random."""
    if groups is not None:
        return _assign_groups_to_folds(factorize(strata)[1], groups, n_folds, random)
    # Going round the folds without starting again for each stratum keeps their sizes level too.
    order = np.concatenate([random.permutation(rows) for rows in _list_members(strata)])
    folds = np.empty(len(strata), dtype=np.int32)
    folds[order] = np.arange(len(strata)) % n_folds + 1
    return folds


def take_last_of_strata(strata: Ints, groups: Ints | None, test_ratio: float) -> Ints:
    """Put the last share of each stratum in fold 1, without shuffling."""
    places, sizes = _place_in_strata(strata, groups)
    distinct, size_of_row = np.unique(sizes, return_inverse=True)
    quotas = np.array([count_test_rows(size, test_ratio) for size in distinct.tolist()])
    return np.asarray(places > sizes - quotas[size_of_row], dtype=np.int32)


def assign_contiguous_folds(strata: Ints, groups: Ints | None, n_folds: int) -> Ints:
    """Cut each stratum into runs of rows, one for each fold. Tiny strata may fill fewer folds."""
    places, sizes = _place_in_strata(strata, groups)
    _, folds = np.unique((places * n_folds // sizes), return_inverse=True)
    if not folds.any() and strata.any():
        return assign_contiguous_folds(np.zeros_like(strata), groups, n_folds)
    return (folds + 1).astype(np.int32)


def _place_in_strata(strata: Ints, groups: Ints | None) -> tuple[Floats, Ints]:
    """Return how many of its stratum's rows lie before each row's middle, and that stratum's size.

    A group counts as one long row, which has the place and the stratum of its first.
    """
    first_rows, unit_of_row = factorize(np.arange(len(strata)) if groups is None else groups)
    unit_sizes = np.bincount(unit_of_row)
    places = np.empty(len(first_rows))
    sizes = np.empty(len(first_rows), dtype=np.int64)
    for units in _list_members(strata[first_rows]):
        places[units] = np.cumsum(unit_sizes[units]) - unit_sizes[units] / 2
        sizes[units] = unit_sizes[units].sum()
    return places[unit_of_row], sizes[unit_of_row]


def leave_one_out(n_rows: int, groups: Ints | None) -> Ints:
    """Give each row, or each group, a fold of its own."""
    units = np.arange(n_rows) if groups is None else factorize(groups)[1]
    return (units + 1).astype(np.int32)


def _list_members(strata: Ints) -> list[Ints]:
    """Return each stratum's rows, in order of first appearance, so that names do not matter."""
    _, codes = factorize(strata)
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])


def _describe_groups(strata: Ints, groups: Ints) -> tuple[Ints, list[_GroupContent]]:
    """Return each row's group, numbered by first appearance, and each group's content."""
    first_rows, group_of_row = factorize(groups)
    n_strata = int(strata.max()) + 1
    cells, sizes = np.unique(group_of_row * n_strata + strata, return_counts=True)
    pairs = list(zip((cells % n_strata).tolist(), sizes.tolist(), strict=True))
    starts = np.searchsorted(cells // n_strata, np.arange(len(first_rows) + 1)).tolist()
    return group_of_row, [pairs[start:stop] for start, stop in itertools.pairwise(starts)]


def _draw_test_groups(strata: Ints, groups: Ints, quotas: list[int], random: RandomState) -> Ints:
    """Go through the groups in random order, and test each that brings the set nearer its quotas.

    The distance from the quotas is the sum over the strata of (taken - quota)² / size. No group is
    taken that would leave a stratum without training rows.
    """
    sizes = np.bincount(strata).tolist()
    taken = [0] * len(sizes)
    group_of_row, contents = _describe_groups(strata, groups)
    fold_of_group = np.zeros(len(contents), dtype=np.int32)
    least_harm = (True, math.inf)
    least_harmful_group = 0
    for group in random.permutation(len(contents)).tolist():
        content = contents[group]
        empties_stratum = any(taken[stratum] + n == sizes[stratum] for stratum, n in content)
        changes = [
            n * (n + 2 * (taken[stratum] - quotas[stratum])) / sizes[stratum]
            for stratum, n in content
        ]
        change = float(np.sum(changes)) if len(changes) > 1 else changes[0]
        if change < 0 and not empties_stratum:
            fold_of_group[group] = 1
            for stratum, n in content:
                taken[stratum] += n
        elif (empties_stratum, change) < least_harm:
            least_harm = (empties_stratum, change)
            least_harmful_group = group
    if not fold_of_group.any() and len(contents) > 1:  # Every group is far larger than the quotas.
        fold_of_group[least_harmful_group] = 1
    return fold_of_group[group_of_row]


def _assign_groups_to_folds(strata: Ints, groups: Ints, n_folds: int, random: RandomState) -> Ints:
    """Give each group to the fold that has least of its strata, and of equals to the smallest."""
    sizes = np.bincount(strata).tolist()
    taken = [[0] * n_folds for _ in sizes]  # For each stratum, its rows in each fold.
    fold_sizes = [0] * n_folds
    group_of_row, contents = _describe_groups(strata, groups)
    fold_of_group = np.empty(len(contents), dtype=np.int32)
    # Large groups go first, so that the small ones can level the folds. The jitter varies repeats.
    jittered_sizes = np.bincount(group_of_row) * random.uniform(0.5, 1.5, len(contents))
    for group in np.argsort(-jittered_sizes, kind="stable").tolist():
        content = contents[group]
        if len(content) == 1:
            crowding = taken[content[0][0]]
        else:
            weighted = [np.multiply(taken[stratum], n / sizes[stratum]) for stratum, n in content]
            crowding = np.sum(weighted, axis=0).tolist()
        _, _, fold = min(zip(crowding, fold_sizes, range(n_folds), strict=True))
        for stratum, n in content:
            taken[stratum][fold] += n
            fold_sizes[fold] += n
        fold_of_group[group] = fold + 1
    return fold_of_group[group_of_row]
