"""Parts: pairs of training rows and held-out rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knnlab.knn.types import Ints

UNUSED, TRAINING = -1, 0


@dataclass(frozen=True)
class Part:
    """Row numbers, rising. `start` counts the held-out rows of all earlier parts."""

    number: int
    train: Ints
    held: Ints
    start: int

    @property
    def stop(self) -> int:
        return self.start + len(self.held)


@dataclass(frozen=True)
class Draw:
    """One dealing of rows into folds. Each fold is held out by one part, which trains on the rest.

    `folds` (rows,) is UNUSED, TRAINING, or the fold from 1. A draw without folds has one part,
    which holds out nothing. `first_part` and `start` count the parts and held-out rows before it.
    """

    folds: Ints
    first_part: int
    start: int

    @cached_property
    def count(self) -> int:
        return max(1, int(self.folds.max()))

    @cached_property
    def pool(self) -> Ints:
        return np.flatnonzero(self.folds != UNUSED)

    @cached_property
    def held(self) -> Ints:
        """The held-out rows, part after part."""
        rows = np.flatnonzero(self.folds > TRAINING)
        return rows[np.argsort(self.folds[rows], kind="stable")]

    @property
    def stop(self) -> int:
        return self.start + len(self.held)

    @cached_property
    def held_sizes(self) -> Ints:
        return np.bincount(self.folds[self.held] - 1, minlength=self.count)

    @cached_property
    def first_held(self) -> Ints:
        """Each part's first held-out row."""
        return self.held.take(np.cumsum(self.held_sizes) - self.held_sizes)

    def leaves_one_out(self, twins: Ints) -> bool:
        """Whether each row is held out alone or with its copies, which have equal `twins`."""
        if self.count < 2 or len(self.held) < len(self.pool):
            return False
        return np.array_equal(twins[self.held], np.repeat(twins[self.first_held], self.held_sizes))

    def parts(self) -> Iterator[Part]:
        start = 0
        for fold, size in enumerate(self.held_sizes.tolist(), 1):
            train = self.pool[self.folds[self.pool] != fold]
            held = self.held[start : start + size]
            yield Part(self.first_part + fold - 1, train, held, self.start + start)
            start += size

    def class_sizes(self, labels: Ints, classes: int) -> Ints:
        """Each part's training rows of each class: (parts, classes)."""
        sizes = np.tile(np.bincount(labels[self.pool], minlength=classes), (self.count, 1))
        np.subtract.at(sizes, (self.folds[self.held] - 1, labels[self.held]), 1)
        return sizes


@dataclass(frozen=True)
class Parts:
    """All outer parts, or all inner parts: the `folds` of each draw, as (draws, rows)."""

    folds: Ints

    @cached_property
    def draws(self) -> list[Draw]:
        draws, parts, held = [], 0, 0
        for folds in self.folds:
            draws.append(Draw(folds, parts, held))
            parts, held = parts + draws[-1].count, draws[-1].stop
        return draws

    def __len__(self) -> int:
        return sum(draw.count for draw in self.draws)

    def __iter__(self) -> Iterator[Part]:
        for draw in self.draws:
            yield from draw.parts()

    @property
    def repeats(self) -> Ints:
        """(parts,): the draw that each part is of."""
        return np.repeat(np.arange(len(self.draws)), [draw.count for draw in self.draws])

    def sizes(self, twins: Ints) -> dict[str, int]:
        """What the plan needs to know of them."""
        train = np.concatenate([len(draw.pool) - draw.held_sizes for draw in self.draws])
        return {
            "parts": len(self),
            "held": self.draws[-1].stop,
            "searches": sum(1 if draw.leaves_one_out(twins) else draw.count for draw in self.draws),
            "smallest": int(train.min()),
            "largest": int(train.max()),
        }
