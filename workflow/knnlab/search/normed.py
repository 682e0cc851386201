"""Bringing rows into the space where a metric is a plain norm that cannot overflow."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from knnlab.arrays.types import Bools, Floats
from knnlab.errors import KnnlabError
from knnlab.search.neighbours import Neighbours
from knnlab.search.norms import Metric
from knnlab.search.problem import Map, Rows, in_chunks

_NONE: Bools = np.zeros(0, dtype=bool)


@dataclass(frozen=True)
class Space:
    """No value is over `largest` in size. Distances here are `2**-exponent` times the true ones."""

    rows: Rows
    queries: Floats
    largest: float
    exponent: int = 0
    zero_rows: tuple[Bools, Bools] | None = None  # Of the training rows and of the queries.

    def restore(self, found: Neighbours) -> Neighbours:
        if self.zero_rows is not None:
            in_train, in_queries = self.zero_rows
            either = in_train[found.indices] | in_queries[:, None]
            return replace(found, distances=np.where(either, 1.0, found.distances))
        if not self.exponent:
            return found
        with np.errstate(over="ignore"):
            return replace(found, distances=np.ldexp(found.distances, self.exponent))


def _squares(rows: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.asarray(np.square(rows).sum(axis=1))


def _unit_rows(values: Floats, run: Map) -> tuple[Rows, Bools]:
    """And which of them are zeros."""
    pieces = in_chunks(run, lambda span: _squares(values[span]), *values.shape)
    squares = np.concatenate([np.empty(0), *pieces])
    extreme = np.flatnonzero((squares < 1e-200) | (squares > 1e200))
    if values[extreme].any():
        values = values.copy()
        exponents = np.frexp(np.abs(values[extreme]).max(axis=1))[1]
        values[extreme] = np.ldexp(values[extreme], -exponents[:, None])
        squares[extreme] = _squares(values[extreme])
    zero = squares == 0
    return Rows(values, np.sqrt(squares + zero)), zero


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
        self._rows, self._zero = (
            _unit_rows(train, run) if metric.unit_rows else (Rows(train), _NONE)
        )
        self._has_zeros = bool(self._zero.any())

    @cached_property
    def _widened(self) -> Rows:
        return Rows(np.column_stack([self._rows[:], self._zero, np.zeros(len(self._zero))]))

    def enter(self, queries: Floats, run: Map) -> Space:
        rows, largest = self._rows, max(self._largest, _largest(queries, "queries", run))
        if self._metric.unit_rows:
            units, zero = _unit_rows(queries, run)
            queries = units.whole
            if not (self._has_zeros or zero.any()):
                return Space(rows, queries, 1.0)
            # Zero vectors get axes of their own, and so stand at right angles to everything.
            queries = np.column_stack([queries, np.zeros(len(queries)), zero])
            return Space(self._widened, queries, 1.0, zero_rows=(self._zero, zero))
        if largest == 0 or 1e-100 < largest < 1e140:
            return Space(rows, queries, largest or 1.0)
        exponent = math.frexp(largest)[1] - 450
        return Space(
            Rows(np.ldexp(rows.values, -exponent)), np.ldexp(queries, -exponent), 2.0**450, exponent
        )
