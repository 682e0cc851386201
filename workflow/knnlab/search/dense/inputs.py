"""The inputs of a dense search, as the filters see them."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.search.norms import Norm
from knnlab.search.ranking import TIE_REACH

_SAMPLE_FOR_MEDIAN = 128
_LARGEST_STRETCH = 1e50  # It is squared later, and must stay finite.


@dataclass(frozen=True)
class DividedRows:
    """The rows of `values` (n_rows, n_features), each divided by its element of `divisors`.

    The cosine needs rows of unit length. Dividing them as they are read spares a long search a
    copy of the training rows. Empty `divisors` leave the rows as they are.
    """

    values: Floats
    divisors: Floats = field(default_factory=lambda: np.empty(0))

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, selection: slice | Ints) -> Floats:
        if not len(self.divisors):
            return self.values[selection]
        return self.values[selection] / self.divisors[selection, None]

    @cached_property
    def dense(self) -> Floats:
        """All the rows, divided. It is a copy only if there are divisors."""
        return self[:]

    def sample(self, count: int) -> Floats:
        """Return about `count` evenly spaced rows, or all if there are few."""
        return self[:: max(1, len(self) // count)]


@dataclass(frozen=True)
class FilterInputs:
    """The rows and queries of one search, after rescaling.

    Attributes
    ----------
    rows
        The training rows, (n_rows, n_features).
    queries
        (n_queries, n_features).
    norm
        The norm to take of their differences.
    depth
        The number of neighbours that each query needs.
    largest
        No value of a row or a query is larger in magnitude, and all are finite.
    weights
        Positive factors for each query's differences, (n_queries, n_features), or None.
    """

    rows: DividedRows
    queries: Floats
    norm: Norm
    depth: int
    largest: float
    weights: Floats | None = None

    @property
    def n_rows(self) -> int:
        """The number of training rows."""
        return len(self.rows)

    @property
    def n_features(self) -> int:
        """The number of columns of the rows and the queries."""
        return int(self.queries.shape[1])

    @cached_property
    def centre(self) -> Floats:
        """A central row. It is a median, so an outlier spoils no other row's precision."""
        centre: Floats = np.median(self.rows.sample(_SAMPLE_FOR_MEDIAN), axis=0)
        return centre

    @cached_property
    def typical_weights(self) -> Floats:
        """One weight for each feature, which a filter may use in place of every query's own."""
        if self.weights is None:
            return np.ones(self.n_features)
        step = max(1, len(self.weights) // _SAMPLE_FOR_MEDIAN)
        medians: Floats = np.median(self.weights[::step], axis=0)
        return medians

    def compute_stretch(self, block: Ints) -> Floats:
        """Return how far past the distance at the depth a filter must look, as a factor per query.

        This is for a filter that uses `typical_weights`. If a query's weights are between a and b
        times the typical ones, so is each of its distances. A neighbour under its weights is
        therefore within b / a times the distance at the depth under the typical ones.
        """
        if self.weights is None:
            return np.full(len(block), TIE_REACH)
        ratios = self.weights[block] / self.typical_weights
        spread: Floats = np.minimum(ratios.max(axis=1) / ratios.min(axis=1), _LARGEST_STRETCH)
        return TIE_REACH * spread
