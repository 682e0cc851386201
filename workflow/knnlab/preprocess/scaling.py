"""Fitting and applying a scaler: the fill value, centre and scale of each numeric feature."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from knnlab.arrays.column_types import ColumnTypes
from knnlab.arrays.types import Floats, Ints, Matrix, Numbers, is_sparse
from knnlab.backend.threads import run_on_threads
from knnlab.methods.scalings import SCALINGS
from knnlab.preprocess.column_statistics import ColumnStatistics, DenseColumns, LeaveOneOutColumns

_CELLS_IN_CACHE = 2**17
_FEWEST_COLUMNS_IN_STRIP = 64  # With fewer, most of each cache line that is read would be wasted.
_ROWS_TO_TRANSPOSE_AT_ONCE = 1024


@dataclass(frozen=True)
class Scaler:
    """A missing number becomes `fill`. Then `centre` is subtracted, and `scale` divided by.

    Each array is (features,), or (splits, features) for the scalers of many splits. For documents,
    `scale` holds the terms' inverse document frequencies, which multiply.
    """

    fill: Floats
    centre: Floats
    scale: Floats

    @classmethod
    def make_identity(cls, shape: int | tuple[int, int]) -> "Scaler":
        """Return a scaler that changes no number."""
        return cls(np.zeros(shape), np.zeros(shape), np.ones(shape))

    def take(self, index: int | Numbers | None) -> "Scaler":
        """Index each array by a split's number, a mask of features, or None for a new axis."""
        return Scaler(self.fill[index], self.centre[index], self.scale[index])


def fit_zscore(columns: ColumnStatistics) -> tuple[Floats, Floats]:
    """Return each column's mean and standard deviation."""
    return columns.mean(), columns.deviation()


def fit_minmax(columns: ColumnStatistics) -> tuple[Floats, Floats]:
    """Return each column's minimum and range."""
    return columns.low, columns.high - columns.low


def fit_robust(columns: ColumnStatistics) -> tuple[Floats, Floats]:
    """Return each column's median, and its interquartile range or, if that is 0, its deviation."""
    lower, median, upper = columns.quantiles([0.25, 0.5, 0.75])
    return median, np.where(upper > lower, upper - lower, columns.deviation())


def fit_identity(columns: ColumnStatistics) -> tuple[Floats, Floats]:
    """Return a centre of 0 and a scale of 1 for each column."""
    return np.zeros_like(columns.low), np.ones_like(columns.low)


def has_missing(features: Matrix) -> bool:
    """Return whether any number is missing. Sparse rows never have missing numbers."""
    return not is_sparse(features) and features.dtype.kind == "f" and bool(np.isnan(features).any())


def needs_filling(features: Matrix, n_channels: int) -> bool:
    """Return whether a missing number must be filled in. In a series, NaN is only padding."""
    return not n_channels and has_missing(features)


def fit_scaler(
    features: Matrix, types: ColumnTypes, scaling: str, with_fill: bool = True, threads: int = 1
) -> Scaler:
    """Fit a scaler to training rows. For documents, `scaling` is a value of `model.terms`.

    The fill values are medians, which are slow to find. Pass `with_fill=False` if no row that will
    be scaled lacks a number.
    """
    if is_sparse(features):
        return _fit_sparse(features, types, scaling)
    if types.n_channels:
        return _fit_channels(features, types, scaling)
    scaler = Scaler.make_identity(len(types))
    if scaling == "none" and not with_fill:
        return scaler

    def fit_strip(strip: Ints) -> None:
        for positions, columns in _iter_column_blocks(features, strip):
            if with_fill:
                scaler.fill[positions] = _fill_with_medians(columns)
            centre, scale = _fit_centre_and_scale(DenseColumns(columns), scaling)
            scaler.centre[positions] = centre
            scaler.scale[positions] = scale

    run_on_threads(_split_into_strips(types, len(features)), fit_strip, threads)
    return scaler


def fit_leave_one_out_scalers(
    features: Numbers, types: ColumnTypes, left_out: Ints, n_duplicates: Ints, scaling: str
) -> Scaler:
    """Fit a scaler without each of the rows `left_out`, all in the time of one sort.

    `n_duplicates` says how many equal rows go out with each, itself included. No number may be
    missing. The result's arrays are (len(left_out), features).
    """
    scalers = Scaler.make_identity((len(left_out), len(types)))
    for strip in _split_into_strips(types, len(features)):
        for positions, columns in _iter_column_blocks(features, strip):
            centre, scale = _fit_centre_and_scale(
                LeaveOneOutColumns(columns, left_out, n_duplicates), scaling
            )
            scalers.centre.T[positions] = centre
            scalers.scale.T[positions] = scale
    return scalers


def _fit_centre_and_scale(columns: ColumnStatistics, scaling: str) -> tuple[Floats, Floats]:
    """Apply a scaling's rule. A constant column is centred exactly, and divided by 1."""
    centre, scale = SCALINGS[scaling].fit(columns)
    is_constant = (columns.low == columns.high) & (scaling != "none")
    centre = np.where(is_constant, columns.low, centre)
    return centre, np.where(is_constant | (scale == 0), 1.0, scale)


def _fit_channels(features: Numbers, types: ColumnTypes, scaling: str) -> Scaler:
    """Fit each channel of series to all its points. Every point then has its channel's values."""
    points = features.reshape(-1, types.n_channels)
    points = points[~np.isnan(points[:, 0])]
    channel_types = ColumnTypes.for_numbers(types.n_channels)
    of_channels = fit_scaler(points, channel_types, scaling, with_fill=False)
    scaler = of_channels.take(np.arange(len(types)) % types.n_channels)
    return Scaler(scaler.centre, scaler.centre, scaler.scale)  # Only the rivals fill the padding.


def _fit_sparse(features: Matrix, types: ColumnTypes, scaling: str) -> Scaler:
    from knnlab.preprocess import sparse_scaling

    zeros = np.zeros(len(types))
    if types.is_text:
        return Scaler(zeros, zeros, sparse_scaling.fit_term_weights(features, types, scaling))
    if scaling == "none":
        return Scaler.make_identity(len(types))
    centre, scale = _fit_centre_and_scale(sparse_scaling.SparseColumns(features), scaling)
    return Scaler(
        zeros, np.where(types.is_numeric, centre, 0), np.where(types.is_numeric, scale, 1)
    )


def _fill_with_medians(columns: Floats) -> Floats:
    """Replace the NaN in `columns` (features, rows) in place, and return the values used.

    Each is its column's median, or 0 if the whole column is missing.
    """
    is_missing = np.isnan(columns)
    n_known = columns.shape[1] - is_missing.sum(axis=1)
    middle = np.column_stack([(n_known - 1) // 2, n_known // 2])
    middle_values = np.take_along_axis(np.sort(columns, axis=1), middle, axis=1)  # NaN sorts last.
    medians = np.where(n_known > 0, middle_values.mean(axis=1), 0)
    np.copyto(columns, medians[:, None], where=is_missing)
    return medians


def _split_into_strips(types: ColumnTypes, n_rows: int) -> list[Ints]:
    """Divide the numeric columns into strips, each a whole number of blocks, to be read at once."""
    numeric = np.flatnonzero(types.is_numeric)
    block_width = max(1, _CELLS_IN_CACHE // n_rows)
    strip_width = block_width * math.ceil(_FEWEST_COLUMNS_IN_STRIP / block_width)
    return np.split(numeric, range(strip_width, len(numeric), strip_width))


def _iter_column_blocks(features: Numbers, strip: Ints) -> Iterator[tuple[Ints, Floats]]:
    """Yield the positions and values (columns, rows) of a strip's columns, a few at a time.

    Each column is contiguous, so its sums do not depend on which columns stand beside it.
    """
    is_contiguous = len(strip) > 0 and strip[-1] - strip[0] < len(strip)
    selection = slice(strip[0], strip[-1] + 1) if is_contiguous else strip
    transposed = np.empty((len(strip), len(features)), features.dtype)
    for start in range(0, len(features), _ROWS_TO_TRANSPOSE_AT_ONCE):
        rows = slice(start, start + _ROWS_TO_TRANSPOSE_AT_ONCE)
        transposed[:, rows] = features[rows, selection].T
    block_width = max(1, _CELLS_IN_CACHE // len(features))
    for start in range(0, len(strip), block_width):
        block = slice(start, start + block_width)
        yield strip[block], transposed[block].astype(np.float64)
