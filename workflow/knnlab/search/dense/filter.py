"""What a filter must provide."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from knnlab.arrays.types import Bools, Ints
from knnlab.search.dense.inputs import FilterInputs
from knnlab.search.parallel import ParallelMap


@dataclass(frozen=True)
class Shortlist:
    """The rows that may be neighbours of a block of queries.

    `rows` is (n_queries, width), padded with -1. For a query that `is_resolved`, it holds every
    training row within `TIE_REACH` times the distance at the depth. The filter has given up on the
    other queries, which go to the next filter.
    """

    rows: Ints
    is_resolved: Bools


class Filter(Protocol):
    """A quick way to rule out most rows. A *block* is an array of the numbers of some queries.

    A filter is built for one search. If that search has no weights, the filter can also serve later
    ones of the same rows that have no weights, and no value larger than `largest_allowed`.
    """

    largest_allowed: float

    def split_queries(
        self, inputs: FilterInputs, pending: Ints, parallel_map: ParallelMap, threads: int
    ) -> list[Ints]:
        """Group the `pending` queries into the blocks that this filter handles best."""

    def shortlist(self, inputs: FilterInputs, block: Ints) -> Shortlist:
        """Return the rows that may be neighbours of the queries in `block`."""


def bound_rounding_error(n_roundings: int, dtype: type[np.floating]) -> float:
    """Return gamma(n) = n u / (1 - n u), where u is the unit roundoff of `dtype`.

    A product of n factors (1 + d), each with |d| <= u, is within gamma(n) of 1. So a sum of n
    products, added in any order, is off by at most gamma(n) times the sum of their magnitudes.
    """
    error = n_roundings * float(np.finfo(dtype).eps) / 2
    if error >= 0.5:
        return 1e6  # No digit can be trusted. A bound this large makes a filter give up.
    return error / (1 - error)
