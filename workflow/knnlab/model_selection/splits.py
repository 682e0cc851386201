"""Splits of the rows into training and test rows, for testing and for cross-validation alike.

In cross-validation, a split's test rows are a validation fold. Wherever results are kept for test
rows, those of all the splits are laid end to end, and an `offset` says where a split's own begin.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from knnlab.arrays.types import Bools, Floats, Ints, Numbers
from knnlab.records.splitting import SplitSizes
from knnlab.search.neighbours import RowValues

UNUSED = -1  # The fold of a row that takes no part.
ALWAYS_TRAINING = 0  # The fold of a row that is never tested.


@dataclass(frozen=True)
class Split:
    """The sorted numbers of the rows to `train` on and to `test`. Splits are numbered from 0.

    With label noise, `noisy_y` has the labels of all the rows as this split takes them to be.
    """

    number: int
    train: Ints
    test: Ints
    offset: int
    noisy_y: Numbers | None = None

    @property
    def test_span(self) -> slice:
        """The positions of its test rows among those of all the splits."""
        return slice(self.offset, self.offset + len(self.test))

    def get_labels(self, y: Numbers) -> Numbers:
        """Return the labels that it learns from, given the true ones."""
        return y if self.noisy_y is None else self.noisy_y


@dataclass(frozen=True, kw_only=True)
class Repeat(ABC):
    """Splits whose test rows are scored together, such as the folds of one k-fold CV.

    `first_split` is the number of its first split. `offset` and `noisy_y` are as in `Split`.
    """

    first_split: int = 0
    offset: int = 0
    noisy_y: Numbers | None = None

    @property
    @abstractmethod
    def test_rows(self) -> Ints:
        """The test rows of its splits, end to end."""

    @property
    @abstractmethod
    def test_sizes(self) -> Ints:
        """The number of test rows of each split."""

    @property
    @abstractmethod
    def train_sizes(self) -> Ints:
        """The number of training rows of each split."""

    @abstractmethod
    def _iter_training_rows(self) -> Iterator[Ints]: ...

    def __len__(self) -> int:
        return len(self.test_sizes)

    def __iter__(self) -> Iterator[Split]:
        start = 0
        pairs = zip(self._iter_training_rows(), self.test_sizes.tolist(), strict=True)
        for number, (train, n_test) in enumerate(pairs, self.first_split):
            test = self.test_rows[start : start + n_test]
            yield Split(number, train, test, self.offset + start, self.noisy_y)
            start += n_test

    @property
    def test_span(self) -> slice:
        """The positions of its test rows among those of all the repeats."""
        return slice(self.offset, self.offset + len(self.test_rows))

    @cached_property
    def fold_of_row(self) -> Ints:
        """For each of the `test_rows`, which of this repeat's splits tests it, counted from 0."""
        return np.repeat(np.arange(len(self)), self.test_sizes)

    def get_labels(self, y: Numbers) -> Numbers:
        """Return the labels that its splits learn from, given the true ones."""
        return y if self.noisy_y is None else self.noisy_y

    def sum_training_values(self, values: RowValues) -> Floats:
        """Sum the rows' values over each split's training rows, and return (splits, columns)."""
        return np.array([sum_row_values(values, split.train) for split in self])

    def mark_training_rows(self, is_training: Bools) -> None:
        """Set the entries of a mask for the rows that some split trains on."""
        for split in self:
            is_training[split.train] = True

    def leaves_one_out(self, duplicate_ids: Ints) -> bool:
        """Return whether each split trains on all rows but one, and the duplicates of that one."""
        return False


@dataclass(frozen=True)
class ListedRepeat(Repeat):
    """Splits given as lists of sorted rows, as any scikit-learn splitter makes them.

    They may overlap, leave rows unused, or train on a row twice.
    """

    train_lists: list[Ints]
    test_lists: list[Ints]

    @cached_property
    def test_rows(self) -> Ints:
        """The test rows of its splits, end to end."""
        return np.concatenate(self.test_lists)

    @cached_property
    def test_sizes(self) -> Ints:
        """The number of test rows of each split."""
        return np.array([len(rows) for rows in self.test_lists])

    @property
    def train_sizes(self) -> Ints:
        """The number of training rows of each split."""
        return np.array([len(rows) for rows in self.train_lists])

    def _iter_training_rows(self) -> Iterator[Ints]:
        return iter(self.train_lists)


@dataclass(frozen=True)
class FoldRepeat(Repeat):
    """Splits that each test one fold, and train on all the other rows in use.

    `folds` (rows,) holds each row's fold from 1, or ALWAYS_TRAINING, or UNUSED. With no fold there
    is one split, which tests nothing. Leave-one-out has a split for each row, so nothing here but
    iterating takes time for each split.
    """

    folds: Ints

    @cached_property
    def used_rows(self) -> Ints:
        """The rows that train or are tested."""
        return np.flatnonzero(self.folds != UNUSED)

    @cached_property
    def test_rows(self) -> Ints:
        """The rows of its folds, end to end."""
        rows = np.flatnonzero(self.folds > ALWAYS_TRAINING)
        return rows[np.argsort(self.folds[rows], kind="stable")]

    @cached_property
    def test_sizes(self) -> Ints:
        """The number of rows in each fold."""
        return np.bincount(self.folds[self.test_rows] - 1, minlength=1)

    @property
    def train_sizes(self) -> Ints:
        """The number of training rows of each split."""
        return len(self.used_rows) - self.test_sizes

    @cached_property
    def first_test_rows(self) -> Ints:
        """The first row of each fold."""
        return self.test_rows.take(np.cumsum(self.test_sizes) - self.test_sizes)

    def _iter_training_rows(self) -> Iterator[Ints]:
        for fold in range(1, len(self) + 1):
            yield self.used_rows[self.folds[self.used_rows] != fold]

    def sum_training_values(self, values: RowValues) -> Floats:
        """Sum the rows' values over all the rows in use, and subtract each fold's."""
        fold_of_entry = np.repeat(self.folds, np.diff(values.starts))
        is_tested = fold_of_entry > ALWAYS_TRAINING
        totals = np.tile(sum_row_values(values, self.used_rows), (len(self), 1))
        cells = (fold_of_entry[is_tested] - 1, values.columns[is_tested])
        np.subtract.at(totals, cells, values.values[is_tested])
        return totals

    def mark_training_rows(self, is_training: Bools) -> None:
        """Set the entries of a mask for the rows that some split trains on."""
        if len(self) > 1:  # A row of one fold trains in the others.
            is_training |= self.folds != UNUSED
        else:
            is_training |= self.folds == ALWAYS_TRAINING

    def leaves_one_out(self, duplicate_ids: Ints) -> bool:
        """Return whether every row is tested, in a fold that holds only duplicates of it."""
        if len(self) < 2 or len(self.test_rows) < len(self.used_rows):
            return False
        of_first_rows = np.repeat(duplicate_ids[self.first_test_rows], self.test_sizes)
        return np.array_equal(duplicate_ids[self.test_rows], of_first_rows)


def sum_row_values(values: RowValues, rows: Ints) -> Floats:
    """Sum the values of those rows, column by column. A row that is listed twice counts twice."""
    times_listed = np.bincount(rows, minlength=len(values.starts) - 1)
    weights = np.repeat(times_listed, np.diff(values.starts)) * values.values
    return np.asarray(np.bincount(values.columns, weights, values.n_columns), dtype=np.float64)


SplitLists = Iterable[tuple[Ints, Ints]]


@dataclass(frozen=True)
class Splits:
    """All the train/test splits of an experiment, or all its CV splits.

    `split.train_size` and `split.label_noise` give each split a `Repeat` of its own, and then
    `original_repeats` says which repeat each split came from.
    """

    repeats: list[Repeat]
    original_repeats: Ints = field(default_factory=lambda: np.empty(0, dtype=np.int32))

    @classmethod
    def build(
        cls, repeats: Iterable[Ints | SplitLists], noisy_labels: Sequence[Numbers] = ()
    ) -> "Splits":
        """Build splits from each repeat's array of folds, or its pairs of training and test rows.

        `noisy_labels`, unless empty, has the labels that each repeat learns from.
        """
        built: list[Repeat] = []
        n_splits = 0
        offset = 0
        for number, given in enumerate(repeats):
            noisy_y = noisy_labels[number] if len(noisy_labels) else None
            repeat: Repeat
            if isinstance(given, np.ndarray):
                repeat = FoldRepeat(given, first_split=n_splits, offset=offset, noisy_y=noisy_y)
            else:
                pairs = [(np.sort(train), np.sort(test)) for train, test in given]
                train_lists = [train for train, _ in pairs]
                test_lists = [test for _, test in pairs]
                repeat = ListedRepeat(
                    train_lists, test_lists, first_split=n_splits, offset=offset, noisy_y=noisy_y
                )
            built.append(repeat)
            n_splits += len(repeat)
            offset = repeat.test_span.stop
        return cls(built)

    @classmethod
    def train_on_all(cls, n_rows: int) -> "Splits":
        """Return one split that trains on every row, and tests none."""
        return cls.build([np.full(n_rows, ALWAYS_TRAINING, dtype=np.int32)])

    def __len__(self) -> int:
        return sum(map(len, self.repeats))

    def __iter__(self) -> Iterator[Split]:
        for repeat in self.repeats:
            yield from repeat

    @property
    def repeat_of_split(self) -> Ints:
        """The number of the repeat that each split came from."""
        if len(self.original_repeats):
            return self.original_repeats
        return np.repeat(np.arange(len(self.repeats)), list(map(len, self.repeats)))

    @property
    def train_sizes(self) -> Ints:
        """The number of training rows of each split."""
        return np.concatenate([repeat.train_sizes for repeat in self.repeats])

    def find_training_rows(self, n_rows: int) -> Bools:
        """Return a mask of the rows that some split trains on."""
        is_training = np.zeros(n_rows, dtype=bool)
        for repeat in self.repeats:
            repeat.mark_training_rows(is_training)
        return is_training

    def measure(self, duplicate_ids: Ints) -> SplitSizes:
        """Return the sizes that the planning of costs needs."""
        train_sizes = self.train_sizes
        return SplitSizes(
            n_splits=len(self),
            n_test_rows=self.repeats[-1].test_span.stop,
            n_training_rows=int(train_sizes.sum()),
            n_searches=sum(
                1 if repeat.leaves_one_out(duplicate_ids) else len(repeat)
                for repeat in self.repeats
            ),
            smallest_training_set=int(train_sizes.min()),
            largest_training_set=int(train_sizes.max()),
        )
