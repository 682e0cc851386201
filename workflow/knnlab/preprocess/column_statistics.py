"""The statistics that scalings are made of, for all rows or for all but each one in turn.

Both classes take `columns` as (features, rows), with nothing missing.
"""

from functools import cached_property

import numpy as np

from knnlab.arrays.types import Floats, Ints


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
    """Each statistic is (features, parts): that of the rows without a part's row and its copies.

    `held` (parts,) is that row, and `copies` how many rows the part leaves out, all equal to it.
    """

    def __init__(self, columns: Floats, held: Ints, copies: Ints) -> None:
        self._values, self._copies, self._others = (
            columns[:, held],
            copies,
            columns.shape[1] - copies,
        )
        self._sorted = np.sort(columns, axis=1)
        self._ranks = np.array(list(map(np.searchsorted, self._sorted, self._values)))
        self.low, self.high = self._in_place(0 * copies), self._in_place(self._others - 1)

    def _in_place(self, places: Ints) -> Floats:
        without, past = self._sorted[:, places], self._sorted[:, places + self._copies]
        return np.where(self._ranks > places, without, past)

    @cached_property
    def _moments(self) -> tuple[Floats, Floats]:
        ordered, copies, others = self._sorted, self._copies, self._others
        span = ordered[:, -1:] - ordered[:, :1]
        origin, unit = ordered[:, [ordered.shape[1] // 2]], np.where(span > 0, span, 1)
        everyone = (ordered - origin) / unit
        middle = everyone.mean(axis=1, keepdims=True)
        total = np.square(everyone - middle).sum(axis=1, keepdims=True)
        gaps = (self._values - origin) / unit - middle
        left = total - np.square(gaps) * (copies * (others + copies) / others)
        mean = origin + (middle - gaps * (copies / others)) * span
        deviation = np.sqrt(np.maximum(left, 0) / others) * span
        # Where one row holds nearly all the variance, the subtraction has lost the rest.
        for feature, part in np.argwhere(left < 1e-3 * total):
            rest = np.delete(ordered[feature], self._ranks[feature, part] + np.arange(copies[part]))
            mean[feature, part], deviation[feature, part] = rest.mean(), _deviation(rest[None])[0]
        return mean, deviation

    def mean(self) -> Floats:
        return self._moments[0]

    def deviation(self) -> Floats:
        return self._moments[1]

    def quantiles(self, shares: list[float]) -> list[Floats]:
        found = []
        for share in shares:
            place = share * (self._others - 1)
            below, above = (self._in_place(end(place).astype(int)) for end in (np.floor, np.ceil))
            found.append(below + (above - below) * (place % 1))
        return found


Statistics = AllRows | AllButOne
