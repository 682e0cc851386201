"""Fill values, centres and scales, learnt from training rows and applied to any.

`features` is (rows, features) with NaN for a missing number. `levels` (features,) is 0 for a
number; for a category it is how many there are, and the column holds their codes.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from knnlab.knn.column_statistics import AllButOne, AllRows, Statistics
from knnlab.knn.metrics import METRICS
from knnlab.knn.parts import Draw, Parts
from knnlab.knn.types import Floats, Ints, Numbers


def zscore(columns: Statistics) -> tuple[Floats, Floats]:
    return columns.mean(), columns.deviation()


def minmax(columns: Statistics) -> tuple[Floats, Floats]:
    return columns.low, columns.high - columns.low


def robust(columns: Statistics) -> tuple[Floats, Floats]:
    lower, median, upper = columns.quantiles([0.25, 0.5, 0.75])
    return median, np.where(upper > lower, upper - lower, columns.deviation())


SCALINGS: dict[str, Callable[[Statistics], tuple[Floats, Floats]] | None] = {
    "zscore": zscore,
    "minmax": minmax,
    "robust": robust,
    "none": None,
}


@dataclass(frozen=True)
class Scaler:
    """Each array is (features,), or (parts, features) for many parts' scalers."""

    fill: Floats
    centre: Floats
    scale: Floats

    def of(self, part: int) -> "Scaler":
        return Scaler(self.fill[part], self.centre[part], self.scale[part])

    def encode(self, features: Numbers, levels: Ints, metric: str) -> Floats:
        """The rows as the search sees them: scaled numbers, then a column for each category."""
        numeric = np.flatnonzero(levels == 0) if levels.any() else slice(None)
        fill, centre, scale = self.fill[numeric], self.centre[numeric], self.scale[numeric]
        rows = np.zeros((len(features), len(fill) + levels.sum()))
        step = max(1, 2**16 // features.shape[1])
        with np.errstate(over="ignore"):  # The search refuses what overflows.
            for start in range(0, len(rows), step):
                numbers = rows[start : start + step, : len(fill)]
                numbers[:] = features[start : start + step, numeric]
                if features.dtype.kind == "f":
                    np.copyto(numbers, fill, where=np.isnan(numbers))
                numbers -= centre
                numbers /= scale
        offset = len(fill)
        for column in np.flatnonzero(levels):
            codes = features[:, column].astype(np.intp)
            rows[np.arange(len(rows)), offset + codes] = METRICS[metric].one_hot
            offset += levels[column]
        return rows


def unscaled(shape: int | tuple[int, int]) -> Scaler:
    return Scaler(np.zeros(shape), np.zeros(shape), np.ones(shape))


def has_missing(features: Numbers) -> bool:
    return features.dtype.kind == "f" and bool(np.isnan(features).any())


def _column_blocks(features: Numbers, levels: Ints) -> Iterator[tuple[Ints, Floats]]:
    """A few numeric columns at a time, each contiguous: sums then ignore the columns' order."""
    numeric, step = np.flatnonzero(levels == 0), max(1, 2**16 // len(features))
    strip = step * -(-64 // step)  # Wide enough to use each cache line that is read.
    for first in range(0, len(numeric), strip):
        chosen = numeric[first : first + strip]
        columns = np.empty((len(chosen), len(features)), features.dtype)
        for row in range(0, len(features), 1024):
            columns[:, row : row + 1024] = features[row : row + 1024, chosen].T
        for start in range(0, len(chosen), step):
            yield chosen[start : start + step], columns[start : start + step].astype(np.float64)


def _centre_and_scale(columns: Statistics, scaling: str) -> tuple[Floats | float, Floats | float]:
    if (method := SCALINGS[scaling]) is None:
        return 0.0, 1.0
    centre, scale = method(columns)
    constant = columns.low == columns.high
    return np.where(constant, columns.low, centre), np.where(constant | (scale == 0), 1.0, scale)


def fit(features: Numbers, levels: Ints, scaling: str, fills: bool = True) -> Scaler:
    """Medians are slow, so pass `fills=False` if no row that will be encoded lacks a number."""
    scaler = unscaled(len(levels))
    if scaling == "none" and not fills:
        return scaler
    for block, columns in _column_blocks(features, levels):
        if fills:
            missing = np.isnan(columns)
            known = columns.shape[1] - missing.sum(axis=1)
            middle = np.column_stack([(known - 1) // 2, known // 2])
            pair = np.take_along_axis(np.sort(columns, axis=1), middle, axis=1)  # NaN sorts last.
            scaler.fill[block] = np.where(known > 0, pair.mean(axis=1), 0)
            np.copyto(columns, scaler.fill[block, None], where=missing)
        scaler.centre[block], scaler.scale[block] = _centre_and_scale(AllRows(columns), scaling)
    return scaler


def fit_leaving_one_out(features: Numbers, levels: Ints, draw: Draw, scaling: str) -> Scaler:
    """For a draw that leaves one row out, in the time of one sort. Nothing is missing."""
    scalers, held = unscaled((draw.count, len(levels))), np.searchsorted(draw.pool, draw.first_held)
    for block, columns in _column_blocks(features[draw.pool], levels):
        centre, scale = _centre_and_scale(AllButOne(columns, held, draw.held_sizes), scaling)
        scalers.centre.T[block], scalers.scale.T[block] = centre, scale
    return scalers


def fit_parts(features: Numbers, levels: Ints, twins: Ints, parts: Parts, scaling: str) -> Scaler:
    """Each part's scaler, from its training rows alone. `twins` are equal for equal rows."""
    scalers, fills = unscaled((len(parts), len(levels))), has_missing(features)
    for draw in parts.draws:
        found: Iterable[tuple[int | Ints, Scaler]]
        if draw.leaves_one_out(twins) and not (fills and has_missing(features[draw.pool])):
            numbers = draw.first_part + np.arange(draw.count)
            found = [(numbers, fit_leaving_one_out(features, levels, draw, scaling))]
        else:
            found = (
                (p.number, fit(features[p.train], levels, scaling, fills)) for p in draw.parts()
            )
        for where, scaler in found:
            scalers.fill[where], scalers.centre[where] = scaler.fill, scaler.centre
            scalers.scale[where] = scaler.scale
    return scalers
