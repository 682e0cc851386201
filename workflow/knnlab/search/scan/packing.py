"""Rows in low precision, with a rigorous bound on the error that this causes.

Rows are first centred and scaled. The kernel folds a query q and a row t into f(q, t), and

    D = f(q, t) + offset(q) + offset(t)

orders the rows as the distance does:

    p     D                  f(q, t)         offset(x)     size(x)
    2     sum (q - t)² / 2   -sum q t        sum x² / 2    sum x² / 2
    1     sum |q - t| / 2    sum max(q, t)   -sum x / 2    sum |x|
    inf   max |q - t|        max |q - t|     0             max |x|

This module gives each row an error(x), such that the computed D is within error(q) + error(t) of
the true one. Each row pays for its own size alone, so an outlier harms no other row.

Floats
------
In each line of the table, the magnitudes of the terms of f add up to at most size(q) + size(t). For
p = 2 that is because |q t| <= (q² + t²) / 2. With d features, a term is rounded at most d times by
the fold, and under 10 more times as an input and when the offset is added. So

    error(x) = gamma(d + 10) size(x),

where gamma(n) is the usual bound for n roundings (see `bound_rounding_error`).

Integers, for p = 2 only
------------------------
A row x is rounded to whole multiples of its own unit, which leaves a remainder e(x). The fold is
then exact. By the Cauchy-Schwarz inequality, q·t moves by at most

    |q| |e(t)| + |t| |e(q)| + |e(q)| |e(t)|.

For any r > 0, a b <= r a² / 2 + b² / (2 r). Using that on the first two terms, and with r = 1 on
the third, splits the sum into a part for each row:

    error(x) = r size(x) + (1 + 1 / r) |e(x)|² / 2.

This holds for any r, and is least if r is about |e(x)| / |x|. Converting the total to a float adds
gamma(20) size(x).

The totals fit in 32 bits. A 16-bit row is about 32,000 units long, so a product is at most about
32,000² < 2**30. An 8-bit feature is at most 127 units, and `MOST_INT8_FEATURES` limits their count.

In both cases, gamma(2 d + 20) size(x) in float64 covers placing the row and summing its offset.
"""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from knnlab.arrays.types import Floats, Ints, Numbers
from knnlab.search.dense.filter import bound_rounding_error
from knnlab.search.dense.inputs import DividedRows
from knnlab.search.scan.row_kernels import IntegerSteps, RowPlacement, RowStatistics, pack_rows

Precision = Literal["int8", "int16", "float32", "float64"]

_INT16_STEPS = 32_000
_INT8_STEPS = 127
MOST_INT8_FEATURES = 2**31 // _INT8_STEPS**2
_TYPICAL_INT8_REMAINDER = 0.008  # |e(x)| / |x| for Gaussian rows.
_REMAINDER_MARGIN = 1.001  # For the rounding of the remainder's own sum.
_CACHE_LINE_BYTES = 64
# The processor wants the queries' bytes unsigned. Flipping a byte's top bit adds this to it.
_BYTE_OFFSET = 128
_TOP_BIT_OF_EACH_BYTE = 0x80808080

# The type of a vector's lane, which holds one feature, two or four.
_LANE_TYPES: dict[Precision, type[np.number[Any]]] = {
    "int8": np.uint32,
    "int16": np.int32,
    "float32": np.float32,
    "float64": np.float64,
}
_INTEGER_STEPS = {
    "int8": IntegerSteps(per_largest=_INT8_STEPS),
    "int16": IntegerSteps(per_length=_INT16_STEPS),
}


@dataclass(frozen=True)
class PackingFormat:
    """How to pack rows of `n_features` for the norm `p`.

    `prior_error` is any error that the rows have already, as a share of their sizes.
    """

    n_features: int
    p: float
    precision: Precision
    prior_error: float = 0.0

    @property
    def is_integer(self) -> bool:
        """Whether the rows are rounded to whole multiples of a unit."""
        return self.precision in _INTEGER_STEPS

    @property
    def float_type(self) -> type[np.floating]:
        """The type of the kernel's values and limits."""
        return np.float64 if self.precision == "float64" else np.float32

    @property
    def typical_remainder(self) -> float:
        """The r of the bound for integers: the usual |e(x)| / |x|."""
        if self.precision == "int8":
            return _TYPICAL_INT8_REMAINDER
        return math.sqrt(self.n_features / 12) / _INT16_STEPS  # Each remainder has variance 1/12.

    @property
    def relative_error(self) -> float:
        """The part of error(x) that is proportional to size(x), as a share of that."""
        if self.is_integer:
            error = self.typical_remainder + bound_rounding_error(20, self.float_type)
        else:
            error = bound_rounding_error(self.n_features + 10, self.float_type)
        return self.prior_error + error + bound_rounding_error(2 * self.n_features + 20, np.float64)


class PackedRows:
    """Room for `n_rows` rows in low precision, padded with zeros to a multiple of `group_size`.

    Attributes
    ----------
    values
        The rounded features, (n_padded_rows, at least n_features).
    lanes
        The same memory, viewed as the kernel's lanes.
    units
        What an integer 1 stands for in each row, (n_padded_rows,).
    """

    def __init__(self, n_rows: int, group_size: int, packing: PackingFormat) -> None:
        self._n_rows = n_rows
        self._group_size = group_size
        self._packing = packing
        n_padded = math.ceil(n_rows / group_size) * group_size
        lane_type = _LANE_TYPES[packing.precision]
        features_per_lane = np.dtype(lane_type).itemsize // np.dtype(packing.precision).itemsize
        width = math.ceil(packing.n_features / features_per_lane)
        self.lanes: Numbers = np.zeros((n_padded, width), lane_type)
        self.values: Numbers = self.lanes.view(packing.precision)
        self.units: Numbers = np.zeros(n_padded, packing.float_type)
        self._statistics = RowStatistics(*np.zeros((len(RowStatistics._fields), n_padded)))

    def fill(self, start: int, rows: DividedRows, selection: Ints, placement: RowPlacement) -> None:
        """Pack `rows[selection]` into the places from `start` on."""
        if not self._packing.n_features:
            return
        steps = _INTEGER_STEPS.get(self._packing.precision, IntegerSteps())
        pack_rows(
            rows.values,
            rows.divisors,
            selection,
            placement,
            steps,
            self.values,
            self.units,
            self._statistics,
            start,
        )

    def compute_offsets(self) -> Floats:
        """Return offset(x) for each row."""
        if self._packing.p == 2:
            return self._statistics.sum_of_squares / 2
        if self._packing.p == 1:
            return self._statistics.sum_of_values / -2
        return np.zeros(len(self.units))

    def compute_errors(self) -> Floats:
        """Return error(x) for each row."""
        packing = self._packing
        errors = packing.relative_error * self._compute_sizes()
        if packing.is_integer and packing.n_features:
            squared_units = np.square(self.units, dtype=np.float64)
            factor = _REMAINDER_MARGIN * (1 + 1 / packing.typical_remainder) / 2
            errors += self._statistics.squared_remainder * squared_units * factor
        return errors

    def compute_biases(self) -> Numbers:
        """Return offset(x) - error(x) for each row. The padding gets inf, and so is never near."""
        biases = (self.compute_offsets() - self.compute_errors()).astype(self.units.dtype)
        biases[self._n_rows :] = np.inf
        return biases

    def compute_first_totals(self) -> Numbers:
        """Return the total that each 8-bit row starts from, which cancels the queries' offset."""
        totals = -_BYTE_OFFSET * self._statistics.sum_of_integers
        return totals.astype(np.int64).astype(np.int32)  # It may wrap, as the kernel's sums do.

    def arrange_panels(self) -> tuple[Numbers, Numbers]:
        """Return the rows as panels of queries, (n_panels, width, group_size), and their units.

        For p = 2 the fold is minus the product. Floats carry that sign, and for integers the units.
        """
        n_padded, width = self.lanes.shape
        groups = self.lanes.reshape(n_padded // self._group_size, self._group_size, width)
        panels = _copy_aligned(groups.transpose(0, 2, 1))
        if self._packing.precision == "int8":
            panels ^= _TOP_BIT_OF_EACH_BYTE
        elif self._packing.p == 2 and not self._packing.is_integer:
            panels *= -1
        return panels, -self.units

    def _compute_sizes(self) -> Floats:
        if self._packing.p == 2:
            return self._statistics.sum_of_squares / 2
        if self._packing.p == 1:
            return self._statistics.sum_of_magnitudes
        return self._statistics.largest_magnitude


def _copy_aligned(array: Numbers) -> Numbers:
    """Return a copy that starts on a cache line, so that no vector load straddles two."""
    buffer = np.empty(array.nbytes + _CACHE_LINE_BYTES, dtype=np.uint8)
    start = -buffer.ctypes.data % _CACHE_LINE_BYTES
    aligned = buffer[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    aligned[:] = array
    return aligned
