"""The values of `model.estimate`: ways to turn the neighbours' numbers into a prediction.

Each function returns the predictions of several candidates that differ only in k and the ridge, as
an array (ridges, ks, queries). An estimate without a ridge has one entry on that axis.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from knnlab.arrays.duplicates import factorize_rows
from knnlab.arrays.types import Floats, Ints
from knnlab.backend.choice import Backend
from knnlab.backend.threads import run_on_threads
from knnlab.constants import TOLERANCE
from knnlab.errors import KnnlabError
from knnlab.limits import MOST_AXES_OF_PLANE
from knnlab.methods.candidates import VoteSpec
from knnlab.search.neighbours import Neighbours
from knnlab.targets.neighbour_weights import iter_small_chunks, sum_unlisted, weigh_neighbours
from knnlab.targets.planes import fit_planes
from knnlab.targets.target import SplitGeometry, TrainingLabels

VALUE = 1  # The column of `encode` that holds a row's number.
_NEIGHBOURS_IN_CACHE = 2**15
_NEIGHBOURS_AT_ONCE = 2**20


def estimate_means(neighbours: Neighbours, y: Floats, vote: VoteSpec, ks: list[int]) -> Floats:
    """Return the weighted mean of the neighbours' numbers."""
    means = np.empty((1, len(ks), len(neighbours)))
    for queries, chunk in iter_small_chunks(neighbours):
        values = y[chunk.indices]
        n_unlisted = sum_unlisted(chunk)
        unlisted_sums = sum_unlisted(chunk, VALUE)
        for position, k in enumerate(ks):
            weights = weigh_neighbours(chunk.distances, n_unlisted, vote, k)
            of_listed = np.einsum("ij,ij->i", weights.listed, values[:, : weights.width])
            means[0, position, queries] = of_listed + weights.unlisted * unlisted_sums
    return means


def compute_weighted_medians(values: Floats, weights: Floats) -> Floats:
    """Return the median of each row of `values`, whose `weights` add up to 1.

    Where exactly half of the weight lies on each side of a gap, the median is the gap's middle.
    """
    order = np.argsort(values, axis=1, kind="stable")
    ordered = np.take_along_axis(values, order, axis=1)
    cumulative = np.take_along_axis(weights, order, axis=1).cumsum(axis=1)
    lower = (cumulative >= 0.5 - TOLERANCE).argmax(axis=1)
    upper = (cumulative > 0.5 + TOLERANCE).argmax(axis=1)
    rows = np.arange(len(values))
    return np.asarray((ordered[rows, lower] + ordered[rows, upper]) / 2)


def estimate_from_rows(
    neighbours: Neighbours,
    training: TrainingLabels,
    vote: VoteSpec,
    ridges: list[float],
    ks: list[int],
    backend: Backend,
) -> Floats:
    """Return the weighted median, or the value of a plane that is fitted to the neighbours.

    Unlike a mean, these need each row of a tie. So a query whose tie runs past the listed
    neighbours is searched again, deeper.
    """
    assert training.list_geometries
    estimates = np.empty((max(1, len(ridges)), len(ks), len(neighbours)))
    for geometry in training.list_geometries():
        span = geometry.queries
        of_split = neighbours.take_range(span.start, span.stop)
        estimator = _SplitEstimator(geometry, training.y, vote, ridges, ks, backend)
        estimates[:, :, span] = estimator.estimate_all(of_split)
    return estimates


@dataclass(frozen=True)
class _DeeperSearch:
    """The `neighbours` of some `distinct_queries`, which also serve those queries' duplicates.

    For each of `all_queries`, `distinct_of_query` is its position in `distinct_queries`.
    """

    distinct_queries: Ints
    neighbours: Neighbours
    all_queries: Ints
    distinct_of_query: Ints


class _SplitEstimator:
    """Makes the estimates for the queries of one split."""

    def __init__(
        self,
        geometry: SplitGeometry,
        y: Floats,
        vote: VoteSpec,
        ridges: list[float],
        ks: list[int],
        backend: Backend,
    ) -> None:
        self._geometry = geometry
        self._y = y
        self._vote = vote
        self._ridges = ridges
        self._ks = ks
        self._backend = backend
        self._is_linear = vote.estimate == "linear"
        if self._is_linear and geometry.n_axes > MOST_AXES_OF_PLANE:
            raise KnnlabError(
                f"model.estimate: linear fits planes in at most {MOST_AXES_OF_PLANE:,} dimensions, "
                f"and the rows have {geometry.n_axes:,}. Set model.transform to pca, or use mean."
            )

    def estimate_all(self, neighbours: Neighbours) -> Floats:
        """Return the estimates (ridges, ks, queries) for all the split's queries."""
        estimates = np.empty((max(1, len(self._ridges)), len(self._ks), len(neighbours)))
        n_missing = np.zeros(len(neighbours), dtype=np.int64)
        step = max(1, _NEIGHBOURS_AT_ONCE // neighbours.depth)
        for start in range(0, len(neighbours), step):
            chunk = neighbours.take_range(start, start + step)
            queries: Ints = np.arange(start, start + len(chunk))
            estimates[:, :, queries], n_missing[queries] = self._estimate(chunk, queries)
        for batch in self._search_again(n_missing, neighbours.depth):
            of_distinct, _ = self._estimate(batch.neighbours, batch.distinct_queries)
            estimates[:, :, batch.all_queries] = of_distinct[:, :, batch.distinct_of_query]
        if not self._is_linear:
            return estimates
        y_train = self._y[self._geometry.training_rows]
        return estimates.clip(y_train.min(), y_train.max())

    def _search_again(self, n_missing: Ints, depth: int) -> Iterator[_DeeperSearch]:
        """Search for the queries that miss some tied rows, in batches and once for equal ones."""
        incomplete = np.flatnonzero(n_missing)
        if not len(incomplete):
            return
        first, original = factorize_rows(self._geometry.query_features[incomplete])
        distinct = incomplete[first]
        by_length = np.argsort(-n_missing[distinct], kind="stable")
        start = 0
        while start < len(distinct):
            deeper = depth + int(n_missing[distinct[by_length[start]]])
            batch = by_length[start : start + max(1, _NEIGHBOURS_AT_ONCE // deeper)]
            position_in_batch = np.full(len(distinct), -1)
            position_in_batch[batch] = np.arange(len(batch))
            positions = position_in_batch[original]
            is_in_batch = positions >= 0
            yield _DeeperSearch(
                distinct_queries=distinct[batch],
                neighbours=self._geometry.search(distinct[batch], deeper, self._backend),
                all_queries=incomplete[is_in_batch],
                distinct_of_query=positions[is_in_batch],
            )
            start += len(batch)

    def _estimate(self, neighbours: Neighbours, queries: Ints) -> tuple[Floats, Ints]:
        """Return the estimates from the listed rows, and how many more rows each query needs."""
        estimates = np.empty((max(1, len(self._ridges)), len(self._ks), len(queries)))
        n_unlisted = sum_unlisted(neighbours)
        is_incomplete = np.zeros(len(queries), dtype=bool)
        if self._is_linear:
            rows, position_of_neighbour = self._geometry.number_rows(neighbours.indices)
            points = self._geometry.locate_rows(rows)
            query_points = self._geometry.locate_queries(queries)
            y_of_points = self._y[rows]
        step = max(1, _NEIGHBOURS_IN_CACHE // neighbours.depth)

        def estimate_range(start: int) -> None:
            span = slice(start, start + step)
            for position, k in enumerate(self._ks):
                weights = weigh_neighbours(
                    neighbours.distances[span], n_unlisted[span], self._vote, k
                )
                is_incomplete[span] |= weights.unlisted > 0
                if self._is_linear:
                    planes = fit_planes(
                        points,
                        y_of_points,
                        position_of_neighbour[span, : weights.width],
                        weights.listed,
                        self._ridges,
                        self._geometry.n_dimensions,
                    )
                    estimates[:, position, span] = planes.evaluate(query_points[span])
                else:
                    nearest = self._y[neighbours.indices[span, : weights.width]]
                    estimates[0, position, span] = compute_weighted_medians(nearest, weights.listed)

        run_on_threads(range(0, len(queries), step), estimate_range, self._backend.threads)
        return estimates, np.where(is_incomplete, n_unlisted, 0).astype(np.int64)
