"""Dealing rows into test sets and folds.

A dealing function takes the rows' `labels` (rows,), and their `groups` (rows,) or None.
It returns each row's fold from 1, or 0 for a row that is never held out.
"""

import math
from fractions import Fraction

import numpy as np
from numpy.random import RandomState

from knnlab.errors import KnnlabError
from knnlab.knn.parts import UNUSED, Parts
from knnlab.knn.twins import by_first_appearance
from knnlab.knn.types import Ints


def random_stream(seed: int, repeat: int) -> RandomState:
    return RandomState([seed, repeat])


def held_out_count(rows: int, ratio: float) -> int:
    """The ratio counts as written (0.35, not its float), and halves round up."""
    return min(rows - 1, max(1, math.floor(rows * Fraction(repr(ratio)) + Fraction(1, 2))))


def _members(values: Ints) -> list[Ints]:
    """The positions of each distinct value, in order of first appearance."""
    _, number = by_first_appearance(values)
    return np.split(np.argsort(number, kind="stable"), np.cumsum(np.bincount(number))[:-1])


def stratified(labels: Ints, groups: Ints | None, ratio: float, random: RandomState) -> Ints:
    if groups is not None:
        return _stratified_groups(by_first_appearance(labels)[1], groups, ratio, random)
    folds = np.zeros(len(labels), dtype=np.int32)
    for rows in _members(labels):
        folds[random.permutation(rows)[: held_out_count(len(rows), ratio)]] = 1
    return folds


def _stratified_groups(labels: Ints, groups: Ints, ratio: float, random: RandomState) -> Ints:
    """In random order, a group is held out if that brings the test set nearer to its quotas."""
    sizes = np.bincount(labels)
    wanted = np.array([held_out_count(size, ratio) for size in sizes.tolist()])
    taken = np.zeros_like(sizes)
    folds = np.zeros(len(labels), dtype=np.int32)
    members = _members(groups)
    least_harm, fallback = (True, math.inf), members[0]
    for number in random.permutation(len(members)):
        rows = members[number]
        classes, counts = np.unique(labels[rows], return_counts=True)
        empties = bool((taken[classes] + counts == sizes[classes]).any())
        harm = float((counts * (counts + 2 * (taken - wanted)[classes]) / sizes[classes]).sum())
        if harm < 0 and not empties:
            folds[rows] = 1
            taken[classes] += counts
        elif (empties, harm) < least_harm:
            least_harm, fallback = (empties, harm), rows
    if not folds.any() and len(members) > 1:  # Every group is far larger than the quotas.
        folds[fallback] = 1
    return folds


def first_rows(count: int, groups: Ints | None, ratio: float) -> Ints:
    """The first of `count` rows. With groups, the first groups that hold about as many."""
    folds = np.arange(count) < held_out_count(count, ratio)
    if groups is not None:
        _, number = by_first_appearance(groups)
        misses = np.abs(np.cumsum(np.bincount(number)) - folds.sum())[:-1]
        folds = number <= (misses.argmin() if len(misses) else -1)
    return folds.astype(np.int32)


def k_fold(labels: Ints, groups: Ints | None, count: int, random: RandomState) -> Ints:
    if groups is not None:
        return _k_fold_groups(by_first_appearance(labels)[1], groups, count, random)
    # One deal runs through all classes, so both the folds and each class's shares stay level.
    order = np.concatenate([random.permutation(rows) for rows in _members(labels)])
    folds = np.empty(len(labels), dtype=np.int32)
    folds[order] = np.arange(len(labels)) % count + 1
    return folds


def _k_fold_groups(labels: Ints, groups: Ints, count: int, random: RandomState) -> Ints:
    """Each group goes to the fold that has least of its classes, then to the smallest."""
    sizes = np.bincount(labels)
    taken = np.zeros((count, len(sizes)))
    totals = np.zeros(count)
    folds = np.empty(len(labels), dtype=np.int32)
    members = _members(groups)
    # Large groups first leave the small ones to level the folds; the jitter varies the repeats.
    urgency = np.array([len(rows) for rows in members]) * random.uniform(0.5, 1.5, len(members))
    for number in np.argsort(-urgency, kind="stable"):
        rows = members[number]
        classes, counts = np.unique(labels[rows], return_counts=True)
        crowding = (taken[:, classes] * (counts / sizes[classes])).sum(axis=1)
        fold = np.lexsort((totals, crowding))[0]
        taken[fold, classes] += counts
        totals[fold] += len(rows)
        folds[rows] = fold + 1
    return folds


def leave_one_out(labels: Ints, groups: Ints | None) -> Ints:
    number = np.arange(len(labels)) if groups is None else by_first_appearance(groups)[1]
    return (number + 1).astype(np.int32)


def _require_units(labels: Ints, groups: Ints | None, wanted: int, key: str) -> None:
    units = len(labels) if groups is None else len(np.unique(groups))
    if units < wanted:
        kind = "row" if groups is None else "group"
        fix = f"Set {key} to {units} or fewer." if units > 1 else f"More {kind}s are needed."
        raise KnnlabError(
            f"{key} needs {wanted} {kind}s to deal out, but there are only {units}. {fix}"
        )


def outer_parts(
    labels: Ints,
    groups: Ints | None,
    method: str,
    test_ratio: float = 0.3,
    folds: int = 5,
    repeats: int = 1,
    seed: int = 0,
) -> Parts:
    """The parts that the `split` keys ask for."""
    streams = [random_stream(seed, repeat) for repeat in range(repeats)]
    if method == "none":
        return Parts(np.zeros((1, len(labels)), dtype=np.int32))
    if method == "kfold":
        _require_units(labels, groups, folds, "split.folds")
        draws = [k_fold(labels, groups, folds, random) for random in streams]
    elif method == "stratified":
        draws = [stratified(labels, groups, test_ratio, random) for random in streams]
    else:
        order = slice(None, None, 1 if method == "first" else -1)
        draws = [
            first_rows(len(labels), None if groups is None else groups[order], test_ratio)[order]
        ]
    if not all(draw.any() for draw in draws):
        cause = "every class has a single row" if groups is None else "all rows are in one group"
        key = "data.label" if groups is None else "data.group"
        raise KnnlabError(f"No row can be held out for testing: {cause}. Check {key}.")
    return Parts(np.array(draws))


def inner_parts(
    outer: Parts,
    labels: Ints,
    groups: Ints | None,
    folds: int | str,
    repeats: int = 1,
    seed: int = 0,
) -> Parts:
    """The parts that the `cv` keys ask for: `repeats` draws for each outer part, in turn."""
    draws = np.full((len(outer), repeats, len(labels)), UNUSED, dtype=np.int32)
    for part in outer:
        own, together = labels[part.train], None if groups is None else groups[part.train]
        _require_units(own, together, folds if isinstance(folds, int) else 2, "cv.folds")
        for repeat, draw in enumerate(draws[part.number]):
            if isinstance(folds, int):
                draw[part.train] = k_fold(own, together, folds, random_stream(seed, repeat))
            else:
                draw[part.train] = leave_one_out(own, together)
    return Parts(draws.reshape(-1, len(labels)))
