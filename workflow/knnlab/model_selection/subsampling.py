"""Making splits harder on purpose, with fewer training rows or with wrong labels.

Each split draws one random order for its sample and one for its label noise, whatever their sizes.
So a smaller sample lies inside a larger one, and the rows flipped at a low noise level are among
those flipped at a higher one.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.random import RandomState

from knnlab.arrays.duplicates import factorize
from knnlab.arrays.types import Ints
from knnlab.errors import KnnlabError
from knnlab.model_selection.folds import round_share
from knnlab.model_selection.splits import ALWAYS_TRAINING, UNUSED, Splits
from knnlab.model_selection.time_splits import Timeline
from knnlab.records.splitting import Subsampling

# These go into the seeds, so that the sample and the noise are independent.
_SAMPLE_STREAM = 1
_NOISE_STREAM = 2


def subsample_and_flip(
    splits: Splits,
    labels: Ints,
    groups: Ints | None,
    settings: Subsampling,
    get_strata: Callable[[Ints], Ints] = np.asarray,
    timeline: Timeline | None = None,
) -> Splits:
    """Apply `split.train_size` and `split.label_noise`. The test rows and their labels stay.

    With a `timeline`, the sample is the latest rows.
    """
    repeats = []
    noisy_labels = []
    for split in splits:
        train = split.train
        if settings.train_size is not None and timeline:
            train = timeline.take_latest(train, _count_wanted_rows(settings.train_size, len(train)))
        elif settings.train_size is not None:
            random = RandomState([settings.seed, split.number, _SAMPLE_STREAM])
            train_groups = None if groups is None else groups[train]
            n_wanted = _count_wanted_rows(settings.train_size, len(train))
            train = train[draw_sample(get_strata(labels[train]), train_groups, n_wanted, random)]
        folds = np.full(len(labels), UNUSED, dtype=np.int32)
        folds[train] = ALWAYS_TRAINING
        folds[split.test] = 1  # Folds count from 1, and the test rows are the only fold.
        repeats.append(folds)
        if settings.label_noise:
            random = RandomState([settings.seed, split.number, _NOISE_STREAM])
            noisy_labels.append(flip_labels(labels, train, settings.label_noise, random))
    return replace(Splits.build(repeats, noisy_labels), original_repeats=splits.repeat_of_split)


def draw_sample(strata: Ints, groups: Ints | None, n_rows: int, random: RandomState) -> Ints:
    """Return the sorted positions of a stratified sample of that many rows.

    With groups, it has the whole groups that come nearest to that size. The *units*, which are the
    groups or else the rows, are put in one order, and the sample is the first of them.
    """
    _, strata = factorize(strata)
    unit_of_row = np.arange(len(strata)) if groups is None else factorize(groups)[1]
    # A group counts for the rarest stratum that it holds.
    rarest_first = np.argsort(np.bincount(strata)[strata], kind="stable")
    _, first_of_unit = np.unique(unit_of_row[rarest_first], return_index=True)
    stratum_of_unit = strata[rarest_first[first_of_unit]]

    units = random.permutation(len(stratum_of_unit))
    units = units[np.argsort(stratum_of_unit[units], kind="stable")]
    unit_strata = stratum_of_unit[units]
    unit_sizes = np.bincount(unit_of_row)[units]
    rows_before = np.cumsum(unit_sizes) - unit_sizes
    rows_before -= rows_before[np.searchsorted(unit_strata, unit_strata)]  # Within its stratum.
    # Each stratum's units are spread evenly from 0 to 1, except that its first unit is put at 0.
    stratum_sizes = np.bincount(unit_strata, unit_sizes)[unit_strata]
    priority = np.where(rows_before > 0, (rows_before + unit_sizes / 2) / stratum_sizes, 0)
    order = np.lexsort((random.permutation(len(units)), priority))
    n_units = int(np.abs(np.cumsum(unit_sizes[order]) - n_rows).argmin()) + 1
    return np.flatnonzero(np.isin(unit_of_row, units[order[:n_units]]))


def flip_labels(labels: Ints, train: Ints, share: float, random: RandomState) -> Ints:
    """Return all the labels, with a share of the training rows given another training class."""
    classes, class_of_row = np.unique(labels[train], return_inverse=True)
    # Every row gets its two numbers, so that they do not depend on which rows were sampled.
    priority, choice_of_class = random.random_sample((2, len(labels)))[:, train]
    flipped = np.argsort(priority, kind="stable")[: round_share(len(train), share)]
    shifts = 1 + (choice_of_class[flipped] * (len(classes) - 1)).astype(int)
    noisy = labels.copy()
    noisy[train[flipped]] = classes[(class_of_row[flipped] + shifts) % len(classes)]
    return noisy


def _count_wanted_rows(train_size: float, n_rows: int) -> int:
    """Return the sample's size. A `train_size` up to 1 is a share, and a larger one a count."""
    if train_size <= 1:
        return max(1, round_share(n_rows, train_size))
    if train_size > n_rows:
        raise KnnlabError(
            f"split.train_size cannot be {train_size:,}: a split has only {n_rows:,} training "
            "rows. Lower it, or give a fraction such as 0.5."
        )
    return int(train_size)
