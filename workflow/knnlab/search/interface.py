"""What a metric's search must provide, so that `NeighbourIndex` can use any of them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from knnlab.arrays.types import Floats, Matrix
from knnlab.backend.choice import Backend
from knnlab.search.neighbours import Neighbours, RowValues

Progress = Callable[[int], None]  # It is told how many more queries are done.


@dataclass(frozen=True)
class SearchRequest:
    """The arguments of one call to `NeighbourIndex.search`, which describes them."""

    queries: Matrix
    depth: int
    backend: Backend
    feature_weights: Floats | None = None
    progress: Progress | None = None

    def report_progress(self, n_queries: int) -> None:
        """Tell the caller, if it asked, that so many more queries are done."""
        if self.progress:
            self.progress(n_queries)


class Searcher(Protocol):
    """Training rows that are prepared for searches under one metric."""

    def search(self, request: SearchRequest) -> Neighbours:
        """Return exactly the neighbours that the metric's pairwise distances give."""


class FastSearch(Protocol):
    """A way to a metric's neighbours that is faster than computing every pairwise distance."""

    def prepare(self, rows: Matrix, row_values: RowValues | None) -> Searcher:
        """Return a searcher of the training `rows` (n_rows, n_features), dense or sparse."""

    def estimate_numpy_seconds(self, n_rows: int, n_queries: int, n_features: int) -> float:
        """Return the time of a search without numba, or 0 if numba would not be used anyway."""
