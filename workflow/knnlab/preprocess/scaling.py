"""Fill values, centres and scales, learnt from training rows and applied to any.

`features` is (rows, features) with NaN for a missing number. `levels` (features,) is 0 for a
number; for a category it is how many there are, and the column holds their codes. For
documents it is negative, and says what kind of term the column counts.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Floats, Ints, Matrix, Numbers, is_sparse
from knnlab.backend.threads import run_on_threads
from knnlab.common.choices import definer
from knnlab.preprocess.column_statistics import AllButOne, AllRows, Statistics
from knnlab.search.metrics import METRICS


@dataclass(frozen=True)
class Scaling:
    """`centre_and_scale` uses only the given statistics, and so serves leave-one-out too."""

    centre_and_scale: Callable[[Statistics], tuple[Floats, Floats]]
    words: str


_WIDE_CATEGORIES = 400
SCALINGS: dict[str, Scaling] = {}
define = definer(SCALINGS, Scaling)


@define("standardized to zero mean and unit variance")
def zscore(columns: Statistics) -> tuple[Floats, Floats]:
    return columns.mean(), columns.deviation()


@define("rescaled by their minimum and maximum")
def minmax(columns: Statistics) -> tuple[Floats, Floats]:
    return columns.low, columns.high - columns.low


@define("centred on the median and divided by the interquartile range")
def robust(columns: Statistics) -> tuple[Floats, Floats]:
    lower, median, upper = columns.quantiles([0.25, 0.5, 0.75])
    return median, np.where(upper > lower, upper - lower, columns.deviation())


@define("not scaled")
def none(columns: Statistics) -> tuple[Floats, Floats]:
    return np.zeros_like(columns.low), np.ones_like(columns.low)


@dataclass(frozen=True)
class Scaler:
    """Each array is (features,), or (parts, features) for many parts' scalers.

    For documents, `scale` holds the terms' weights.
    """

    fill: Floats
    centre: Floats
    scale: Floats

    def of(self, part: int) -> "Scaler":
        return Scaler(self.fill[part], self.centre[part], self.scale[part])

    def _encode_sparse(self, features: Matrix, levels: Ints, metric: str) -> Matrix:
        from knnlab.arrays.sparse import densify
        from knnlab.preprocess import sparse_scaling

        if is_text(levels):
            return sparse_scaling.weighted(features, self.scale)
        if METRICS[metric].unit_rows and self.centre.any():
            reason = "A scaled cosine centres them. Set model.scaling: none."
            return self.encode(densify(features, reason), levels, metric)
        return sparse_scaling.scaled(features, self.scale, levels, METRICS[metric].one_hot)

    def encode(self, features: Matrix, levels: Ints, metric: str, threads: int = 1) -> Matrix:
        """The rows as the search sees them: scaled numbers, then a column for each category."""
        if is_sparse(features):
            return self._encode_sparse(features, levels, metric)
        numeric = np.flatnonzero(levels == 0) if levels.any() else slice(None)
        fill, centre, scale = self.fill[numeric], self.centre[numeric], self.scale[numeric]
        rows = (np.zeros if levels.any() else np.empty)((len(features), len(fill) + levels.sum()))
        step = max(1, 2**17 // features.shape[1])

        def scale_some(start: int) -> None:
            numbers = rows[start : start + step, : len(fill)]
            numbers[:] = features[start : start + step, numeric]
            if features.dtype.kind == "f" and (missing := np.isnan(numbers)).any():
                np.copyto(numbers, fill, where=missing)
            with np.errstate(over="ignore"):  # The search refuses what overflows.
                numbers -= centre
                numbers /= scale

        run_on_threads(range(0, len(rows), step), scale_some, threads)
        offset = len(fill)
        for column in np.flatnonzero(levels):
            codes = features[:, column].astype(np.intp)
            rows[np.arange(len(rows)), offset + codes] = METRICS[metric].one_hot
            offset += levels[column]
        return rows

    def for_search(self, features: Matrix, levels: Ints, metric: str, threads: int) -> Matrix:
        """As `encode`, but sparse where categories would take very many columns."""
        if not has_wide_categories(levels) or is_sparse(features):
            return self.encode(features, levels, metric, threads)
        from knnlab.preprocess.sparse_scaling import with_categories

        own, numbers = levels == 0, np.empty((len(features), 0))
        if own.any():
            scaler = Scaler(self.fill[own], self.centre[own], self.scale[own])
            numbers = scaler.encode(features[:, own], levels[own], metric, threads)
        return with_categories(numbers, features[:, ~own], levels[~own], METRICS[metric].one_hot)


def has_wide_categories(levels: Ints) -> bool:
    """From here on, an inverted index is also the quicker search."""
    return bool(levels.sum() > _WIDE_CATEGORIES + 30 * len(levels))


def unscaled(shape: int | tuple[int, int]) -> Scaler:
    return Scaler(np.zeros(shape), np.zeros(shape), np.ones(shape))


def is_text(levels: Ints) -> bool:
    return bool(levels[0] < 0)


def has_missing(features: Numbers) -> bool:
    """Sparse rows never have any."""
    return not is_sparse(features) and features.dtype.kind == "f" and bool(np.isnan(features).any())


def _strips(levels: Ints, rows: int) -> list[Ints]:
    """The numeric columns in runs, wide enough to use each cache line that is read."""
    numeric, step = np.flatnonzero(levels == 0), max(1, 2**17 // rows)
    return np.split(numeric, range(strip := step * -(-64 // step), len(numeric), strip))


def _column_blocks(features: Numbers, strip: Ints) -> Iterator[tuple[Ints, Floats]]:
    """A few columns at a time, each contiguous: sums then ignore the columns' order."""
    columns, step = (
        np.empty((len(strip), len(features)), features.dtype),
        max(1, 2**17 // len(features)),
    )
    is_run = len(strip) and strip[-1] - strip[0] < len(strip)
    chosen = slice(strip[0], strip[-1] + 1) if is_run else strip
    for row in range(0, len(features), 1024):
        columns[:, row : row + 1024] = features[row : row + 1024, chosen].T
    for start in range(0, len(strip), step):
        yield strip[start : start + step], columns[start : start + step].astype(np.float64)


def _centre_and_scale(columns: Statistics, scaling: str) -> tuple[Floats, Floats]:
    centre, scale = SCALINGS[scaling].centre_and_scale(columns)
    constant = (columns.low == columns.high) & (scaling != "none")
    return np.where(constant, columns.low, centre), np.where(constant | (scale == 0), 1.0, scale)


def _fit_sparse(features: Matrix, levels: Ints, scaling: str) -> Scaler:
    from knnlab.preprocess import sparse_scaling

    zeros = np.zeros(len(levels))
    if is_text(levels):
        return Scaler(zeros, zeros, sparse_scaling.term_weights(features, levels, scaling))
    if scaling == "none":
        return unscaled(len(levels))
    centre, scale = _centre_and_scale(sparse_scaling.SparseColumns(features), scaling)  # type: ignore[arg-type]
    return Scaler(zeros, centre * (levels == 0), np.where(levels == 0, scale, 1))


def fit(
    features: Matrix, levels: Ints, scaling: str, fills: bool = True, threads: int = 1
) -> Scaler:
    """For documents, `scaling` is a value of `model.terms`.

    Medians are slow, so pass `fills=False` if no row that will be encoded lacks a number.
    """
    scaler = unscaled(len(levels))
    if is_sparse(features):
        return _fit_sparse(features, levels, scaling)
    if scaling == "none" and not fills:
        return scaler

    def fit_some(strip: Ints) -> None:
        for block, columns in _column_blocks(features, strip):
            if fills:
                missing = np.isnan(columns)
                known = columns.shape[1] - missing.sum(axis=1)
                middle = np.column_stack([(known - 1) // 2, known // 2])
                pair = np.take_along_axis(np.sort(columns, axis=1), middle, axis=1)  # NaN is last.
                scaler.fill[block] = np.where(known > 0, pair.mean(axis=1), 0)
                np.copyto(columns, scaler.fill[block, None], where=missing)
            scaler.centre[block], scaler.scale[block] = _centre_and_scale(AllRows(columns), scaling)

    run_on_threads(_strips(levels, len(features)), fit_some, threads)
    return scaler


def fit_all_but_one(
    features: Numbers, levels: Ints, held: Ints, copies: Ints, scaling: str
) -> Scaler:
    """For each `held` row, the scaler without its `copies`, all in the time of one sort.

    Nothing may be missing.
    """
    scalers = unscaled((len(held), len(levels)))
    for strip in _strips(levels, len(features)):
        for block, columns in _column_blocks(features, strip):
            centre, scale = _centre_and_scale(AllButOne(columns, held, copies), scaling)
            scalers.centre.T[block], scalers.scale.T[block] = centre, scale
    return scalers
