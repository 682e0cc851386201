"""Dealing rows into test sets and folds.

A dealing function takes the rows' `labels` (rows,), and their `groups` (rows,) or None.
It returns each row's fold from 1, or 0 for a row that is never held out.
"""

import itertools
import math
from fractions import Fraction

import numpy as np
from numpy.random import RandomState

from knnlab.arrays.duplicates import factorize
from knnlab.arrays.types import Ints
from knnlab.errors import KnnlabError
from knnlab.tuning.parts import UNUSED, Folds, Parts


def random_stream(seed: int, repeat: int) -> RandomState:
    return RandomState([seed, repeat])


def held_out_count(rows: int, ratio: float) -> int:
    """The ratio counts as written (0.35, not its float), and halves round up."""
    return min(rows - 1, max(1, math.floor(rows * Fraction(repr(ratio)) + Fraction(1, 2))))


def _members(values: Ints) -> list[Ints]:
    """The positions of each distinct value, in order of first appearance."""
    _, number = factorize(values)
    return np.split(np.argsort(number, kind="stable"), np.cumsum(np.bincount(number))[:-1])


def stratified(labels: Ints, groups: Ints | None, ratio: float, random: RandomState) -> Ints:
    if groups is not None:
        return _stratified_groups(factorize(labels)[1], groups, ratio, random)
    folds = np.zeros(len(labels), dtype=np.int32)
    for rows in _members(labels):
        folds[random.permutation(rows)[: held_out_count(len(rows), ratio)]] = 1
    return folds


def _class_counts(labels: Ints, groups: Ints) -> tuple[Ints, list[list[tuple[int, int]]]]:
    """Each row's group, numbered by first appearance, and each group's (class, rows) pairs."""
    first, number = factorize(groups)
    classes = int(labels.max()) + 1
    cells, counts = np.unique(number * classes + labels, return_counts=True)
    pairs = list(zip((cells % classes).tolist(), counts.tolist(), strict=True))
    starts = np.searchsorted(cells // classes, np.arange(len(first) + 1)).tolist()
    return number, [pairs[start:stop] for start, stop in itertools.pairwise(starts)]


def _stratified_groups(labels: Ints, groups: Ints, ratio: float, random: RandomState) -> Ints:
    """In random order, a group is held out if that brings the test set nearer to its quotas."""
    sizes = np.bincount(labels).tolist()
    wanted, taken = [held_out_count(size, ratio) for size in sizes], [0] * len(sizes)
    number, members = _class_counts(labels, groups)
    held = np.zeros(len(members), dtype=np.int32)
    least_harm, fallback = (True, math.inf), 0
    for group in random.permutation(len(members)).tolist():
        own = members[group]
        empties = any(taken[c] + n == sizes[c] for c, n in own)
        harms = [n * (n + 2 * (taken[c] - wanted[c])) / sizes[c] for c, n in own]
        harm = float(np.sum(harms)) if harms[1:] else harms[0]
        if harm < 0 and not empties:
            held[group] = 1
            for c, n in own:
                taken[c] += n
        elif (empties, harm) < least_harm:
            least_harm, fallback = (empties, harm), group
    if not held.any() and len(members) > 1:  # Every group is far larger than the quotas.
        held[fallback] = 1
    return held[number]


def first_rows(count: int, groups: Ints | None, ratio: float) -> Ints:
    """The first of `count` rows. With groups, the first groups that hold about as many."""
    folds = np.arange(count) < held_out_count(count, ratio)
    if groups is not None:
        _, number = factorize(groups)
        misses = np.abs(np.cumsum(np.bincount(number)) - folds.sum())[:-1]
        folds = number <= (misses.argmin() if len(misses) else -1)
    return folds.astype(np.int32)


def k_fold(labels: Ints, groups: Ints | None, count: int, random: RandomState) -> Ints:
    if groups is not None:
        return _k_fold_groups(factorize(labels)[1], groups, count, random)
    # One deal runs through all classes, so both the folds and each class's shares stay level.
    order = np.concatenate([random.permutation(rows) for rows in _members(labels)])
    folds = np.empty(len(labels), dtype=np.int32)
    folds[order] = np.arange(len(labels)) % count + 1
    return folds


def _k_fold_groups(labels: Ints, groups: Ints, count: int, random: RandomState) -> Ints:
    """Each group goes to the fold that has least of its classes, then to the smallest."""
    sizes = np.bincount(labels).tolist()
    taken, totals = [[0] * count for _ in sizes], [0] * count
    number, members = _class_counts(labels, groups)
    folds, rows = np.empty(len(members), dtype=np.int32), np.bincount(number)
    # Large groups first leave the small ones to level the folds; the jitter varies the repeats.
    urgency = rows * random.uniform(0.5, 1.5, len(members))
    for group in np.argsort(-urgency, kind="stable").tolist():
        own = members[group]
        crowding = taken[own[0][0]]
        if own[1:]:
            crowding = np.sum(
                [np.multiply(taken[c], n / sizes[c]) for c, n in own], axis=0
            ).tolist()
        *_, fold = min(zip(crowding, totals, range(count), strict=True))
        for c, n in own:
            taken[c][fold] += n
            totals[fold] += n
        folds[group] = fold + 1
    return folds[number]


def leave_one_out(labels: Ints, groups: Ints | None) -> Ints:
    number = np.arange(len(labels)) if groups is None else factorize(groups)[1]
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
) -> Folds:
    """The parts that the `split` keys ask for."""
    streams = [random_stream(seed, repeat) for repeat in range(repeats)]
    if method == "none":
        return Folds(np.zeros((1, len(labels)), dtype=np.int32))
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
    return Folds(np.array(draws))


def require_known_class(parts: Parts, labels: Ints) -> None:
    """Some held-out row must be of a class that its part trains on."""
    if len(parts.draws[0].held) and not any(
        np.isin(labels[part.held], labels[part.train]).any() for part in parts
    ):
        raise KnnlabError(
            "No test row is of a class that the training rows have, so every answer would be "
            "wrong. Is the file sorted by class, or is each class one group? Use split.method: "
            "stratified, or check data.group."
        )


def inner_parts(
    outer: Folds,
    labels: Ints,
    groups: Ints | None,
    folds: int | str,
    repeats: int = 1,
    seed: int = 0,
) -> Folds:
    """The parts that the `cv` keys ask for: `repeats` draws for each outer part, in turn."""
    draws = np.full((len(outer), repeats, len(labels)), UNUSED, dtype=np.int32)
    for part in outer:
        own = part.labels(labels)[part.train]
        together = None if groups is None else groups[part.train]
        _require_units(own, together, folds if isinstance(folds, int) else 2, "cv.folds")
        for repeat, draw in enumerate(draws[part.number]):
            if isinstance(folds, int):
                draw[part.train] = k_fold(own, together, folds, random_stream(seed, repeat))
            else:
                draw[part.train] = leave_one_out(own, together)
    return Folds(draws.reshape(-1, len(labels)), outer.labels)
