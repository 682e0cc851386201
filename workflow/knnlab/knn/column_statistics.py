"""The statistics that scalings are made of, for all rows or for all but each one in turn.

Both classes take `columns` as (features, rows), with nothing missing.
"""

import math
from functools import cached_property

import numpy as np

from knnlab.knn.types import Floats


def _deviation(columns: Floats) -> Floats:
    """The standard deviation of each column, at any offset and any size."""
    shifted = columns - columns[:, :1]
    span = np.maximum(shifted.max(axis=1), -shifted.min(axis=1))
    shifted /= np.where(span > 0, span, 1)[:, None]
    shifted -= shifted.mean(axis=1, keepdims=True)
    deviation: Floats = np.sqrt(np.square(shifted, out=shifted).mean(axis=1)) * span
    return deviation


class AllRows:
    """Each statistic is (features,)."""

    def __init__(self, columns: Floats) -> None:
        self._columns = columns

    @cached_property
    def low(self) -> Floats:
        return np.asarray(self._columns.min(axis=1))

    @cached_property
    def high(self) -> Floats:
        return np.asarray(self._columns.max(axis=1))

    def mean(self) -> Floats:
        return np.asarray(self._columns.mean(axis=1))

    def deviation(self) -> Floats:
        return _deviation(self._columns)

    def quantiles(self, shares: list[float]) -> list[Floats]:
        return list(np.quantile(self._columns, shares, axis=1))


class AllButOne:
    """Each statistic is (features, rows): at each row, that of the other rows."""

    def __init__(self, columns: Floats) -> None:
        self._columns = columns
        self._others = columns.shape[1] - 1
        order = np.argsort(columns, axis=1)
        self._sorted = np.take_along_axis(columns, order, axis=1)
        self._ranks = np.argsort(order, axis=1)
        self.low, self.high = self._in_place(0), self._in_place(self._others - 1)

    def _in_place(self, place: int) -> Floats:
        return np.where(self._ranks > place, self._sorted[:, [place]], self._sorted[:, [place + 1]])

    @cached_property
    def _moments(self) -> tuple[Floats, Floats]:
        columns, others = self._columns, self._others
        span = self._sorted[:, -1:] - self._sorted[:, :1]
        origin = self._sorted[:, [others // 2]]
        gaps = (columns - origin) / np.where(span > 0, span, 1)
        middle = gaps.mean(axis=1, keepdims=True)
        gaps -= middle
        total = np.square(gaps).sum(axis=1, keepdims=True)
        left = total - np.square(gaps) * (others + 1) / others
        mean = origin + (middle - gaps / others) * span
        deviation = np.sqrt(np.maximum(left, 0) / others) * span
        # Where one row holds nearly all the variance, the subtraction has lost the rest.
        for feature, row in np.argwhere(left < 1e-3 * total):
            rest = np.delete(columns[feature], row)
            mean[feature, row], deviation[feature, row] = rest.mean(), _deviation(rest[None])[0]
        return mean, deviation

    def mean(self) -> Floats:
        return self._moments[0]

    def deviation(self) -> Floats:
        return self._moments[1]

    def quantiles(self, shares: list[float]) -> list[Floats]:
        found = []
        for share in shares:
            place = share * (self._others - 1)
            below, above = self._in_place(math.floor(place)), self._in_place(math.ceil(place))
            found.append(below + (above - below) * (place % 1))
        return found


Statistics = AllRows | AllButOne
