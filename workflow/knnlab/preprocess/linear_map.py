"""What a transform learns from, and what it learns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from knnlab.arrays.types import Floats, Ints, Matrix, is_sparse

Run = Callable[..., Iterator[Any]]  # `map`, or a pool's.
_SAMPLE = 5_000  # Rows that a variance is taken from.


@dataclass(frozen=True)
class TrainingSet:
    """Scaled `rows` (rows, columns), whose first `numbers` columns are not categories."""

    rows: Matrix
    labels: Ints
    groups: Ints | None
    numbers: int
    run: Run = map


def spread_out(rows: Matrix) -> Matrix:
    """Some of the rows, evenly spaced."""
    return rows[:: -(-len(rows) // _SAMPLE)]


def variances(rows: Matrix) -> Floats:
    """Of each column."""
    if not is_sparse(rows):
        return np.asarray(rows.var(axis=0))
    return np.asarray(np.maximum(rows.power(2).mean(axis=0) - np.square(rows.mean(axis=0)), 0))


def _multiply(terms: Floats, matrix: Floats, out: Floats) -> None:
    for row in range(len(terms)):
        own = out[row]
        for term in range(len(matrix)):
            value, line = terms[row, term], matrix[term]
            if value != 0:
                for axis in range(len(own)):
                    own[axis] += value * line[axis]


@cache
def _compiled_multiply() -> Callable[[Floats, Floats, Floats], None]:
    from knnlab.backend.numba_kernels import compile_kernel

    return compile_kernel(_multiply)


def _multiply_in_order(terms: Floats, matrix: Floats) -> Floats:
    """Summed term after term. BLAS rounds a row by where it stands, and would part equal rows."""
    out = np.zeros((len(terms), matrix.shape[1]))
    if out.size * len(matrix) > 3 * 10**7:
        _compiled_multiply()(np.ascontiguousarray(terms), np.ascontiguousarray(matrix), out)
    else:
        for column, line in zip(terms.T, matrix, strict=True):
            out += column[:, None] * line
    return out


@dataclass(frozen=True)
class LinearMap:
    """Each *term* is one of a scaled row's `columns`, held between `low` and `high`, less its
    `centre` and times its weight. The axes are the terms times the `matrix` (terms, axes), or if
    that is empty the terms themselves. The axes that matter most come first.
    """

    columns: Ints
    low: Floats
    high: Floats
    centre: Floats
    weights: Floats
    matrix: Floats

    @classmethod
    def from_columns(cls, rows: Matrix, columns: Ints | None = None) -> "LinearMap":
        """Return the map onto those columns, or all. It centres them unless they are sparse."""
        if columns is None:
            columns = np.arange(rows.shape[1])
        ones = np.ones(len(columns))
        centre = 0 * ones if is_sparse(rows) else rows.mean(axis=0)[columns]
        return cls(columns, -np.inf * ones, np.inf * ones, centre, ones, np.empty((len(ones), 0)))

    def only(self, terms: Ints | slice) -> "LinearMap":
        return LinearMap(*(own[terms] for own in vars(self).values()))

    @property
    def n_axes(self) -> int:
        """The number of columns of a mapped row."""
        return self.matrix.shape[1] or len(self.columns)

    def take_axes(self, axes: slice) -> "LinearMap":
        """Return the map onto those axes alone."""
        return replace(self, matrix=self.matrix[:, axes]) if self.matrix.size else self.only(axes)

    def then(self, matrix: Floats) -> "LinearMap":
        """With its axes times that matrix."""
        return replace(self, matrix=self.matrix @ matrix if self.matrix.size else matrix)

    def terms(self, rows: Matrix) -> Matrix:
        if is_sparse(rows):
            from knnlab.arrays import sparse

            some = sparse.to_sparse_rows(rows[:, self.columns])
            return sparse.replace_values(some, some.data * self.weights[some.indices])
        terms = rows.take(self.columns, axis=1)
        if np.isfinite(self.low).any():
            np.clip(terms, self.low, self.high, out=terms)
        terms -= self.centre
        terms *= self.weights
        return terms

    def quickly(self, rows: Matrix) -> Floats:
        """`apply`, for a fit: dense, and equal rows may come out a rounding apart."""
        terms = self.terms(rows)
        if self.matrix.size:
            return np.asarray(terms @ self.matrix)
        return np.asarray(terms.toarray() if is_sparse(terms) else terms)

    def apply(self, rows: Matrix) -> Matrix:
        with np.errstate(over="ignore", invalid="ignore"):  # The search refuses what overflows.
            terms = self.terms(rows)
            if not self.matrix.size:
                return terms
            return (
                terms @ self.matrix if is_sparse(terms) else _multiply_in_order(terms, self.matrix)
            )

    def measure_importance(self, rows: Floats, owners: Ints, features: int) -> Floats:
        """(features,): the variance that each alone gives the mapped rows, as shares.

        `owners` (columns,) says which feature each column is of.
        """
        terms, owner = self.terms(spread_out(rows)), owners[self.columns]
        lengths = np.square(self.matrix).sum(axis=1) if self.matrix.size else 1
        variance = np.bincount(owner, variances(terms) * lengths, features)
        for feature in np.flatnonzero(np.bincount(owner) > 1) if self.matrix.size else ():
            own = owner == feature
            variance[feature] = variances(terms[:, own] @ self.matrix[own]).sum()
        return np.asarray(variance / (variance.sum() or 1), dtype=np.float64)
