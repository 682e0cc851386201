"""The search that serves any metric: every pairwise distance, a block of queries at a time."""

import numpy as np

from knnlab.arrays.types import Floats, Matrix, to_dense
from knnlab.errors import KnnlabError
from knnlab.methods.metrics import Metric
from knnlab.search.finite import find_largest_magnitude
from knnlab.search.interface import SearchRequest
from knnlab.search.neighbours import Neighbours, RowValues
from knnlab.search.parallel import open_thread_pool
from knnlab.search.ranking import TIE_REACH, list_candidates, rank_candidates

_DISTANCES_PER_BLOCK = 2**19  # A thread holds so many, or those of one query if they are more.
_MOST_QUERIES_PER_BLOCK = 64
# A call of `pairwise` gets at most so many pairs times features, as it may well broadcast.
_CELLS_PER_CALL = 2**21


class BlockwiseSearcher:
    """Searches training `rows` (n_rows, n_features) with nothing but a metric's `pairwise`.

    Sparse rows are made dense a few at a time. Memory never holds the distances of all pairs.
    """

    def __init__(self, rows: Matrix, metric: Metric, row_values: RowValues | None) -> None:
        find_largest_magnitude(rows, "train")  # This refuses NaN and infinite values.
        self._rows = rows
        self._metric = metric
        self._row_values = row_values

    def search(self, request: SearchRequest) -> Neighbours:
        """Return the neighbours of the request's queries."""
        queries = request.queries
        if not len(queries):
            return Neighbours.empty(request.depth)
        find_largest_magnitude(queries, "queries")
        n_rows, n_features = self._rows.shape
        most_that_fit = min(_DISTANCES_PER_BLOCK // n_rows, _CELLS_PER_CALL // n_features)
        block_size = max(1, min(_MOST_QUERIES_PER_BLOCK, most_that_fit))

        def search_block(start: int) -> Neighbours:
            return self._search_block(to_dense(queries[start : start + block_size]), request.depth)

        blocks = []
        with open_thread_pool(request.backend.threads, uses_blas=True) as parallel_map:
            for neighbours in parallel_map(search_block, range(0, len(queries), block_size)):
                blocks.append(neighbours)
                request.report_progress(len(neighbours))
        return Neighbours.concatenate(blocks)

    def _search_block(self, queries: Floats, depth: int) -> Neighbours:
        distances = self._compute_distances(queries)
        at_depth = np.partition(distances, depth - 1, axis=1)[:, depth - 1, None]
        candidates = list_candidates(distances <= at_depth * TIE_REACH)
        candidate_distances = np.take_along_axis(distances, candidates, axis=1)
        candidate_distances[candidates < 0] = np.inf
        return rank_candidates(candidate_distances, candidates, depth, self._row_values)

    def _compute_distances(self, queries: Floats) -> Floats:
        """Return the distances from dense `queries` to all the rows, (n_queries, n_rows)."""
        distances = np.empty((len(queries), len(self._rows)))
        step = max(1, _CELLS_PER_CALL // queries.size)
        for start in range(0, len(self._rows), step):
            chunk = slice(start, start + step)
            distances[:, chunk] = self._metric.pairwise(queries, to_dense(self._rows[chunk]))
        if not (distances.min() >= 0 and np.isfinite(distances.max())):
            raise KnnlabError(
                f"The {self._metric.description} distance between two rows is negative, infinite "
                "or NaN. A metric must give every pair of rows a finite distance of 0 or more."
            )
        return distances
