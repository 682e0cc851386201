"""Scaling that keeps sparse rows sparse, and the TF-IDF weights of documents."""

from functools import cached_property

import numpy as np

from knnlab.arrays import sparse
from knnlab.arrays.column_types import TERM_KINDS, ColumnTypes
from knnlab.arrays.types import Floats, Ints, Matrix, Numbers
from knnlab.preprocess.column_statistics import interpolate_rank


class SparseColumns:
    """The `ColumnStatistics` of sparse `rows`, whose zeros are counted but never stored."""

    def __init__(self, rows: Matrix) -> None:
        self._rows = rows
        self._n_rows, self._n_columns = rows.shape
        self._n_stored = np.bincount(rows.indices, minlength=self._n_columns)
        self._n_zeros = self._n_rows - self._n_stored

    @cached_property
    def low(self) -> Floats:
        """The minimum of each column."""
        return np.asarray(self._rows.min(axis=0).toarray().ravel())

    @cached_property
    def high(self) -> Floats:
        """The maximum of each column."""
        return np.asarray(self._rows.max(axis=0).toarray().ravel())

    def mean(self) -> Floats:
        """Return the mean of each column."""
        return np.asarray(self._sum_by_column(self._rows.data) / self._n_rows)

    def deviation(self) -> Floats:
        """Return the standard deviation of each column."""
        mean = self.mean()
        span = self.high - self.low
        unit = np.where(span > 0, span, 1)  # In units of the range, no square overflows.
        columns = self._rows.indices
        stored_residuals = (self._rows.data - mean[columns]) / unit[columns]
        zero_residuals = np.where(span > 0, -mean / unit, 0)
        squares = self._sum_by_column(np.square(stored_residuals))
        squares += self._n_zeros * np.square(zero_residuals)
        return np.asarray(np.sqrt(squares / self._n_rows) * span)

    def quantiles(self, shares: list[float]) -> list[Floats]:
        """Return each column's quantile at each of these shares."""
        ranks = np.multiply(shares, self._n_rows - 1)
        return [interpolate_rank(self._take_rank, rank) for rank in ranks]

    def _sum_by_column(self, values: Floats) -> Floats:
        """Sum each column's share of `values`, which has an element for each stored entry."""
        sums = np.bincount(self._rows.indices, values, minlength=self._n_columns)
        return np.asarray(sums, dtype=np.float64)

    @cached_property
    def _sorted_values(self) -> Floats:
        """The stored values, sorted within each column, end to end, and then a single 0."""
        order = np.lexsort((self._rows.data, self._rows.indices))
        return np.asarray(np.append(self._rows.data[order], 0))

    def _take_rank(self, rank: Ints) -> Floats:
        """Return each column's value of one rank. Its zeros lie between negatives and positives."""
        n_negative = np.bincount(self._rows.indices[self._rows.data < 0], minlength=self._n_columns)
        is_negative = rank < n_negative
        is_zero = ~is_negative & (rank < n_negative + self._n_zeros)
        column_starts = np.cumsum(self._n_stored) - self._n_stored
        positions = column_starts + np.where(is_negative, rank, rank - self._n_zeros)
        return np.asarray(self._sorted_values[np.where(is_zero, -1, positions)])


def encode_uncentred(rows: Matrix, types: ColumnTypes, scale: Floats, one_hot: float) -> Matrix:
    """Scale the numbers and one-hot encode the categories, but leave the zeros as they are.

    The centres are left out, since no difference between two rows depends on them.
    """
    numeric = types.is_numeric
    numbers = rows if numeric.all() else rows[:, np.flatnonzero(numeric)]
    with np.errstate(over="ignore"):  # The search refuses any value that overflows.
        numbers = sparse.replace_values(numbers, numbers.data / scale[numeric][numbers.indices])
    if numeric.all():
        return numbers
    codes = rows[:, np.flatnonzero(~numeric)].toarray()
    return append_one_hot(numbers, codes, types.n_categories[~numeric], one_hot)


def append_one_hot(numbers: Matrix, codes: Numbers, n_categories: Ints, one_hot: float) -> Matrix:
    """Return sparse rows of the `numbers`, followed by a column for each code of each category."""
    first_columns = np.cumsum(n_categories) - n_categories
    columns = (codes.astype(np.int64) + first_columns).ravel()
    row_starts = np.arange(0, len(columns) + 1, len(n_categories))
    shape = (len(codes), n_categories.sum())
    indicators = sparse.SparseRows((np.full(len(columns), one_hot), columns, row_starts), shape)
    return sparse.stack([numbers, indicators], side_by_side=True)


def fit_term_weights(counts: Matrix, types: ColumnTypes, terms: str) -> Floats:
    """Return each term's smoothed inverse document frequency.

    It is 0 for a term that no row has, or whose kind is not among those that `terms` names.
    """
    n_documents = np.bincount(counts.indices, minlength=len(types))
    is_used = (n_documents > 0) & np.isin(types.term_kinds, TERM_KINDS[terms])
    return np.where(is_used, 1 + np.log((1 + len(counts)) / (1 + n_documents)), 0.0)


def weigh_terms(counts: Matrix, weights: Floats) -> Matrix:
    """Return TF-IDF rows of unit length, with the logarithms of the counts."""
    values = (1 + np.log(counts.data)) * weights[counts.indices]
    return sparse.normalize_rows(sparse.replace_values(counts, values))
