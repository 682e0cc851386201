"""Making outer parts harder on purpose: fewer training rows, and wrong labels.

Each part draws one random order for each, whatever the level. So a smaller sample lies inside a
larger one, and the flips of a lower level are among those of a higher.
"""

import math
from fractions import Fraction

import numpy as np
from numpy.random import RandomState

from knnlab.arrays.duplicates import factorize
from knnlab.arrays.types import Ints
from knnlab.errors import KnnlabError
from knnlab.tuning.parts import TRAINING, UNUSED, Folds


def _share_of(rows: int, share: float) -> int:
    return math.floor(rows * Fraction(repr(share)) + Fraction(1, 2))


def sample(labels: Ints, groups: Ints | None, rows: int, random: RandomState) -> Ints:
    """The positions, rising, of that many rows, or of the whole groups that come nearest to it."""
    labels = factorize(labels)[1]
    unit = np.arange(len(labels)) if groups is None else factorize(groups)[1]
    # A group counts for the rarest class that it holds.
    rarest_first = np.argsort(np.bincount(labels)[labels], kind="stable")
    classes = labels[rarest_first[np.unique(unit[rarest_first], return_index=True)[1]]]
    order = random.permutation(len(classes))
    order = order[np.argsort(classes[order], kind="stable")]
    classes, sizes = classes[order], np.bincount(unit)[order]
    before = np.cumsum(sizes) - sizes
    before -= before[np.searchsorted(classes, classes)]
    # Each class's units are spread evenly from 0 to 1, but one of each class comes first.
    place = (before + sizes / 2) / np.bincount(classes, sizes)[classes] * (before > 0)
    turn = np.lexsort((random.permutation(len(place)), place))
    last = int(np.abs(np.cumsum(sizes[turn]) - rows).argmin())
    return np.flatnonzero(np.isin(unit, order[turn[: last + 1]]))


def flipped(labels: Ints, train: Ints, share: float, random: RandomState) -> Ints:
    """(rows,): the labels, with that share of `train` moved to another of its classes."""
    classes, place = np.unique(labels[train], return_inverse=True)
    urgency, leap = random.random_sample((2, len(labels)))[:, train]
    chosen = np.argsort(urgency, kind="stable")[: _share_of(len(train), share)]
    steps = 1 + (leap[chosen] * (len(classes) - 1)).astype(int)
    result = labels.copy()
    result[train[chosen]] = classes[(place[chosen] + steps) % len(classes)]
    return result


def _wanted(size: float, rows: int) -> int:
    if size <= 1:
        return max(1, _share_of(rows, size))
    if size > rows:
        raise KnnlabError(
            f"split.train_size cannot be {size:,}: a split has only {rows:,} training rows. Lower "
            "it, or give a share such as 0.5."
        )
    return int(size)


def handicapped(
    outer: Folds,
    labels: Ints,
    groups: Ints | None,
    seed: int,
    train_size: float | None = None,
    label_noise: float = 0,
) -> Folds:
    """The same test rows with their true labels. Each part becomes a draw of its own."""
    folds, own_labels = np.full((len(outer), len(labels)), UNUSED, dtype=np.int32), []
    for part in outer:
        sampling, flipping = (RandomState([seed, part.number, use]) for use in (1, 2))
        train = part.train
        if train_size is not None:
            together = None if groups is None else groups[train]
            train = train[
                sample(labels[train], together, _wanted(train_size, len(train)), sampling)
            ]
        folds[part.number, train], folds[part.number, part.held] = TRAINING, 1
        if label_noise:
            own_labels.append(flipped(labels, train, label_noise, flipping))
    return Folds(folds, np.array(own_labels, dtype=labels.dtype), outer.repeats)
