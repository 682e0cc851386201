"""A search as the filters see it, and what a filter must answer."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol, TypeVar

import numpy as np

from knnlab.arrays.types import Bools, Floats, Ints
from knnlab.constants import TOLERANCE
from knnlab.search.neighbours import Neighbours
from knnlab.search.norms import Metric

# The last tie, and as much again for the rounding of the float64 distances themselves.
REACH = 1 + 2 * TOLERANCE
WIDE = 192  # From so many features on, the filters treat rows as wide.

T = TypeVar("T")
Answer = tuple[Ints, Ints, Neighbours]  # The queries done, those left, and what was found.
Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


def in_chunks(run: Map, work: Callable[[slice], T], rows: int, width: int) -> list[T]:
    """Call `work` on slices of rows that stay in the cache, on the search's threads."""
    step = max(1, 2**16 // width)
    spans = [slice(start, min(start + step, rows)) for start in range(0, rows, step)]
    if len(spans) == 1:
        return [work(spans[0])]
    batches = run(lambda first: list(map(work, spans[first : first + 8])), range(0, len(spans), 8))
    return [result for batch in batches for result in batch]


@dataclass(frozen=True)
class Rows:
    """`values` (rows, features), each row over its entry of `lengths` unless that is empty.

    A scan divides as it reads, which spares it a copy.
    """

    values: Floats
    lengths: Floats = field(default_factory=lambda: np.empty(0))

    def __getitem__(self, which: slice | Ints) -> Floats:
        own = self.values[which]
        return own / self.lengths[which, None] if len(self.lengths) else own

    @cached_property
    def whole(self) -> Floats:
        return self[:]

    def sample(self, count: int) -> Floats:
        return self[:: max(1, len(self.values) // count)]


@dataclass(frozen=True)
class Problem:
    """The training `rows` and the `queries` (queries, features) are finite, and within `largest`.

    `weights`, shaped like the queries, multiply each query's differences. A filter may use their
    `common` values instead, if it widens each query's radius by its `stretch`.
    """

    rows: Rows
    queries: Floats
    metric: Metric
    depth: int
    largest: float
    weights: Floats | None = None
    compiled: bool = False

    @property
    def train(self) -> Floats:
        return self.rows.whole

    @property
    def shape(self) -> tuple[int, ...]:
        return self.rows.values.shape

    @cached_property
    def centre(self) -> Floats:
        """A median, so that an outlier spoils the precision of no row but itself."""
        centre: Floats = np.median(self.rows.sample(128), axis=0)
        return centre

    @cached_property
    def common(self) -> Floats:
        if self.weights is None:
            return np.ones(self.shape[1])
        common: Floats = np.median(self.weights[:: max(1, len(self.weights) // 128)], axis=0)
        return common

    def stretch(self, block: Ints) -> Floats:
        if self.weights is None:
            return np.full(len(block), REACH)
        ratios = self.weights[block] / self.common
        stretch: Floats = REACH * np.minimum(ratios.max(axis=1) / ratios.min(axis=1), 1e50)
        return stretch


@dataclass(frozen=True)
class Candidates:
    """`rows` is (queries, width), padded with -1.

    For a `resolved` query it holds every training row within `REACH` times the distance at the
    depth. The other queries go to the next filter.
    """

    rows: Ints
    resolved: Bools


def listed(near: Bools) -> Ints:
    """The candidates' rows, from a mask (queries, rows)."""
    query, row = np.divmod(np.flatnonzero(near), near.shape[1])
    counts = np.bincount(query, minlength=len(near))
    rows = np.full((len(near), counts.max()), -1)
    rows[np.arange(rows.shape[1]) < counts[:, None]] = row
    return rows


def gamma(steps: int, dtype: type[np.floating]) -> float:
    """The usual bound on the relative error of so many roundings."""
    error = steps * float(np.finfo(dtype).eps) / 2
    return error / (1 - error) if error < 0.5 else 1e6


class Filter(Protocol):
    """It may serve later problems with the same rows, no weights, and no value over `largest`."""

    largest: float

    def blocks(self, problem: Problem, queries: Ints, run: Map, threads: int) -> list[Ints]:
        """The queries in the groups that this filter answers best."""

    def candidates(self, problem: Problem, block: Ints) -> Candidates: ...


def cut(queries: Ints, size: int) -> list[Ints]:
    size = max(1, size)
    return [queries[start : start + size] for start in range(0, len(queries), size)]
