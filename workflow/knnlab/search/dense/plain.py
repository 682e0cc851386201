"""The filter that needs only NumPy and never gives up: it computes every distance in float64."""

import math

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.search.dense.filter import Shortlist
from knnlab.search.dense.inputs import FilterInputs
from knnlab.search.parallel import ParallelMap, split_into_blocks
from knnlab.search.ranking import TIE_REACH, list_candidates

_CELLS_PER_STEP = 2**15  # Two arrays of this size stay in the cache.
# NumPy is quick only along a long axis. From so many features on, that is a row, not a column.
_FEATURES_FOR_ROWS = 192
_FEATURES_FOR_ROWS_WITH_ONE_QUERY = 8  # One query seldom repays transposing the rows.


class PlainFilter:
    """Shortlists rows by their float64 distances. It is the last resort of every dense search."""

    largest_allowed = 0.0  # It is quick to build again, so it is never reused.

    def __init__(self, inputs: FilterInputs) -> None:
        has_one_query = len(inputs.queries) == 1
        threshold = _FEATURES_FOR_ROWS_WITH_ONE_QUERY if has_one_query else _FEATURES_FOR_ROWS
        self._columns: Floats | None = None
        if inputs.n_features < threshold:
            self._columns = np.ascontiguousarray(inputs.rows.dense.T)

    def split_queries(
        self, inputs: FilterInputs, pending: Ints, parallel_map: ParallelMap, threads: int
    ) -> list[Ints]:
        """Cut the queries into blocks whose distances stay in the cache."""
        return split_into_blocks(pending, _CELLS_PER_STEP // inputs.n_rows)

    def shortlist(self, inputs: FilterInputs, block: Ints) -> Shortlist:
        """Return the rows that may be neighbours of the queries in `block`."""
        if self._columns is None:
            totals = _compute_by_rows(inputs, block)
        else:
            totals = _compute_by_columns(inputs, block, self._columns)
        at_depth = np.partition(totals, inputs.depth - 1, axis=1)[:, inputs.depth - 1, None]
        # The totals are distances or their squares, and the squared margins serve both.
        is_near = totals <= at_depth * TIE_REACH**2 + inputs.norm.resolution**2
        return Shortlist(list_candidates(is_near), np.ones(len(block), dtype=bool))


def _compute_by_rows(inputs: FilterInputs, block: Ints) -> Floats:
    """Return the distances (len(block), n_rows), a query and a chunk of rows at a time."""
    distances = np.empty((len(block), inputs.n_rows))
    step = math.ceil(_CELLS_PER_STEP / inputs.n_features)
    for start in range(0, inputs.n_rows, step):
        chunk = slice(start, start + step)
        for position, query in enumerate(block):
            differences = inputs.rows.dense[chunk] - inputs.queries[query]
            if inputs.weights is not None:
                differences *= inputs.weights[query]
            distances[position, chunk] = inputs.norm.reduce(differences)
    return distances


def _compute_by_columns(inputs: FilterInputs, block: Ints, columns: Floats) -> Floats:
    """Return the norms (len(block), n_rows), a feature at a time. The 2-norm is left squared."""
    compute_term = np.square if inputs.norm.p == 2 else np.abs
    combine = np.maximum if inputs.norm.p == np.inf else np.add
    queries = inputs.queries[block]
    weights = None if inputs.weights is None else inputs.weights[block]
    totals = np.zeros((len(block), inputs.n_rows))
    differences = np.empty_like(totals)
    for feature, column in enumerate(columns):
        np.subtract(column, queries[:, feature, None], out=differences)
        if weights is not None:
            differences *= weights[:, feature, None]
        combine(totals, compute_term(differences, out=differences), out=totals)
    return totals
