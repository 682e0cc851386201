"""The distinct sets of labels that rows have, so that a row's labels are one number: its set's."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import ClassVar

import numpy as np

from knnlab.arrays.types import Ints, Matrix


@dataclass(frozen=True)
class LabelSets:
    """Set i holds the sorted label numbers `labels[starts[i]:starts[i + 1]]`."""

    FILE_STEM: ClassVar[str] = "label_sets"

    starts: Ints
    labels: Ints

    @classmethod
    def of(cls, sets: Iterable[Sequence[int]]) -> "LabelSets":
        """Return these sets of label numbers, in their order."""
        ordered = [sorted(labels) for labels in sets]
        starts = np.cumsum([0, *map(len, ordered)], dtype=np.int64)
        return cls(starts, np.fromiter(chain.from_iterable(ordered), np.int64, starts[-1]))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def list_labels(self, number: int) -> list[int]:
        """Return the labels of one set."""
        labels: list[int] = self.labels[self.starts[number] : self.starts[number + 1]].tolist()
        return labels


def find_distinct_sets(indicators: Matrix) -> tuple[LabelSets, Ints]:
    """Return the sorted sets in an indicator matrix (rows, labels), and each row's number there."""
    rows, labels = indicators.nonzero()
    bounds = np.searchsorted(rows, np.arange(indicators.shape[0] + 1)).tolist()
    flat = labels.tolist()
    of_rows = [tuple(sorted(flat[start:stop])) for start, stop in pairwise(bounds)]
    number_of = {labels: number for number, labels in enumerate(sorted(set(of_rows)))}
    return LabelSets.of(number_of), np.array([number_of[labels] for labels in of_rows], np.int32)
