"""The filter for short searches under the 2-norm: one float64 matrix product, and no numba.

For a query q and a row t, the squared distance is D = |q|² + |t|² - 2 q·t. With d features,
rounding moves each of the three terms by at most gamma(d) times |q|², |t|² and |q|² + |t|². So the
computed D is within e S of the true one, where S = |q|² + |t|² and e = 2 gamma(d + 10). The 10
covers the few other operations.

The filter computes v = (1 - e) |t|² - 2 q·t for every pair, and so knows that

    v + (1 - e) |q|²  <=  D  <=  v + (1 - e) |q|² + 2 e S.

By the triangle inequality |t|² <= 2 |q|² + 2 D. Putting that into S gives an upper bound that
depends on the row through v alone:

    D  <=  (v + (1 + 5 e) |q|²) / (1 - 4 e).

The v at the depth thus bounds the distance at the depth. A row is kept if its lower bound is within
reach of that.
"""

import numpy as np

from knnlab.arrays.types import Ints
from knnlab.search.dense.filter import Shortlist, bound_rounding_error
from knnlab.search.dense.inputs import FilterInputs
from knnlab.search.parallel import ParallelMap, split_into_blocks
from knnlab.search.ranking import TIE_REACH, list_candidates

_PAIRS_PER_BLOCK = 2**17
_FEWEST_QUERIES_PER_BLOCK = 16  # With fewer, the time goes into reading the rows.
_SMALL_ERROR = 1e-3  # As a share of the squared distance at the depth.


class ProductFilter:
    """Shortlists rows by a matrix product.

    The rows are not centred, so it gives up where a large offset drowns their distances.
    """

    largest_allowed = np.inf

    def __init__(self, inputs: FilterInputs) -> None:
        rows = inputs.rows.dense
        self._error = 2 * bound_rounding_error(inputs.n_features + 10, np.float64)
        self._row_terms = np.einsum("ij,ij->i", rows, rows) * (1 - self._error)

    def split_queries(
        self, inputs: FilterInputs, pending: Ints, parallel_map: ParallelMap, threads: int
    ) -> list[Ints]:
        """Cut the queries into blocks whose products stay in the cache, where they can."""
        size = max(_FEWEST_QUERIES_PER_BLOCK, _PAIRS_PER_BLOCK // inputs.n_rows)
        return split_into_blocks(pending, size)

    def shortlist(self, inputs: FilterInputs, block: Ints) -> Shortlist:
        """Return the rows that may be neighbours of the queries in `block`."""
        error = self._error
        queries = inputs.queries[block]
        query_squares = np.einsum("ij,ij->i", queries, queries)
        values = (-2 * queries) @ inputs.rows.dense.T
        values += self._row_terms

        at_depth = np.partition(values, inputs.depth - 1, axis=1)[:, inputs.depth - 1]
        # This has one e more than the formula in each place, for its own rounding.
        upper_bounds = (at_depth + query_squares * (1 + 6 * error)) / (1 - 5 * error)
        reach = upper_bounds * TIE_REACH**2 + inputs.norm.resolution**2
        is_near = values <= (reach - query_squares * (1 - error))[:, None]

        # The list is right either way, but a large error can put nearly every row on it.
        is_precise = query_squares * error <= _SMALL_ERROR * upper_bounds
        longest_useful_list = 4 * inputs.depth + 100
        is_resolved = is_precise | (is_near.sum(axis=1) <= longest_useful_list)
        return Shortlist(list_candidates(is_near & is_resolved[:, None]), is_resolved)
