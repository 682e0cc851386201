"""Making the splits that the `split` and `cv` keys ask for."""

from collections.abc import Callable

import numpy as np
from numpy.random import RandomState

from knnlab.arrays.types import Ints, Numbers
from knnlab.errors import KnnlabError
from knnlab.model_selection import folds
from knnlab.model_selection.splits import UNUSED, Splits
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
    match settings.method:
        case "none":
            return Splits.train_on_all(n_rows)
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


def make_cv_splits(
    test_splits: Splits,
    y: Numbers,
    get_strata: Callable[[Numbers], Ints],
    groups: Ints | None,
    settings: FoldSettings,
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
            else:
                random = RandomState([settings.seed, repeat])
                fold_of_row[split.train] = folds.assign_folds(strata, train_groups, n_folds, random)
            repeats.append(fold_of_row)
            if split.noisy_y is not None:
                noisy_labels.append(split.noisy_y)
    return Splits.build(repeats, noisy_labels)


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
