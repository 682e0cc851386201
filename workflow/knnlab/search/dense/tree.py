"""The filter for few features: SciPy's k-d tree."""

import numpy as np
from scipy.spatial import KDTree

from knnlab.arrays.types import Floats, Ints
from knnlab.search.dense.filter import Shortlist
from knnlab.search.dense.inputs import FilterInputs
from knnlab.search.dense.ordering import argsort_z_order
from knnlab.search.parallel import ParallelMap, split_into_blocks

# The tree is asked for so many rows past the depth, in turn, until one is clear of the last tie.
_SPARE_ROWS = (1, 32, 512)
_LEAF_SIZE = 48
_NEIGHBOURS_PER_BLOCK = 2**16
_FEWEST_QUERIES_TO_SORT = 101
# Centring and weighting round each value twice, by 2**-53 of it each time. A near row is about as
# large as the query, so 16 such roundings of the query's 1-norm cover them both.
_WEIGHTING_ERROR = 2.0**-49


class TreeFilter:
    """Shortlists rows with a k-d tree. It gives up on a query whose last tie is very long."""

    largest_allowed = np.inf

    def __init__(self, inputs: FilterInputs) -> None:
        points = _apply_typical_weights(inputs, inputs.rows.dense)
        self._row_of_point = argsort_z_order(points)  # Near points then share cache lines.
        self._tree = KDTree(
            points.take(self._row_of_point, axis=0),
            leafsize=_LEAF_SIZE,
            balanced_tree=False,
            compact_nodes=False,
        )

    def split_queries(
        self, inputs: FilterInputs, pending: Ints, parallel_map: ParallelMap, threads: int
    ) -> list[Ints]:
        """Group near queries together, as they visit the same leaves."""
        if len(pending) >= _FEWEST_QUERIES_TO_SORT:
            pending = pending[argsort_z_order(inputs.queries.take(pending, axis=0))]
        return split_into_blocks(pending, _NEIGHBOURS_PER_BLOCK // inputs.depth)

    def shortlist(self, inputs: FilterInputs, block: Ints) -> Shortlist:
        """Return the rows that may be neighbours of the queries in `block`."""
        queries = _apply_typical_weights(inputs, inputs.queries[block])
        stretch = inputs.compute_stretch(block)
        slack = np.full(len(block), inputs.norm.resolution)
        if inputs.weights is not None:
            slack += _WEIGHTING_ERROR * np.abs(queries).sum(axis=1)

        rows: Ints = np.full((len(block), 0), -1)
        is_resolved = np.zeros(len(block), dtype=bool)
        for n_spare in _SPARE_ROWS:
            pending = np.flatnonzero(~is_resolved)
            if not len(pending):
                break
            n_asked = min(inputs.depth + n_spare, inputs.n_rows)
            distances, points = self._query_tree(queries[pending], n_asked, inputs.norm.p)
            at_depth = distances[:, inputs.depth - 1]
            radius = (at_depth + slack[pending]) * stretch[pending] + slack[pending]
            is_near = distances <= radius[:, None]
            is_complete = ~is_near[:, -1] | (n_asked == inputs.n_rows)

            width = int(is_near[is_complete].sum(axis=1).max(initial=0))
            rows = np.pad(rows, ((0, 0), (0, max(0, width - rows.shape[1]))), constant_values=-1)
            near_rows = np.where(is_near, self._row_of_point[points], -1)
            rows[pending[is_complete], :width] = near_rows[is_complete, :width]
            is_resolved[pending] = is_complete
        return Shortlist(rows, is_resolved)

    def _query_tree(self, queries: Floats, k: int, p: float) -> tuple[Floats, Ints]:
        """Return distances and points as (n_queries, k), even for a k of 1."""
        distances, points = self._tree.query(queries, k=k, p=p)
        return np.reshape(distances, (len(queries), k)), np.reshape(points, (len(queries), k))


def _apply_typical_weights(inputs: FilterInputs, rows: Floats) -> Floats:
    if inputs.weights is None:
        return rows
    return (rows - inputs.centre) * inputs.typical_weights
