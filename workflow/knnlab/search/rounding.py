"""The compiled passes over rows: placing and rounding them, and taking their differences."""

from functools import partial
from typing import Any

import numpy as np

from knnlab.arrays.types import Floats, Ints, Numbers
from knnlab.backend.numba_kernels import compile_kernel

Source = tuple[Floats, Floats]  # The values and lengths of `Rows`.
_LEAST_UNIT = float(np.finfo(np.float32).tiny)


@partial(compile_kernel, any_order=True)
def _measure(row: Floats, bits: Ints) -> tuple[float, float, float, float]:
    """Sizes are ordered as their `bits` are, and the largest whole number is quicker to find."""
    squares = total = sizes = 0.0
    largest = 0
    for feature in range(len(row)):
        value = row[feature]
        squares += value * value
        total += value
        sizes += abs(value)
        largest = max(largest, bits[feature] & (2**63 - 1))
    return squares, total, sizes, np.int64(largest).view(np.float64)


@partial(compile_kernel, any_order=True)
def _round(row: Floats, unit: float, values: Numbers, place: int) -> tuple[float, float]:
    """The sum of the multiples, and of the squares of what they leave, in units."""
    total, left, inverse = 0.0, 0.0, 1 / unit
    for feature in range(len(row)):
        exact = row[feature] * inverse
        whole = np.rint(exact)
        values[place, feature] = np.int32(whole)
        total += whole
        left += (exact - whole) ** 2
    return total, left


@compile_kernel
def pack(
    source: Source, which: Ints, placing: Any, steps: tuple[int, int], out: Any, start: int
) -> None:
    """Fill `out` from `start` on, with the rows `which` less a centre and times the multipliers.

    Without `steps` the values are floats. Otherwise they are whole multiples of a unit: the row's
    length over the first number of steps, or its largest size over the second.

    Each row's `sums` are those of its squares, values and sizes; its largest size; and the two of
    `_round`.
    """
    (rows, lengths), (centre, multipliers), (values, units, sums) = source, placing, out
    row = np.empty(rows.shape[1])
    bits = row.view(np.int64)
    for number in range(len(which)):
        own, place = which[number], start + number
        if len(lengths):
            length = lengths[own]
            for feature in range(len(row)):
                row[feature] = (rows[own, feature] / length - centre[feature]) * multipliers[
                    feature
                ]
        else:
            for feature in range(len(row)):
                row[feature] = (rows[own, feature] - centre[feature]) * multipliers[feature]
        sums[place, 0], sums[place, 1], sums[place, 2], sums[place, 3] = _measure(row, bits)
        if steps[0] or steps[1]:
            unit = np.sqrt(sums[place, 0]) / steps[0] if steps[0] else sums[place, 3] / steps[1]
            units[place] = max(unit, _LEAST_UNIT)
            sums[place, 4], sums[place, 5] = _round(row, np.float64(units[place]), values, place)
        else:
            for feature in range(len(row)):
                values[place, feature] = row[feature]


@compile_kernel
def subtract(source: Source, rows: Ints, queries: Floats, which: Ints, out: Floats) -> None:
    """`out` becomes those rows less `queries[which]`, in one pass."""
    train, lengths = source
    # `pack` has such loops too. A call for each pair would make this three times slower.
    for pair in range(len(rows)):
        row, query = rows[pair], which[pair]
        if len(lengths):
            length = lengths[row]
            for feature in range(out.shape[1]):
                out[pair, feature] = train[row, feature] / length - queries[query, feature]
        else:
            for feature in range(out.shape[1]):
                out[pair, feature] = train[row, feature] - queries[query, feature]
