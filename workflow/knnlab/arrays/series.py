"""Time series as the rows of a matrix.

A row holds the first point's value in each channel, then the second point's, and so on. A series
that is shorter than the row ends in NaN, which is its *padding*.
"""

from typing import Any

import numpy as np

from knnlab.arrays.types import Floats, Ints, Numbers
from knnlab.errors import KnnlabError


def count_points(rows: Numbers, n_channels: int) -> Ints:
    """Return the length of each series, which ends at the last point with a value."""
    has_value = ~np.isnan(rows)
    n_padding = has_value[:, ::-1].argmax(axis=1) // n_channels
    return np.where(has_value.any(axis=1), rows.shape[1] // n_channels - n_padding, 0)


def get_points(row: Numbers, n_channels: int) -> Floats:
    """Return one row's series as an array (points, channels), without its padding."""
    (length,) = count_points(row[None], n_channels)
    return np.asarray(row.reshape(-1, n_channels)[:length], dtype=np.float64)


def pad_to_width(rows: Numbers, width: int) -> Numbers:
    """Return the rows with as much more padding as makes them that wide."""
    if rows.shape[1] == width:
        return rows
    padded = np.full((len(rows), width), np.nan)
    padded[:, : rows.shape[1]] = rows
    return padded


def fill_gaps(rows: Numbers, n_channels: int, source: str) -> tuple[Numbers, int]:
    """Return the series without gaps, and the number of values that were filled in.

    A gap is filled by a straight line between the values on either side, in the same series and
    channel. At either end, the nearest value is repeated. `source` names the rows in an error.
    """
    is_missing = np.isnan(rows)
    if not is_missing.any():
        return rows, 0
    lengths = count_points(rows, n_channels)
    n_gaps = is_missing.sum(axis=1) - (rows.shape[1] - lengths * n_channels)
    filled = rows.astype(np.float64)
    for row in np.flatnonzero((n_gaps > 0) | (lengths == 0)):
        for channel in filled[row].reshape(-1, n_channels)[: lengths[row]].T:
            known = np.flatnonzero(~np.isnan(channel))
            if not len(known):
                where = " in one of its channels" if lengths[row] else ""
                raise KnnlabError(
                    f"{source}: series {row + 1} has no values{where}. Fill it in, or remove it."
                )
            channel[:] = np.interp(np.arange(len(channel)), known, channel[known])
    return filled, int(n_gaps.sum())


def is_collection_of_series(values: Any) -> bool:
    """Return whether a caller's rows can only be series: a 3-D array, or a list of 2-D arrays."""
    if isinstance(values, np.ndarray):
        return values.ndim == 3
    first = values[0] if isinstance(values, list | tuple) and values else None
    return isinstance(first, np.ndarray) and first.ndim == 2


def stack_series(collection: Any, source: str) -> tuple[Floats, int]:
    """Return series of the shape (channels, points) or (points,) as rows, and their channels."""
    shape: tuple[int, ...] = tuple(getattr(collection, "shape", []))
    if len(shape) == 3 and shape[1] > 1 and shape[2] == 1:
        raise KnnlabError(
            f"{source}: the shape {shape} means {shape[1]:,} channels of one point. Give the "
            "series as (series, channels, time), as by swapping the last two axes."
        )
    try:
        if isinstance(collection, np.ndarray) and collection.dtype.kind in "cmM":
            raise TypeError
        if getattr(collection, "ndim", 0) in (2, 3):
            values = np.ma.asarray(collection, dtype=np.float64).filled(np.nan)
            n_channels = values.shape[1] if values.ndim == 3 else 1
            by_time = values.swapaxes(1, -1).reshape(len(values), n_channels * values.shape[-1])
            return np.ascontiguousarray(by_time), n_channels
        arrays = [np.ma.asarray(series, dtype=np.float64).filled(np.nan) for series in collection]
    except (TypeError, ValueError):
        raise KnnlabError(f"{source}: each series must be an array of numbers.") from None
    channel_counts = {len(np.atleast_2d(array)) for array in arrays}
    if len(channel_counts) != 1 or any(array.ndim not in (1, 2) for array in arrays):
        raise KnnlabError(
            f"{source}: each series must have the shape (points,) or (channels, points), and all "
            "the same number of channels. Put a single series in a list."
        )
    rows = np.full((len(arrays), max(array.size for array in arrays)), np.nan)
    for row, array in zip(rows, arrays, strict=True):
        row[: array.size] = array.T.ravel()
    return rows, channel_counts.pop()
