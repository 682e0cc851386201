"""The entry to the search: the exact nearest neighbours of queries, under any metric."""

from knnlab.arrays.types import Floats, Matrix
from knnlab.backend.choice import Backend
from knnlab.methods.metrics import MetricSpec, get_metric
from knnlab.search.blockwise import BlockwiseSearcher, PairwiseDistances
from knnlab.search.interface import FastSearch, Progress, Searcher, SearchRequest
from knnlab.search.neighbours import Neighbours, RowValues


class NeighbourIndex:
    """Training rows that are prepared once, and then searched for any number of queries.

    Parameters
    ----------
    rows
        The training rows, (n_rows, n_features): a float64 array or `SparseRows`.
    metric
        A key of `METRICS`, or a `MetricSpec`.
    row_values
        The values to sum over the rows of a last tie that runs past the depth. Without them, the
        `tie_totals` of every result are empty.
    fast_search
        A replacement for the metric's own fast search, with which tests force a given path.
    """

    def __init__(
        self,
        rows: Matrix,
        metric: str | MetricSpec,
        row_values: RowValues | None = None,
        *,
        fast_search: FastSearch | None = None,
    ) -> None:
        self._metric = get_metric(metric)
        if fast_search is None and self._metric.fast_search is not None:
            fast_search = self._metric.fast_search()
        self._searcher: Searcher
        if fast_search is None:
            are_series = isinstance(metric, MetricSpec) and metric.n_channels > 0
            distances = PairwiseDistances(rows, self._metric, are_series)
            self._searcher = BlockwiseSearcher(distances, len(rows), row_values)
        else:
            self._searcher = fast_search.prepare(rows, row_values)

    def search(
        self,
        queries: Matrix,
        depth: int,
        backend: Backend,
        feature_weights: Floats | None = None,
        progress: Progress | None = None,
    ) -> Neighbours:
        """Return the nearest training rows of each query.

        Parameters
        ----------
        queries
            (n_queries, n_features), dense or sparse as the training rows are.
        depth
            The number of neighbours to list for each query, from 1 to n_rows.
        backend
            The threads to use, and whether numba may be. It cannot change the result. The search
            of sparse rows under a norm always uses numba.
        feature_weights
            Positive factors for each query's differences from the rows, (n_queries, n_features).
            They need dense rows, and a metric that is a norm.
        progress
            A function that is told, now and then, how many more queries are done.
        """
        if feature_weights is not None and not self._metric.is_norm:
            raise ValueError(f"The {self._metric.description} distance takes no feature weights.")
        request = SearchRequest(queries, depth, backend, feature_weights, progress)
        return self._searcher.search(request)


def find_neighbours(
    rows: Matrix,
    queries: Matrix,
    depth: int,
    metric: str | MetricSpec,
    backend: Backend,
    row_values: RowValues | None = None,
    feature_weights: Floats | None = None,
    progress: Progress | None = None,
) -> Neighbours:
    """Search `rows` once. `NeighbourIndex` and its `search` describe the arguments."""
    index = NeighbourIndex(rows, metric, row_values)
    return index.search(queries, depth, backend, feature_weights, progress)


def estimate_numpy_seconds(
    n_rows: int, n_queries: int, n_features: int, metric: str | MetricSpec
) -> float:
    """Return the time of a search without numba, or 0 if numba would not be used anyway."""
    load_fast_search = get_metric(metric).fast_search
    if load_fast_search is None:
        return 0.0
    return load_fast_search().estimate_numpy_seconds(n_rows, n_queries, n_features)
