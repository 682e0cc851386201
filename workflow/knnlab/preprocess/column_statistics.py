"""The statistics of columns that scalers are fitted from: of all rows, or leaving out each one."""

from collections.abc import Callable
from functools import cached_property
from typing import Protocol

import numpy as np

from knnlab.arrays.types import Floats, Ints, Numbers

# If a subtraction leaves less than this share of a sum of squares, too many digits are lost.
_LEAST_SHARE_LEFT = 1e-3


class ColumnStatistics(Protocol):
    """The statistics of some columns. Each is an array whose first axis has the columns."""

    @property
    def low(self) -> Floats:
        """The minimum of each column."""

    @property
    def high(self) -> Floats:
        """The maximum of each column."""

    def mean(self) -> Floats:
        """Return the mean of each column."""

    def deviation(self) -> Floats:
        """Return the standard deviation of each column."""

    def quantiles(self, shares: list[float]) -> list[Floats]:
        """Return each column's quantile at each of these shares, interpolated as NumPy does."""


class DenseColumns:
    """The `ColumnStatistics` of `columns` (features, rows), in which nothing is missing."""

    def __init__(self, columns: Floats) -> None:
        self._columns = columns

    @cached_property
    def low(self) -> Floats:
        """The minimum of each column."""
        return np.asarray(self._columns.min(axis=1))

    @cached_property
    def high(self) -> Floats:
        """The maximum of each column."""
        return np.asarray(self._columns.max(axis=1))

    def mean(self) -> Floats:
        """Return the mean of each column."""
        return np.asarray(self._columns.mean(axis=1))

    def deviation(self) -> Floats:
        """Return the standard deviation of each column."""
        return _compute_deviation(self._columns)

    def quantiles(self, shares: list[float]) -> list[Floats]:
        """Return each column's quantile at each of these shares."""
        return list(np.quantile(self._columns, shares, axis=1))


class LeaveOneOutColumns:
    """The `ColumnStatistics` of every leave-one-out split at once, each as (features, splits).

    `columns` is (features, rows), with nothing missing. Each split lacks one of the rows
    `left_out`, and its duplicates. `n_left_out` (splits,) counts those, that row included.
    """

    def __init__(self, columns: Floats, left_out: Ints, n_left_out: Ints) -> None:
        self._sorted = np.sort(columns, axis=1)
        self._n_left_out = n_left_out
        self._n_kept = columns.shape[1] - n_left_out
        self._left_out_values = columns[:, left_out]
        pairs = zip(self._sorted, self._left_out_values, strict=True)
        self._left_out_ranks = np.array([np.searchsorted(column, value) for column, value in pairs])
        self.low = self._take_rank(np.zeros_like(n_left_out))
        self.high = self._take_rank(self._n_kept - 1)

    def mean(self) -> Floats:
        """Return the mean of each column in each split."""
        mean, _ = self._mean_and_deviation
        return mean

    def deviation(self) -> Floats:
        """Return the standard deviation of each column in each split."""
        _, deviation = self._mean_and_deviation
        return deviation

    def quantiles(self, shares: list[float]) -> list[Floats]:
        """Return each column's quantile in each split, at each of these shares."""
        return [interpolate_rank(self._take_rank, share * (self._n_kept - 1)) for share in shares]

    def _take_rank(self, ranks: Ints) -> Floats:
        """Return each column's value of a rank among each split's rows. `ranks` is (splits,)."""
        is_before_gap = ranks < self._left_out_ranks
        after_gap = self._sorted[:, ranks + self._n_left_out]
        return np.where(is_before_gap, self._sorted[:, ranks], after_gap)

    @cached_property
    def _mean_and_deviation(self) -> tuple[Floats, Floats]:
        """Both statistics, found by subtracting the left-out rows from the sums over all rows."""
        n_left_out = self._n_left_out
        n_kept = self._n_kept
        # The values are measured from the median in units of the range, so no square overflows.
        n_rows = self._sorted.shape[1]
        median = self._sorted[:, [n_rows // 2]]
        span = self._sorted[:, -1:] - self._sorted[:, :1]
        unit = np.where(span > 0, span, 1)
        values = (self._sorted - median) / unit
        overall_mean = values.mean(axis=1, keepdims=True)
        all_squares = np.square(values - overall_mean).sum(axis=1, keepdims=True)

        residuals = (self._left_out_values - median) / unit - overall_mean
        kept_squares = all_squares - np.square(residuals) * (n_left_out * n_rows / n_kept)
        mean = median + (overall_mean - residuals * (n_left_out / n_kept)) * span
        deviation = np.sqrt(np.maximum(kept_squares, 0) / n_kept) * span

        # Where one row holds nearly all the variance, the subtraction has lost the rest.
        for feature, split in np.argwhere(kept_squares < _LEAST_SHARE_LEFT * all_squares):
            gap = self._left_out_ranks[feature, split] + np.arange(n_left_out[split])
            kept = np.delete(self._sorted[feature], gap)
            mean[feature, split] = kept.mean()
            deviation[feature, split] = _compute_deviation(kept[None])[0]
        return mean, deviation


def interpolate_rank(take_rank: Callable[[Ints], Floats], rank: Numbers) -> Floats:
    """Return the value at a fractional rank, given a function for the values at whole ranks."""
    below = take_rank(np.floor(rank).astype(int))
    above = take_rank(np.ceil(rank).astype(int))
    return np.asarray(below + (above - below) * (rank % 1))


def _compute_deviation(columns: Floats) -> Floats:
    """Return the standard deviations of `columns` (features, rows), at any offset and any size."""
    shifted = columns - columns[:, :1]
    span = np.maximum(shifted.max(axis=1), -shifted.min(axis=1))
    shifted /= np.where(span > 0, span, 1)[:, None]
    shifted -= shifted.mean(axis=1, keepdims=True)
    deviation: Floats = np.sqrt(np.square(shifted, out=shifted).mean(axis=1)) * span
    return deviation
