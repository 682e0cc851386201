"""Bringing rows into the space where a metric is a plain norm that cannot overflow."""

import math
from dataclasses import dataclass, replace

import numpy as np

from knnlab.common.types import Bools, Floats
from knnlab.search.metrics import Metric
from knnlab.search.neighbours import Neighbours
from knnlab.search.problem import Map, in_chunks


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


def enter(train: Floats, queries: Floats, metric: Metric, largest: float, run: Map) -> Space:
    if metric.unit_rows:
        (train, in_train), (queries, in_queries) = _unit_rows(train, run), _unit_rows(queries, run)
        if not (in_train.any() or in_queries.any()):
            return Space(train, queries, 1.0)
        # Zero vectors get axes of their own, and so stand at right angles to everything.
        train = np.column_stack([train, in_train, np.zeros(len(train))])
        queries = np.column_stack([queries, np.zeros(len(queries)), in_queries])
        return Space(train, queries, 1.0, zero_rows=(in_train, in_queries))
    if largest == 0 or 1e-100 < largest < 1e140:
        return Space(train, queries, largest or 1.0)
    exponent = math.frexp(largest)[1] - 450
    return Space(np.ldexp(train, -exponent), np.ldexp(queries, -exponent), 2.0**450, exponent)
