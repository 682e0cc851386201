"""Splits as flat arrays, which can be saved."""

from dataclasses import dataclass, replace
from itertools import islice
from typing import ClassVar

import numpy as np

from knnlab.arrays.types import Ints, Numbers
from knnlab.model_selection.splits import FoldRepeat, Splits


@dataclass(frozen=True)
class StoredSplits:
    """The arrays that hold some `Splits`.

    If every repeat has folds, `folds` is (repeats, rows). Otherwise it is empty: `rows` then holds
    each split's training rows and test rows end to end, `sizes` (splits, 2) their numbers, and
    `splits_per_repeat` says how the splits are grouped. With label noise, `labels` has the distinct
    sets of labels, and `labels_of_repeat` says which each repeat learns from.
    """

    FILE_STEM: ClassVar[str] = "folds"

    folds: Ints
    rows: Ints
    sizes: Ints
    splits_per_repeat: Ints
    labels: Numbers
    labels_of_repeat: Ints
    original_repeats: Ints

    @classmethod
    def from_splits(cls, splits: Splits) -> "StoredSplits":
        """Flatten the splits."""
        folds = [repeat.folds for repeat in splits.repeats if isinstance(repeat, FoldRepeat)]
        listed = [] if len(folds) == len(splits.repeats) else list(splits)
        row_lists = [rows for split in listed for rows in (split.train, split.test)]

        # The CV repeats of one train/test split share its labels, which are stored once.
        labels: list[Numbers] = []
        labels_of_repeat = []
        for repeat in splits.repeats:
            if repeat.noisy_y is not None:
                if not labels or repeat.noisy_y is not labels[-1]:
                    labels.append(repeat.noisy_y)
                labels_of_repeat.append(len(labels) - 1)
        return cls(
            folds=np.array([] if listed else folds, dtype=np.int32),
            rows=np.concatenate([np.empty(0, dtype=np.int64), *row_lists]),
            sizes=np.array(list(map(len, row_lists)), dtype=np.int64).reshape(-1, 2),
            splits_per_repeat=np.array(list(map(len, splits.repeats))),
            labels=np.array(labels),
            labels_of_repeat=np.array(labels_of_repeat, dtype=np.int64),
            original_repeats=splits.original_repeats,
        )

    def to_splits(self) -> Splits:
        """Rebuild the splits."""
        distinct_labels = list(self.labels)
        noisy_labels = [distinct_labels[position] for position in self.labels_of_repeat]
        if len(self.folds):
            splits = Splits.build(self.folds, noisy_labels)
        else:
            row_lists = np.split(self.rows, np.cumsum(self.sizes)[:-1])
            pairs = zip(row_lists[::2], row_lists[1::2], strict=True)
            repeats = [list(islice(pairs, n_splits)) for n_splits in self.splits_per_repeat]
            splits = Splits.build(repeats, noisy_labels)
        return replace(splits, original_repeats=self.original_repeats)
