"""Where one split's rows lie, for an estimate that needs more than the neighbours' labels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knnlab.arrays.types import Floats, Ints, Matrix, to_dense
from knnlab.backend.choice import Backend
from knnlab.preprocess.preprocessor import Preprocessor
from knnlab.search.index import NeighbourIndex
from knnlab.search.neighbours import Neighbours


@dataclass(frozen=True)
class PreprocessedSplit:
    """The `SplitGeometry` of unscaled `features`, of which the split trains on `training_rows`."""

    queries: slice
    query_features: Matrix
    features: Matrix
    training_rows: Ints
    preprocessor: Preprocessor

    @property
    def n_axes(self) -> int:
        """The number of coordinates of a point."""
        linear_map = self.preprocessor.whitening or self.preprocessor.linear_map
        return linear_map.n_axes if linear_map else self.preprocessor.types.n_encoded

    @property
    def n_dimensions(self) -> int:
        """The number of axes, where all the columns of one category count as one."""
        is_mapped = self.preprocessor.whitening or self.preprocessor.linear_map
        return self.n_axes if is_mapped else len(self.preprocessor.types)

    def number_rows(self, indices: Ints) -> tuple[Ints, Ints]:
        """Return the distinct rows among some neighbours, and each neighbour's position there."""
        is_used = np.zeros(len(self.features), dtype=bool)
        is_used[indices[indices >= 0]] = True
        return np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[indices]

    def locate_rows(self, rows: Ints) -> Floats:
        """Return the points of those training rows."""
        return to_dense(self.preprocessor.transform(self.features[rows]))

    def locate_queries(self, queries: Ints) -> Floats:
        """Return the points of those queries."""
        return to_dense(self.preprocessor.transform(self.query_features[queries]))

    @cached_property
    def _index(self) -> NeighbourIndex:
        points = self.preprocessor.transform(self.features[self.training_rows])
        return NeighbourIndex(points, self.preprocessor.metric)

    def search(self, queries: Ints, depth: int, backend: Backend) -> Neighbours:
        """Return `depth` neighbours of each query. Tied rows get exactly equal distances."""
        points = self.preprocessor.transform(self.query_features[queries])
        depth = min(depth, len(self.training_rows))
        neighbours = self._index.search(points, depth, backend)
        return neighbours.reindex(self.training_rows, depth).level_ties()
