"""Parts: pairs of training rows and held-out rows."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from knnlab.arrays.types import Bools, Ints

UNUSED, TRAINING = -1, 0


@dataclass(frozen=True)
class Part:
    """Row numbers, rising. `start` counts the held-out rows of all earlier parts.

    `own_labels` (rows,) are what it takes all the rows' labels to be, if not their true ones.
    """

    number: int
    train: Ints
    held: Ints
    start: int
    own_labels: Ints | None = None

    @property
    def stop(self) -> int:
        return self.start + len(self.held)

    def labels(self, true: Ints) -> Ints:
        """(rows,): the labels that it learns from."""
        return true if self.own_labels is None else self.own_labels


class Draw(ABC):
    """Some parts whose held-out rows are scored together, such as one dealing into folds.

    `first_part` and `start` count the parts and held-out rows before it.
    """

    first_part: int
    start: int

    @property
    @abstractmethod
    def held(self) -> Ints:
        """The held-out rows, part after part."""

    @property
    @abstractmethod
    def held_sizes(self) -> Ints:
        """(parts,)"""

    @abstractmethod
    def parts(self) -> Iterator[Part]: ...

    @property
    def count(self) -> int:
        return len(self.held_sizes)

    @property
    def stop(self) -> int:
        return self.start + len(self.held)

    @cached_property
    def held_folds(self) -> Ints:
        """The part of each held-out row, from 0."""
        return np.repeat(np.arange(self.count), self.held_sizes)

    @property
    def train_sizes(self) -> Ints:
        return np.array([len(part.train) for part in self.parts()])

    def class_sizes(self, labels: Ints, classes: int) -> Ints:
        """(parts, classes): each part's training rows of each class."""
        return np.array(
            [np.bincount(p.labels(labels)[p.train], None, classes) for p in self.parts()]
        )

    def known_labels(self, true: Ints) -> Ints:
        """(rows,): the labels that its held-out rows are scored by."""
        return true

    def labellings(self, true: Ints) -> list[tuple[int, int, Ints]]:
        """Runs of held-out rows whose parts learn from the same labels: (start, stop, labels)."""
        return [(part.start, part.stop, part.labels(true)) for part in self.parts()]


@dataclass(frozen=True)
class FoldDraw(Draw):
    """Each fold is held out by one part, which trains on the rest.

    `folds` (rows,) is UNUSED, TRAINING, or the fold from 1. Without folds there is one part, which
    holds out nothing. Nothing here takes time for each part, since there may be one for each row.
    With `own_labels` (rows,), all its parts learn from those, and are scored by them.
    """

    folds: Ints
    first_part: int
    start: int
    own_labels: Ints | None = None

    @cached_property
    def pool(self) -> Ints:
        return np.flatnonzero(self.folds != UNUSED)

    @cached_property
    def held(self) -> Ints:
        rows = np.flatnonzero(self.folds > TRAINING)
        return rows[np.argsort(self.folds[rows], kind="stable")]

    @cached_property
    def held_sizes(self) -> Ints:
        return np.bincount(self.folds[self.held] - 1, minlength=1)

    @property
    def train_sizes(self) -> Ints:
        return len(self.pool) - self.held_sizes

    @cached_property
    def first_held(self) -> Ints:
        """Each part's first held-out row."""
        return self.held.take(np.cumsum(self.held_sizes) - self.held_sizes)

    def leaves_one_out(self, duplicate_ids: Ints) -> bool:
        """Whether each row is held out alone or with its copies, which have equal `twins`."""
        if self.count < 2 or len(self.held) < len(self.pool):
            return False
        return np.array_equal(
            duplicate_ids[self.held], np.repeat(duplicate_ids[self.first_held], self.held_sizes)
        )

    def parts(self) -> Iterator[Part]:
        start = 0
        for fold, size in enumerate(self.held_sizes.tolist(), 1):
            train = self.pool[self.folds[self.pool] != fold]
            held = self.held[start : start + size]
            yield Part(self.first_part + fold - 1, train, held, self.start + start, self.own_labels)
            start += size

    def class_sizes(self, labels: Ints, classes: int) -> Ints:
        labels = self.known_labels(labels)
        sizes = np.tile(np.bincount(labels[self.pool], minlength=classes), (self.count, 1))
        np.subtract.at(sizes, (self.folds[self.held] - 1, labels[self.held]), 1)
        return sizes

    def known_labels(self, true: Ints) -> Ints:
        return true if self.own_labels is None else self.own_labels

    def labellings(self, true: Ints) -> list[tuple[int, int, Ints]]:
        return [(self.start, self.stop, self.known_labels(true))]


class Parts(ABC):
    """All outer parts, or all inner parts."""

    @property
    @abstractmethod
    def draws(self) -> list[Draw]: ...

    def __len__(self) -> int:
        return sum(draw.count for draw in self.draws)

    def __iter__(self) -> Iterator[Part]:
        for draw in self.draws:
            yield from draw.parts()

    @property
    def repeats(self) -> Ints:
        """(parts,): the draw that each part is of."""
        return np.repeat(np.arange(len(self.draws)), [draw.count for draw in self.draws])

    def sizes(self, duplicate_ids: Ints) -> dict[str, int]:
        """What a plan needs to know of them."""
        train = np.concatenate([draw.train_sizes for draw in self.draws])
        return {
            "parts": len(self),
            "held": self.draws[-1].stop,
            "searches": sum(
                1 if leaving_one_out(d, duplicate_ids) else d.count for d in self.draws
            ),
            "smallest": int(train.min()),
            "largest": int(train.max()),
            "trained": int(train.sum()),
        }


def leaving_one_out(draw: Draw, duplicate_ids: Ints) -> FoldDraw | None:
    """The draw, if each of its parts trains on all rows but one and its copies."""
    return draw if isinstance(draw, FoldDraw) and draw.leaves_one_out(duplicate_ids) else None


def _nothing() -> Ints:
    return np.empty(0, dtype=np.int32)


@dataclass(frozen=True)
class Folds(Parts):
    """Parts that were dealt: the `folds` of each `FoldDraw`, as (draws, rows).

    `labels` (outer parts, rows), unless empty, are the own labels of each outer part's draws.
    `repeat` (parts,), unless empty, numbers the dealings that the parts first came from.
    """

    folds: Ints
    labels: Ints = field(default_factory=_nothing)
    repeat: Ints = field(default_factory=_nothing)

    @cached_property
    def draws(self) -> list[Draw]:
        draws, parts, held = list[Draw](), 0, 0
        for number, folds in enumerate(self.folds):
            outer = number * len(self.labels) // len(self.folds)
            own = self.labels[outer] if len(self.labels) else None
            draws.append(FoldDraw(folds, parts, held, own))
            parts, held = parts + draws[-1].count, draws[-1].stop
        return draws

    @property
    def is_ever_training(self) -> Bools:
        """A mask of the rows that some split trains on. With two folds or more, that is all."""
        has_several_folds = self.folds.max(axis=1, keepdims=True) > 1
        trains = np.where(has_several_folds, self.folds != UNUSED, self.folds == TRAINING)
        return np.asarray(trains.any(axis=0))

    @property
    def repeats(self) -> Ints:
        return self.repeat if len(self.repeat) else super().repeats


class Listed(Parts, Draw):
    """One draw of parts that each name their training and held-out rows, and perhaps labels.

    They may overlap, leave rows unused, or train on a row twice, as any splitter's may.
    """

    first_part = start = 0

    def __init__(self, parts: Iterable[tuple[Ints, ...]]) -> None:
        self._parts: list[Part] = []
        for number, (train, held, *labels) in enumerate(parts):
            start = self._parts[-1].stop if self._parts else 0
            self._parts.append(Part(number, np.sort(train), np.sort(held), start, *labels))

    @property
    def draws(self) -> list[Draw]:
        return [self]

    @cached_property
    def held(self) -> Ints:
        return np.concatenate([part.held for part in self._parts])

    @cached_property
    def held_sizes(self) -> Ints:
        return np.array([len(part.held) for part in self._parts])

    def parts(self) -> Iterator[Part]:
        return iter(self._parts)
