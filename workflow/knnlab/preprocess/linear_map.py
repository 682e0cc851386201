"""The linear map that a transform learns, and the training rows that it learns from."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from knnlab.arrays.types import Floats, Ints, Matrix, is_sparse, to_dense
from knnlab.preprocess.sampling import take_evenly

ParallelMap = Callable[..., Iterator[Any]]  # The built-in `map`, or that of a pool of threads.
_MOST_PRODUCTS_IN_NUMPY = 3 * 10**7  # More multiplications repay the time of loading numba.


@dataclass(frozen=True)
class TrainingSet:
    """Scaled and encoded training `rows` (rows, columns), with their `labels` and any `groups`.

    The first `n_numeric` columns are numbers, and the rest are one-hot categories or term weights.
    A fit may share its work among threads with `parallel_map`. Unless the labels are classes,
    `outputs` has them as numbers (rows, outputs): one column, or an indicator for each label.
    If the fit `is_quick`, NCA on many rows is fitted by stochastic descent.
    """

    rows: Matrix
    labels: Ints
    groups: Ints | None
    n_numeric: int
    parallel_map: ParallelMap = map
    outputs: Matrix | None = None
    is_quick: bool = False


@dataclass(frozen=True)
class LinearMap:
    """A map from scaled rows to the *axes* along which distances are measured.

    A row first becomes some *terms*. Each is one of its `columns`, clipped between `low` and
    `high`, less `centre`, and times one of the `weights`. Those five arrays are (terms,). The axes
    are the terms times `matrix` (terms, axes), or the terms themselves if it has no columns. The
    axes that matter most come first.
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
        n_terms = len(columns)
        return cls(
            columns,
            low=np.full(n_terms, -np.inf),
            high=np.full(n_terms, np.inf),
            centre=np.zeros(n_terms) if is_sparse(rows) else rows.mean(axis=0)[columns],
            weights=np.ones(n_terms),
            matrix=np.empty((n_terms, 0)),
        )

    @property
    def has_matrix(self) -> bool:
        """Whether the axes mix the terms, rather than being the terms themselves."""
        return self.matrix.size > 0

    @property
    def n_axes(self) -> int:
        """The number of columns of a mapped row."""
        return self.matrix.shape[1] or len(self.columns)

    def take_terms(self, terms: Ints | slice) -> "LinearMap":
        """Return the map that has those terms alone, in that order."""
        return LinearMap(**{name: array[terms] for name, array in vars(self).items()})

    def take_axes(self, axes: slice) -> "LinearMap":
        """Return the map onto those axes alone."""
        if self.has_matrix:
            return replace(self, matrix=self.matrix[:, axes])
        return self.take_terms(axes)

    def compose(self, matrix: Floats) -> "LinearMap":
        """Return this map followed by a multiplication by `matrix` (axes, new axes)."""
        return replace(self, matrix=self.matrix @ matrix if self.has_matrix else matrix)

    def compute_terms(self, rows: Matrix) -> Matrix:
        """Return the terms (rows, terms) of scaled rows. Sparse rows are only weighted."""
        if is_sparse(rows):
            from knnlab.arrays import sparse

            taken = sparse.to_sparse_rows(rows[:, self.columns])
            return sparse.replace_values(taken, taken.data * self.weights[taken.indices])
        terms = rows.take(self.columns, axis=1)
        if np.isfinite(self.low).any():
            np.clip(terms, self.low, self.high, out=terms)
        terms -= self.centre
        terms *= self.weights
        return terms

    def apply(self, rows: Matrix) -> Matrix:
        """Map scaled rows onto the axes. Equal rows give equal results, in any batch."""
        with np.errstate(over="ignore", invalid="ignore"):  # The search refuses what overflows.
            terms = self.compute_terms(rows)
            if not self.has_matrix:
                return terms
            if is_sparse(terms):
                return terms @ self.matrix
            return _multiply_in_order(terms, self.matrix)

    def apply_quickly(self, rows: Matrix) -> Floats:
        """Map rows for use in a fit. The result is dense, and equal rows may round differently."""
        terms = self.compute_terms(rows)
        return to_dense(terms @ self.matrix if self.has_matrix else terms)

    def measure_importance(self, rows: Matrix, feature_of_column: Ints, n_features: int) -> Floats:
        """Return the variance that each feature alone gives the mapped rows, as shares of the sum.

        `feature_of_column` says which feature each column of the `rows` encodes.
        """
        terms = self.compute_terms(take_evenly(rows))
        feature_of_term = feature_of_column[self.columns]
        squared_lengths = np.square(self.matrix).sum(axis=1) if self.has_matrix else 1
        of_terms = compute_variances(terms) * squared_lengths
        variances = np.bincount(feature_of_term, of_terms, minlength=n_features)
        if self.has_matrix:
            # A feature's terms are correlated, so once mixed their variances do not add up.
            for feature in np.flatnonzero(np.bincount(feature_of_term) > 1):
                is_its_term = feature_of_term == feature
                mapped = terms[:, is_its_term] @ self.matrix[is_its_term]
                variances[feature] = compute_variances(mapped).sum()
        return np.asarray(variances / (variances.sum() or 1), dtype=np.float64)


def compute_variances(rows: Matrix) -> Floats:
    """Return the variance of each column of dense or sparse rows."""
    if not is_sparse(rows):
        return np.asarray(rows.var(axis=0))
    mean_squares = rows.power(2).mean(axis=0)
    return np.asarray(np.maximum(mean_squares - np.square(rows.mean(axis=0)), 0))


def _multiply_in_order(terms: Floats, matrix: Floats) -> Floats:
    """Return `terms @ matrix`, summed term after term.

    BLAS rounds a row according to its position in the batch, and so would separate equal rows.
    """
    product = np.zeros((len(terms), matrix.shape[1]))
    if terms.size * matrix.shape[1] > _MOST_PRODUCTS_IN_NUMPY:
        add_product = _compile_add_product()
        add_product(np.ascontiguousarray(terms), np.ascontiguousarray(matrix), product)
    else:
        for values, coefficients in zip(terms.T, matrix, strict=True):
            product += values[:, None] * coefficients
    return product


def _add_product(terms: Floats, matrix: Floats, product: Floats) -> None:
    """Add `terms @ matrix` to `product`, in loops that numba compiles."""
    for row in range(len(terms)):
        sums = product[row]
        for term in range(len(matrix)):
            value = terms[row, term]
            coefficients = matrix[term]
            if value != 0:
                for axis in range(len(sums)):
                    sums[axis] += value * coefficients[axis]


@cache
def _compile_add_product() -> Callable[[Floats, Floats, Floats], None]:
    from knnlab.backend.numba_kernels import compile_kernel

    return compile_kernel(_add_product)
