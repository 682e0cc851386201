"""Scaling that keeps sparse rows sparse, and the TF-IDF weights of documents."""

from functools import cached_property
from typing import Any

import numpy as np

from knnlab.arrays import sparse
from knnlab.arrays.column_types import TERM_KINDS, ColumnTypes
from knnlab.arrays.types import Floats, Ints, Matrix, Numbers


class SparseColumns:
    """The statistics of `column_statistics.AllRows`, with the zeros counted and never stored."""

    def __init__(self, rows: Any) -> None:
        self._rows, (self._count, self._width) = rows, rows.shape
        self._stored = np.bincount(rows.indices, minlength=self._width)

    @cached_property
    def _sorted(self) -> Floats:
        order = np.lexsort((self._rows.data, self._rows.indices))
        return np.asarray(np.append(self._rows.data[order], 0))

    def _in_place(self, place: int) -> Floats:
        """Each column's value of that rank. Its zeros lie between its negatives and positives."""
        negatives = np.bincount(self._rows.indices[self._rows.data < 0], minlength=self._width)
        zeros, starts = self._count - self._stored, np.cumsum(self._stored) - self._stored
        is_zero = (place >= negatives) & (place < negatives + zeros)
        places = np.where(is_zero, -1, starts + place - zeros * (place >= negatives))
        return np.asarray(self._sorted[places])

    @cached_property
    def low(self) -> Floats:
        return np.asarray(self._rows.min(axis=0).toarray().ravel())

    @cached_property
    def high(self) -> Floats:
        return np.asarray(self._rows.max(axis=0).toarray().ravel())

    def mean(self) -> Floats:
        return np.asarray(
            np.bincount(self._rows.indices, self._rows.data, self._width) / self._count
        )

    def deviation(self) -> Floats:
        span, column, mean = self.high - self.low, self._rows.indices, self.mean()
        unit = np.where(span > 0, span, 1)
        stored = np.bincount(
            column, np.square((self._rows.data - mean[column]) / unit[column]), self._width
        )
        zeros = (self._count - self._stored) * np.square(mean / unit * (span > 0))
        return np.asarray(np.sqrt((stored + zeros) / self._count) * span)

    def quantiles(self, shares: list[float]) -> list[Floats]:
        found = []
        for place in np.multiply(shares, self._count - 1):
            below, above = self._in_place(int(place)), self._in_place(int(np.ceil(place)))
            found.append(below + (above - below) * (place % 1))
        return found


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
