"""Splits in time order, in which every training row is earlier than every test row."""

from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.errors import KnnlabError
from knnlab.model_selection.folds import count_test_rows
from knnlab.records.splitting import Gap
from knnlab.text.phrases import format_count

Pair = tuple[Ints, Ints]  # A split's training rows and test rows.
_LASTING_SHARE = 0.1  # Of the rows, from a group's first to its last.
_ROUNDING_IN_DAYS = 1e-9


@dataclass(frozen=True)
class Timeline:
    """Each row's time, and the `gap` before a test period.

    If there are `groups`, one that is tested has no training rows in that split.
    """

    times: Floats
    gap: Gap
    groups: Ints | None = None

    @property
    def has_lasting_groups(self) -> bool:
        """Whether a typical group lasts so long that keeping it apart leaves little to train on."""
        if self.groups is None:
            return False
        ordered = self.groups[self.sort(np.arange(len(self.times)))]
        _, first = np.unique(ordered, return_index=True)
        _, from_end = np.unique(ordered[::-1], return_index=True)
        spans = len(ordered) - from_end - first
        return bool(np.median(spans) > _LASTING_SHARE * len(ordered))

    def sort(self, rows: Ints) -> Ints:
        """Return the rows from the earliest to the latest."""
        return rows[np.argsort(self.times[rows], kind="stable")]

    def take_latest(self, rows: Ints, n_rows: int) -> Ints:
        """Return the latest `n_rows` of the rows, and any that share a time with one of them."""
        times = self.times[rows]
        return np.asarray(rows[times >= np.sort(times)[-n_rows:][0]])

    def hold_out_latest(self, rows: Ints, test_ratio: float) -> list[Pair]:
        """Return one split, which tests the latest share of the rows."""
        start = len(rows) - count_test_rows(len(rows), test_ratio)
        return self._cut(self.sort(rows), [start], "A test set")

    def walk_forward(self, rows: Ints, n_folds: int, key: str) -> list[Pair]:
        """Return splits that each test one period, sized as by scikit-learn's TimeSeriesSplit."""
        size = max(1, len(rows) // (n_folds + 1))
        starts = [len(rows) - size * n_left for n_left in range(n_folds, 0, -1)]
        return self._cut(self.sort(rows), starts, f"{key}: {n_folds}")

    def _cut(self, ordered: Ints, starts: list[int], design: str) -> list[Pair]:
        """Start a test period at the change of time that is nearest to each of those positions."""
        changes = np.flatnonzero(np.diff(self.times[ordered])) + 1
        if len(changes) < len(starts):
            raise KnnlabError(
                f"{design} needs {len(starts) + 1} different times, but the rows have "
                f"{format_count(len(changes) + 1, 'time')}. Use fewer folds, or check data.time."
            )
        bounds = []
        first_free = 0
        for number, start in enumerate(starts):
            n_later = len(starts) - number - 1  # Each later period needs a change of its own.
            free = changes[first_free : len(changes) - n_later]
            nearest = int(np.abs(free - start).argmin())
            bounds.append(int(free[nearest]))
            first_free += nearest + 1
        periods = np.split(ordered, bounds)[1:]
        return [
            self.separate(ordered[:bound], test)
            for bound, test in zip(bounds, periods, strict=True)
        ]

    def separate(self, earlier: Ints, test: Ints) -> Pair:
        """Return a split that trains on the `earlier` rows, less the gap and any tested group."""
        times = self.times[earlier]
        end = self.times[test].min()
        if self.gap.days:
            end -= self.gap.days + _ROUNDING_IN_DAYS
        if self.gap.rows:
            end = min(end, np.sort(times)[-self.gap.rows :][0])
        train = earlier[times < end]
        if not len(train):
            raise KnnlabError(
                "No training row is left before a test period. Use a smaller split.gap, or "
                "fewer folds."
            )
        if self.groups is not None:
            train = train[~np.isin(self.groups[train], self.groups[test])]
        if not len(train):
            raise KnnlabError(
                "Every group that occurs before a test period occurs in it too, so no row is left "
                "to train on. Set data.group to none to predict the same groups' future, or "
                "data.time to none to predict other groups."
            )
        return train, test
