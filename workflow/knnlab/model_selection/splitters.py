"""Making the splits that the `split` and `cv` keys ask for."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import RandomState

from knnlab.arrays.types import Bools, Ints, Numbers
from knnlab.errors import KnnlabError
from knnlab.model_selection import folds
from knnlab.model_selection.splits import UNUSED, Splits
from knnlab.model_selection.time_splits import Timeline
from knnlab.records.splitting import FoldSettings, SplitSettings


def make_test_splits(
    strata: Ints, groups: Ints | None, settings: SplitSettings, are_classes: bool = True
) -> Splits:
    """Make the train/test splits.

    Each repeat has its own random stream, so adding repeats does not change the earlier ones.
    Unless the strata `are_classes`, they are many and small, and so are not rounded one by one.
    """
    n_rows = len(strata)
    streams = [RandomState([settings.seed, repeat]) for repeat in range(settings.repeats)]
    if not (settings.shuffle or are_classes):
        strata = np.zeros(n_rows, dtype=np.int64)  # Fine strata would break up the runs of rows.
    match settings.method:
        case "none":
            return Splits.train_on_all(n_rows)
        case "kfold" if not settings.shuffle:
            _require_enough_units(n_rows, groups, settings.folds, "split.folds")
            repeats = [folds.assign_contiguous_folds(strata, groups, settings.folds)]
        case "stratified" if not settings.shuffle:
            repeats = [folds.take_last_of_strata(strata, groups, settings.test_ratio)]
        case "kfold":
            _require_enough_units(n_rows, groups, settings.folds, "split.folds")
            repeats = [
                folds.assign_folds(strata, groups, settings.folds, random) for random in streams
            ]
        case "stratified":
            ratio = settings.test_ratio
            repeats = [
                folds.draw_test_set(strata, groups, ratio, random, carries=not are_classes)
                for random in streams
            ]
        case "first":
            repeats = [folds.take_first_rows(n_rows, groups, settings.test_ratio)]
        case _:  # "last"
            reversed_groups = None if groups is None else groups[::-1]
            repeats = [folds.take_first_rows(n_rows, reversed_groups, settings.test_ratio)[::-1]]
    # Each repeat holds a fold number for each row, which is 0 for a row that is never tested.
    if not all(repeat.any() for repeat in repeats):
        if groups is None:
            cause = "every class has a single row. Check data.label"
        else:
            cause = "all rows are in one group. Check data.group"
        raise KnnlabError(f"No row can be held out for testing: {cause}.")
    return Splits.build(repeats)


def make_forward_test_splits(
    timeline: Timeline, is_in_test_file: Bools, settings: SplitSettings
) -> Splits:
    """Make the train/test splits of rows in time order."""
    rows = np.arange(len(timeline.times))
    match settings.method:
        case "none":
            return Splits.train_on_all(len(rows))
        case "test_path":
            pairs = [timeline.separate(rows[~is_in_test_file], rows[is_in_test_file])]
        case "kfold":
            pairs = timeline.walk_forward(rows, settings.folds, "split.folds")
        case _:
            pairs = timeline.hold_out_latest(rows, settings.test_ratio)
    return Splits.build([pairs])


def make_forward_cv_splits(test_splits: Splits, timeline: Timeline, n_folds: int) -> Splits:
    """Walk forward through each train/test split's training rows."""
    repeats = [timeline.walk_forward(split.train, n_folds, "cv.folds") for split in test_splits]
    noisy_labels = [split.noisy_y for split in test_splits if split.noisy_y is not None]
    return Splits.build(repeats, noisy_labels)


def make_cv_splits(
    test_splits: Splits,
    y: Numbers,
    get_strata: Callable[[Numbers], Ints],
    groups: Ints | None,
    settings: FoldSettings,
    shuffle: bool = True,
) -> Splits:
    """Make the CV repeats of each train/test split's training rows, one split after another."""
    repeats = []
    noisy_labels = []
    for split in test_splits:
        strata = get_strata(split.get_labels(y)[split.train])
        train_groups = None if groups is None else groups[split.train]
        n_folds = settings.folds if isinstance(settings.folds, int) else None  # None: "loo".
        _require_enough_units(len(strata), train_groups, n_folds or 2, "cv.folds")
        for repeat in range(settings.repeats):
            fold_of_row = np.full(len(y), UNUSED, dtype=np.int32)
            if n_folds is None:
                fold_of_row[split.train] = folds.leave_one_out(len(strata), train_groups)
            elif not shuffle:
                fold_of_row[split.train] = folds.assign_contiguous_folds(
                    strata, train_groups, n_folds
                )
            else:
                random = RandomState([settings.seed, repeat])
                fold_of_row[split.train] = folds.assign_folds(strata, train_groups, n_folds, random)
            repeats.append(fold_of_row)
            if split.noisy_y is not None:
                noisy_labels.append(split.noisy_y)
    return Splits.build(repeats, noisy_labels)


def make_contiguous_cv_splits(
    test_splits: Splits, y: Numbers, are_classes: bool, groups: Ints | None, settings: FoldSettings
) -> Splits:
    """Make CV folds of contiguous rows. Only classes are stratified."""
    get_strata = np.asarray if are_classes else partial(np.zeros_like, dtype=np.int64)
    return make_cv_splits(test_splits, y, get_strata, groups, settings, shuffle=False)


def require_known_class(splits: Splits, labels: Ints) -> None:
    """Raise an error unless some test row is of a class that its split trains on."""
    if len(splits.repeats[0].test_rows) == 0:
        return
    if not any(np.isin(labels[split.test], labels[split.train]).any() for split in splits):
        raise KnnlabError(
            "No test row is of a class that the training rows have, so every prediction would be "
            "wrong. Is the file sorted by class, or is each class one group? Use split.method: "
            "stratified, or check data.group."
        )


def _require_enough_units(n_rows: int, groups: Ints | None, n_folds: int, key: str) -> None:
    """Raise an error unless there is a row, or a group, for each fold."""
    n_units = n_rows if groups is None else len(np.unique(groups))
    if n_units < n_folds:
        units = "rows" if groups is None else "groups"
        fix = f"Set {key} to {n_units} or fewer." if n_units > 1 else f"More {units} are needed."
        raise KnnlabError(f"{key} needs {n_folds} {units}, but there are only {n_units}. {fix}")
