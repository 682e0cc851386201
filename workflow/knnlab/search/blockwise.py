"""The search that serves any metric: the distances to all rows, a block of queries at a time."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from knnlab.arrays.types import Floats, Matrix, to_dense
from knnlab.errors import KnnlabError
from knnlab.methods.metrics import Metric
from knnlab.search.finite import find_largest_magnitude
from knnlab.search.interface import SearchRequest
from knnlab.search.neighbours import Neighbours, RowValues
from knnlab.search.parallel import open_thread_pool
from knnlab.search.ranking import TIE_REACH, list_candidates, rank_candidates

_DISTANCES_PER_BLOCK = 2**20  # A thread holds so many, or those of one query if they are more.
_MOST_QUERIES_PER_BLOCK = 256
_SECONDS_PER_BLOCK = 0.2  # So that threads share evenly, progress shows, and Ctrl-C need not wait.
_SECONDS_TO_REPAY_THREADS = 0.002
# A call of `pairwise` gets at most so many pairs times features, as it may well broadcast.
_CELLS_PER_CALL = 2**21


class BlockDistances(Protocol):
    """Training rows that are prepared for measuring their distances from queries."""

    seconds_per_pair: float  # A rough figure, which only decides the size of the blocks.

    def measure(self, queries: Matrix, depth: int) -> Floats:
        """Return the distances (n_queries, n_rows).

        A distance may be given as inf if it is over `TIE_REACH` times that at the `depth`.
        """


@dataclass(frozen=True)
class BlockwiseSearch:
    """The fast search of a metric whose `BlockDistances` `make_distances` makes of some rows."""

    make_distances: Callable[[Matrix], BlockDistances]

    def prepare(self, rows: Matrix, row_values: RowValues | None) -> "BlockwiseSearcher":
        """Return a searcher of the training `rows` (n_rows, n_features), dense or sparse."""
        return BlockwiseSearcher(self.make_distances(rows), rows.shape[0], row_values)

    def estimate_numpy_seconds(self, n_rows: int, n_queries: int, n_features: int) -> float:
        """Return 0, since the choice of back end makes no difference to this search."""
        return 0.0


def compute_pairwise(
    make_distances: Callable[[Matrix], BlockDistances], queries: Floats, rows: Floats
) -> Floats:
    """Return all the distances (n_queries, n_rows) of a metric that has `BlockDistances`."""
    return make_distances(rows).measure(queries, depth=len(rows))


class BlockwiseSearcher:
    """Searches `n_rows` training rows by their `distances`. Memory never holds all pairs."""

    def __init__(
        self, distances: BlockDistances, n_rows: int, row_values: RowValues | None
    ) -> None:
        self._distances = distances
        self._n_rows = n_rows
        self._row_values = row_values

    def search(self, request: SearchRequest) -> Neighbours:
        """Return the neighbours of the request's queries."""
        queries = request.queries
        if not len(queries):
            return Neighbours.empty(request.depth)
        seconds_per_query = self._distances.seconds_per_pair * self._n_rows
        is_short = seconds_per_query * len(queries) < _SECONDS_TO_REPAY_THREADS
        threads = 1 if is_short else request.backend.threads
        block_size = min(
            _MOST_QUERIES_PER_BLOCK,
            _DISTANCES_PER_BLOCK // self._n_rows,
            int(_SECONDS_PER_BLOCK / seconds_per_query),
            math.ceil(len(queries) / threads),
        )
        block_size = max(1, block_size)
        starts = range(0, len(queries), block_size)

        def search_block(start: int) -> Neighbours:
            distances = self._distances.measure(queries[start : start + block_size], request.depth)
            return self._rank(distances, request.depth)

        blocks = []
        with open_thread_pool(threads, uses_blas=True) as parallel_map:
            for start, neighbours in zip(starts, parallel_map(search_block, starts), strict=True):
                blocks.append(neighbours)
                request.report_progress(min(block_size, len(queries) - start))
        return Neighbours.concatenate(blocks)

    def _rank(self, distances: Floats, depth: int) -> Neighbours:
        at_depth = np.partition(distances, depth - 1, axis=1)[:, depth - 1, None]
        if not np.isfinite(at_depth).all():
            raise KnnlabError("Some distances are too large for a float. Use a larger unit.")
        candidates = list_candidates(distances <= at_depth * TIE_REACH)
        candidate_distances = np.take_along_axis(distances, candidates, axis=1)
        candidate_distances[candidates < 0] = np.inf
        return rank_candidates(candidate_distances, candidates, depth, self._row_values)


class PairwiseDistances:
    """The `BlockDistances` of a metric that has nothing but `pairwise`.

    Sparse rows are made dense a few at a time. Series, and only they, may be padded with NaN.
    """

    def __init__(self, rows: Matrix, metric: Metric, are_series: bool) -> None:
        self._rows = rows
        self._metric = metric
        self._are_series = are_series
        self._refuse_non_finite(rows, "train")
        self.seconds_per_pair = 1e-9 * metric.steps_per_feature * rows.shape[1]

    def measure(self, queries: Matrix, depth: int) -> Floats:
        """Return the distances (n_queries, n_rows)."""
        self._refuse_non_finite(queries, "queries")
        distances = np.empty((len(queries), len(self._rows)))
        query_step = max(1, min(len(queries), _CELLS_PER_CALL // queries.shape[1]))
        row_step = max(1, _CELLS_PER_CALL // (query_step * queries.shape[1]))
        for first_query in range(0, len(queries), query_step):
            query_chunk = slice(first_query, first_query + query_step)
            dense_queries = to_dense(queries[query_chunk])
            for first_row in range(0, len(self._rows), row_step):
                chunk = slice(first_row, first_row + row_step)
                dense_rows = to_dense(self._rows[chunk])
                distances[query_chunk, chunk] = self._metric.pairwise(dense_queries, dense_rows)
        if not (distances.min() >= 0 and np.isfinite(distances.max())):
            raise KnnlabError(
                f"The {self._metric.description} distance between two rows is negative, infinite "
                "or NaN. A metric must give every pair of rows a finite distance of 0 or more."
            )
        return distances

    def _refuse_non_finite(self, rows: Matrix, name: str) -> None:
        if not self._are_series:
            find_largest_magnitude(rows, name)
