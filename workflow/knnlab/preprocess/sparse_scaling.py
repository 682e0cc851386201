"""Scaling that keeps sparse rows sparse, and the TF-IDF weights of documents."""

from functools import cached_property
from typing import Any

import numpy as np

from knnlab.arrays import sparse
from knnlab.arrays.types import Floats, Ints, Numbers
from knnlab.constants import TERMS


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


def scaled(rows: Any, scale: Floats, levels: Ints, one_hot: float) -> Any:
    """Without the centres, which no difference between two rows depends on."""
    numeric = levels == 0
    numbers = rows if numeric.all() else rows[:, np.flatnonzero(numeric)]
    with np.errstate(over="ignore"):  # The search refuses what overflows.
        numbers = sparse.replace_values(numbers, numbers.data / scale[numeric][numbers.indices])
    if numeric.all():
        return numbers
    codes = rows[:, np.flatnonzero(~numeric)].toarray()
    return with_categories(numbers, codes, levels[~numeric], one_hot)


def with_categories(numbers: Any, codes: Numbers, sizes: Ints, one_hot: float) -> Any:
    """Sparse rows of the `numbers`, and then a column for each value of each category."""
    places = codes.astype(np.int64) + np.cumsum(sizes) - sizes
    entries = (
        np.full(places.size, one_hot),
        places.ravel(),
        np.arange(0, places.size + 1, len(sizes)),
    )
    return sparse.stack([numbers, sparse.SparseRows(entries, (len(codes), sizes.sum()))], True)


def term_weights(counts: Any, levels: Ints, terms: str) -> Floats:
    """The smoothed inverse document frequency; 0 for a term of another kind, or of no row."""
    documents = np.bincount(counts.indices, minlength=len(levels))
    is_used = (documents > 0) & np.isin(levels, TERMS[terms])
    return np.asarray((1 + np.log((1 + len(counts)) / (1 + documents))) * is_used)


def weighted(counts: Any, weights: Floats) -> Any:
    values = (1 + np.log(counts.data)) * weights[counts.indices]
    return sparse.normalize_rows(sparse.replace_values(counts, values))
