"""Bringing rows into the space where a metric is a plain norm that cannot overflow."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from knnlab.common.errors import KnnlabError
from knnlab.common.types import Bools, Floats
from knnlab.search.metrics import Metric
from knnlab.search.neighbours import Neighbours
from knnlab.search.problem import Map, in_chunks

_NONE: Bools = np.zeros(0, dtype=bool)


@dataclass(frozen=True)
class Space:
    """No value is over `largest` in size. Distances here are `2**-exponent` times the true ones."""

    train: Floats
    queries: Floats
    largest: float
    exponent: int = 0
    zero_rows: tuple[Bools, Bools] | None = None  # Of the training rows and of the queries.

    def restore(self, found: Neighbours) -> Neighbours:
        if self.zero_rows is not None:
            in_train, in_queries = self.zero_rows
            either = in_train[found.rows] | in_queries[:, None]
            return replace(found, distances=np.where(either, 1.0, found.distances))
        if not self.exponent:
            return found
        with np.errstate(over="ignore"):
            return replace(found, distances=np.ldexp(found.distances, self.exponent))


def _unit_rows(rows: Floats, run: Map) -> tuple[Floats, Bools]:
    units, zero = np.empty_like(rows), np.zeros(len(rows), dtype=bool)

    def normalize(span: slice) -> None:
        some = rows[span]
        with np.errstate(over="ignore"):
            squares = np.square(some).sum(axis=1)
        if len(extreme := np.flatnonzero((squares < 1e-200) | (squares > 1e200))):
            some = some.copy()
            exponents = np.frexp(np.abs(some[extreme]).max(axis=1))[1]
            some[extreme] = np.ldexp(some[extreme], -exponents[:, None])
            squares[extreme] = np.square(some[extreme]).sum(axis=1)
        zero[span] = squares == 0
        np.divide(some, np.sqrt(squares + zero[span])[:, None], out=units[span])

    in_chunks(run, normalize, *rows.shape)
    return units, zero


def _largest(rows: Floats, name: str, run: Map) -> float:
    sizes = in_chunks(run, lambda span: [rows[span].max(), -rows[span].min()], *rows.shape)
    largest = float(np.max(sizes, initial=0))
    if not np.isfinite(largest):
        row, column = np.argwhere(~np.isfinite(rows))[0]
        kind = "NaN" if np.isnan(rows[row, column]) else "infinite"
        raise KnnlabError(
            f"{name}[{row}, {column}] is {kind}. Distances need finite numbers: "
            "fill or remove such values first."
        )
    return largest


class Normed:
    """The training rows' side of that, done once for all queries."""

    def __init__(self, train: Floats, metric: Metric, run: Map) -> None:
        self._largest, self._metric = _largest(train, "train", run), metric
        self._zero: Bools
        self._train, self._zero = _unit_rows(train, run) if metric.unit_rows else (train, _NONE)
        self._has_zeros = bool(self._zero.any())

    @cached_property
    def _widened(self) -> Floats:
        return np.column_stack([self._train, self._zero, np.zeros(len(self._train))])

    def enter(self, queries: Floats, run: Map) -> Space:
        train, largest = self._train, max(self._largest, _largest(queries, "queries", run))
        if self._metric.unit_rows:
            queries, zero = _unit_rows(queries, run)
            if not (self._has_zeros or zero.any()):
                return Space(train, queries, 1.0)
            # Zero vectors get axes of their own, and so stand at right angles to everything.
            queries = np.column_stack([queries, np.zeros(len(queries)), zero])
            return Space(self._widened, queries, 1.0, zero_rows=(self._zero, zero))
        if largest == 0 or 1e-100 < largest < 1e140:
            return Space(train, queries, largest or 1.0)
        exponent = math.frexp(largest)[1] - 450
        return Space(np.ldexp(train, -exponent), np.ldexp(queries, -exponent), 2.0**450, exponent)
