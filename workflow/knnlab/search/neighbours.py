"""What a search finds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.search.ties import level

PIECE = 2**21  # So many neighbours are in memory at a time, where they can wait on disk.


@dataclass(frozen=True)
class Neighbours:
    """Each query's nearest rows, ordered by tie and then by row.

    `distances` and `rows` are (queries, depth), padded with inf and -1 if training rows run out.
    Where the last tie runs past the depth, `overflow` counts the rest: it is (entries, 3), each
    entry a query, a class and a count, sorted by query.

    The first two may be on disk. A `span` of up to a `PIECE`, or a `take`, is then in memory.
    """

    distances: Floats
    rows: Ints
    overflow: Ints

    def __len__(self) -> int:
        return len(self.rows)

    def levelled(self) -> "Neighbours":
        """With one distance for each tie, so that votes can compare distances with `==`."""
        distances = np.empty_like(self.distances)
        step = max(1, 2**16 // distances.shape[1])
        for start in range(0, len(self), step):
            distances[start : start + step] = level(np.sort(self.distances[start : start + step]))
        return replace(self, distances=distances)

    def span(self, start: int, stop: int) -> "Neighbours":
        low, high = np.searchsorted(self.overflow[:, 0], [start, stop])
        overflow = self.overflow[low:high] - np.array([start, 0, 0])
        return Neighbours(self.distances[start:stop], self.rows[start:stop], overflow)

    def pieces(self) -> Iterator["Neighbours"]:
        step = max(1, PIECE // self.rows.shape[1])
        return (self.span(start, start + step) for start in range(0, len(self), step))

    def take(self, queries: Ints) -> "Neighbours":
        starts = np.searchsorted(self.overflow[:, 0], np.arange(len(self) + 1))
        sizes = np.diff(starts)[queries]
        shift = np.repeat(starts[queries] - (np.cumsum(sizes) - sizes), sizes)
        overflow = self.overflow[np.arange(len(shift)) + shift]
        overflow[:, 0] = np.repeat(np.arange(len(queries)), sizes)
        return Neighbours(self.distances[queries], self.rows[queries], overflow)

    def renumbered(self, numbers: Ints, depth: int) -> "Neighbours":
        """With row i called `numbers[i]`, and padded to `depth`."""
        padding = ((0, 0), (0, depth - self.rows.shape[1]))
        renamed = np.append(numbers, -1).astype(np.int32)[self.rows]
        rows = np.pad(renamed, padding, constant_values=-1)
        return Neighbours(
            np.pad(self.distances, padding, constant_values=np.inf), rows, self.overflow
        )

    def without(self, own: Ints, sets: Ints, labels: Ints, depth: int) -> "Neighbours":
        """The nearest `depth` rows outside each query's `own` set, which lies in its first tie.

        `sets` and `labels` are the training rows'. No two queries have the same set, and each has
        `depth` other rows listed, or all that there are. The ties must be levelled.
        """
        is_own = sets[self.rows] == own[:, None]
        order = np.argsort(is_own, axis=1, kind="stable")
        rows = np.take_along_axis(np.where(is_own, -1, self.rows), order, axis=1)
        distances = np.take_along_axis(np.where(is_own, np.inf, self.distances), order, axis=1)
        last = distances[:, depth - 1]
        query, place = np.nonzero((distances[:, depth:] == last[:, None]) & (rows[:, depth:] >= 0))

        # The old overflow still counts if it is of the last tie, less any own rows that were in it.
        query_of = np.full(int(sets.max()) + 1, -1)
        query_of[own] = np.arange(len(own))
        unlisted = query_of[sets] >= 0
        unlisted[self.rows[is_own]] = False
        members = np.flatnonzero(unlisted)
        taken = np.column_stack([query_of[sets[members]], labels[members], -np.ones_like(members)])
        old = np.concatenate([self.overflow, taken])
        old = old[(self.distances[:, -1] == last)[old[:, 0]]]
        new = np.column_stack([query, labels[rows[query, depth + place]], np.ones_like(query)])
        overflow = count_overflow(*np.concatenate([old, new]).T)
        return Neighbours(distances[:, :depth].copy(), rows[:, :depth].copy(), overflow)


@dataclass(frozen=True)
class ClassSizes:
    """`counts` (parts, classes): the rows that each part's search could find."""

    counts: Ints


def count_overflow(queries: Ints, classes: Ints, counts: Ints | None = None) -> Ints:
    """Entries of a `overflow`, added up for each query and class."""
    if not len(queries):
        return np.empty((0, 3), dtype=np.int64)
    keys, entry = np.unique(queries.astype(np.int64) << 32 | classes, return_inverse=True)
    totals = np.bincount(entry, counts, len(keys)).astype(np.int64)
    overflow: Ints = np.column_stack([keys >> 32, keys & 0xFFFFFFFF, totals])[totals > 0]
    return overflow


def no_neighbours(depth: int) -> Neighbours:
    return Neighbours(
        np.empty((0, depth)), np.empty((0, depth), dtype=np.int32), np.empty((0, 3), dtype=np.int64)
    )


def join(pieces: Sequence[Neighbours]) -> Neighbours:
    if len(pieces) == 1:
        return pieces[0]
    offsets = np.cumsum([0, *map(len, pieces)])
    return Neighbours(
        np.concatenate([piece.distances for piece in pieces]),
        np.concatenate([piece.rows for piece in pieces]),
        np.concatenate(
            [p.overflow + np.array([at, 0, 0]) for p, at in zip(pieces, offsets[:-1], strict=True)]
        ),
    )
