"""The Minkowski distance for a p other than 1, 2 and inf.

A power takes some 50 times as long as a product. So each row first gets a quick lower bound, from
polynomials that the processor evaluates for many rows at once. Only a row whose bound is within
the distance at the depth so far has its powers taken.
"""

from functools import partial

import numpy as np

from knnlab.arrays.types import Floats, Ints, Matrix, Numbers, is_sparse, to_dense
from knnlab.backend.numba_kernels import compile_kernel, digest_sources
from knnlab.search import heap as heap_module
from knnlab.search.finite import find_largest_magnitude
from knnlab.search.heap import keep_smallest
from knnlab.search.ranking import TIE_REACH

_TILE_ROWS = 128
_MANTISSA_BITS = 23  # These two describe a float32.
_EXPONENT_BIAS = 127
_MANTISSA_MASK = 2**_MANTISSA_BITS - 1
_FLOAT32_EPSILON = 2.0**-_MANTISSA_BITS
_LARGEST_RATIO = 2.0**20
# How far the two polynomials in `bound_power` may be above log2(x), and in log2 above 2**y. Each
# has room for float32's rounding, which the tests check for every mantissa.
_LOG_ERROR = 1.5e-3
_EXP_ERROR = 5e-4


class MinkowskiDistances:
    """The `BlockDistances` of training `rows` (n_rows, n_features) under the exponent `p`."""

    def __init__(self, rows: Matrix, p: float) -> None:
        find_largest_magnitude(rows, "train")  # This refuses NaN and infinite values.
        if is_sparse(rows):
            from knnlab.arrays.sparse import densify

            rows = densify(rows, f"The Minkowski distance with p = {p:g} needs that. Use 1 or 2.")
        n_rows, n_features = rows.shape
        self._p = float(p)
        # In a random order, the first rows soon give a limit that rules out most of the rest.
        self._order = np.random.RandomState(0).permutation(n_rows)
        self._tiles = np.zeros((-(-n_rows // _TILE_ROWS), n_features, _TILE_ROWS))
        for tile, start in zip(self._tiles, range(0, n_rows, _TILE_ROWS), strict=True):
            members = self._order[start : start + _TILE_ROWS]
            tile[:, : len(members)] = rows[members].T
        self.seconds_per_pair = 1.5e-9 * n_features + 5e-9

    def measure(self, queries: Matrix, depth: int) -> Floats:
        """Return the distances (n_queries, n_rows), with inf for most of those past the depth."""
        find_largest_magnitude(queries, "queries")
        queries = np.ascontiguousarray(to_dense(queries), dtype=np.float64)
        distances = np.full((len(queries), len(self._order)), np.inf)
        heaps = np.full((len(queries), depth), np.inf)
        _measure_near_rows(self._tiles, self._order, queries, self._p, TIE_REACH, heaps, distances)
        return distances


def bound_power(x: np.float32, p: np.float32) -> np.float32:
    """Return a little less than min(x**p, 2), for an x from 0 to `_LARGEST_RATIO`.

    A float's exponent field is the whole part of its log2, and a cubic in its mantissa gives the
    rest. The same in reverse gives a power of 2.
    """
    one = np.float32(1)
    bits = np.float32(x).view(np.int32)
    mantissa = np.float32(np.int32(bits & _MANTISSA_MASK)) * np.float32(_FLOAT32_EPSILON)
    whole = np.float32(np.int32((bits >> _MANTISSA_BITS) - _EXPONENT_BIAS))
    bulge = mantissa * (one - mantissa) * (np.float32(0.42286) - np.float32(0.15639) * mantissa)
    log = whole + mantissa + bulge - np.float32(_LOG_ERROR)
    biased = p * log + np.float32(_EXPONENT_BIAS - _EXP_ERROR)
    biased = min(max(biased, one), np.float32(_EXPONENT_BIAS + 1))
    field = np.int32(biased)
    fraction = biased - np.float32(field)
    sag = fraction * (one - fraction) * (np.float32(0.30411) + np.float32(0.07837) * fraction)
    power = np.int32(field << _MANTISSA_BITS).view(np.float32) * (one + fraction - sag)
    # Zero and the subnormal numbers have no such logarithm. Nor may a tiny power be rounded up.
    return power if (whole > -_EXPONENT_BIAS) & (biased > one) else np.float32(0)


@partial(compile_kernel, helpers=(bound_power,), allocates=False)
def _bound_sums_of_powers(
    tile: Floats, query: Floats, p: float, unit: float, ratios: Numbers, sums: Numbers
) -> None:
    """Set `sums` to lower bounds on the sum of |difference / unit|**p, for each row of a tile.

    `ratios` and `sums` are float32. In a loop without any float64, a vector holds twice as many.
    """
    factor = 1 / max(unit, 1e-300)
    exponent = np.float32(p)
    sums.fill(0)
    for feature in range(len(query)):
        value = query[feature]
        for row in range(len(ratios)):
            ratios[row] = min(abs(tile[feature, row] - value) * factor, _LARGEST_RATIO)
        for row in range(len(sums)):
            sums[row] += bound_power(ratios[row], exponent)


def _compute_distance(row: Floats, query: Floats, p: float) -> float:
    """Return the exact distance. In units of the largest difference, no power overflows."""
    largest = 0.0
    for feature in range(len(query)):
        largest = max(largest, abs(row[feature] - query[feature]))
    if largest in (0.0, np.inf):
        return largest
    total = 0.0
    for feature in range(len(query)):
        total += (abs(row[feature] - query[feature]) / largest) ** p
    return float(largest * total ** (1 / p))


def _measure(
    tiles: Floats,
    order: Ints,
    queries: Floats,
    p: float,
    tie_reach: float,
    heaps: Floats,
    distances: Floats,
) -> None:
    """Fill in the distances of the rows that may be within each query's depth."""
    ratios = np.zeros(_TILE_ROWS, dtype=np.float32)
    sums = np.zeros(_TILE_ROWS, dtype=np.float32)
    highest_sum = 1 + queries.shape[1] * _FLOAT32_EPSILON  # Each addition may round up.
    for number, tile in enumerate(tiles):
        members = order[number * len(sums) : (number + 1) * len(sums)]
        for query in range(len(queries)):
            heap = heaps[query]
            if heap[0] < np.inf:
                _bound_sums_of_powers(tile, queries[query], p, heap[0] * tie_reach, ratios, sums)
            else:
                sums.fill(0)
            for position, row in enumerate(members):
                if sums[position] <= highest_sum:
                    distance = _compute_distance(tile[:, position], queries[query], p)
                    distances[query, row] = distance
                    keep_smallest(heap, distance)


_measure_near_rows = compile_kernel(
    _measure,
    variant=digest_sources(heap_module),
    helpers=(_compute_distance,),
)
