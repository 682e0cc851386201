"""Compiled passes over rows: rounding them for the scan, and taking their differences."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from knnlab.arrays.types import Floats, Ints, Numbers
from knnlab.backend.numba_kernels import compile_kernel
from knnlab.search.dense.inputs import DividedRows

_SMALLEST_UNIT = float(np.finfo(np.float32).tiny)
_ALL_BUT_SIGN_BIT = 2**63 - 1
_PAIRS_FETCHED_AHEAD = 6
_FLOATS_PER_CACHE_LINE = 8
_MOST_FEATURES_FETCHED = 64  # The processor foresees the rest of a longer row.


class RowPlacement(NamedTuple):
    """A row x is packed as `(x - centre) * multipliers`. Both are (n_features,)."""

    centre: Floats
    multipliers: Floats


class IntegerSteps(NamedTuple):
    """How many units make a row's length, or else its largest magnitude. Floats have 0 for both."""

    per_length: int = 0
    per_largest: int = 0


class RowStatistics(NamedTuple):
    """Facts about each placed row, all (n_rows,). The last two are for rows of integers."""

    sum_of_squares: Floats
    sum_of_values: Floats
    sum_of_magnitudes: Floats
    largest_magnitude: Floats
    sum_of_integers: Floats
    squared_remainder: Floats  # The sum of the squares of what rounding left, in units.


@partial(compile_kernel, any_order=True)
def _measure_row(row: Floats, bits: Ints) -> tuple[float, float, float, float]:
    """Return the first four `RowStatistics`. `bits` is the row viewed as integers.

    Magnitudes are ordered as their bits are, and the largest integer is quicker to find.
    """
    sum_of_squares = 0.0
    sum_of_values = 0.0
    sum_of_magnitudes = 0.0
    largest_bits = 0
    for feature in range(len(row)):
        value = row[feature]
        sum_of_squares += value * value
        sum_of_values += value
        sum_of_magnitudes += abs(value)
        largest_bits = max(largest_bits, bits[feature] & _ALL_BUT_SIGN_BIT)
    largest = np.int64(largest_bits).view(np.float64)
    return sum_of_squares, sum_of_values, sum_of_magnitudes, largest


@partial(compile_kernel, any_order=True)
def _round_row(row: Floats, unit: float, packed: Numbers, place: int) -> tuple[float, float]:
    """Write the row to `packed[place]` in whole units, and return the last two `RowStatistics`."""
    sum_of_integers = 0.0
    squared_remainder = 0.0
    inverse = 1 / unit
    for feature in range(len(row)):
        exact = row[feature] * inverse
        rounded = np.rint(exact)
        packed[place, feature] = np.int32(rounded)
        sum_of_integers += rounded
        squared_remainder += (exact - rounded) ** 2
    return sum_of_integers, squared_remainder


@compile_kernel
def pack_rows(
    values: Floats,
    divisors: Floats,
    selection: Ints,
    placement: RowPlacement,
    steps: IntegerSteps,
    packed: Numbers,
    units: Numbers,
    statistics: RowStatistics,
    start: int,
) -> None:
    """Place and round the rows in `selection`, of `DividedRows(values, divisors)`.

    The results go to `packed`, `units` and `statistics`, from the position `start` on.
    """
    centre, multipliers = placement
    # Unpacked once, because numba counts a reference each time that it reads an array's field.
    squares, totals, magnitudes, maxima, integer_totals, remainders = statistics
    n_features = values.shape[1]
    row = np.empty(n_features)
    bits = row.view(np.int64)
    for position, source in enumerate(selection):
        place = start + position
        if len(divisors):
            divisor = divisors[source]
            for feature in range(n_features):
                value = values[source, feature] / divisor
                row[feature] = (value - centre[feature]) * multipliers[feature]
        else:
            for feature in range(n_features):
                row[feature] = (values[source, feature] - centre[feature]) * multipliers[feature]

        sum_of_squares, sum_of_values, sum_of_magnitudes, largest = _measure_row(row, bits)
        squares[place] = sum_of_squares
        totals[place] = sum_of_values
        magnitudes[place] = sum_of_magnitudes
        maxima[place] = largest

        if steps.per_length or steps.per_largest:
            if steps.per_length:
                unit = np.sqrt(sum_of_squares) / steps.per_length
            else:
                unit = largest / steps.per_largest
            # The unit is stored as a float32 first, so that rounding it adds no error.
            units[place] = max(unit, _SMALLEST_UNIT)
            total, remainder = _round_row(row, np.float64(units[place]), packed, place)
            integer_totals[place] = total
            remainders[place] = remainder
        else:
            for feature in range(n_features):
                packed[place, feature] = row[feature]


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(typing_context: Any, address: Any) -> Any:
    """Ask the processor to start loading an address into its cache. Only kernels can call it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        # These say: for reading, into every level of the cache, as data.
        options = [cgutils.int32_t(option) for option in (0, 3, 1)]
        operands = [builder.inttoptr(arguments[0], cgutils.voidptr_t), *options]
        function_type = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        function = builder.module.declare_intrinsic(
            "llvm.prefetch", [cgutils.voidptr_t], function_type
        )
        builder.call(function, operands)

    return types.void(address), generate


def subtract_pairs(
    rows: DividedRows, row_of_pair: Ints, queries: Floats, query_of_pair: Ints, out: Floats
) -> None:
    """Set `out` to `rows[row_of_pair] - queries[query_of_pair]`, in one pass and with no copy."""
    _subtract_pairs(rows.values, rows.divisors, row_of_pair, queries, query_of_pair, out)


@compile_kernel
def _subtract_pairs(
    values: Floats,
    divisors: Floats,
    row_of_pair: Ints,
    queries: Floats,
    query_of_pair: Ints,
    out: Floats,
) -> None:
    # `pack_rows` has such loops too. Sharing them through a call makes this three times slower.
    for pair in range(len(row_of_pair)):
        # The rows lie all over memory, so waiting for each in turn would take most of the time.
        later_row = row_of_pair[min(pair + _PAIRS_FETCHED_AHEAD, len(row_of_pair) - 1)]
        for feature in range(0, min(out.shape[1], _MOST_FEATURES_FETCHED), _FLOATS_PER_CACHE_LINE):
            _prefetch(values[later_row, feature:].ctypes.data)
        row = row_of_pair[pair]
        query = query_of_pair[pair]
        if len(divisors):
            divisor = divisors[row]
            for feature in range(out.shape[1]):
                out[pair, feature] = values[row, feature] / divisor - queries[query, feature]
        else:
            for feature in range(out.shape[1]):
                out[pair, feature] = values[row, feature] - queries[query, feature]
