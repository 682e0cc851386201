"""Pearson's and Spearman's correlation distances, as the cosine distance between centred rows."""

from dataclasses import dataclass, replace

import numpy as np

from knnlab.arrays.types import Floats, Matrix, is_sparse
from knnlab.search import norm_search
from knnlab.search.finite import find_largest_magnitude
from knnlab.search.interface import Searcher, SearchRequest
from knnlab.search.neighbours import Neighbours, RowValues

_COSINE = norm_search.NormSearch("cosine")


@dataclass(frozen=True)
class CorrelationSearch:
    """The fast search for 1 minus the correlation of two rows' values, or `of_ranks` of those."""

    of_ranks: bool

    def prepare(self, rows: Matrix, row_values: RowValues | None) -> Searcher:
        """Return a searcher of the training `rows` (n_rows, n_features), dense or sparse."""
        centred = _centre_rows(rows, "train", self.of_ranks)
        return _CentringSearcher(_COSINE.prepare(centred, row_values), self.of_ranks)

    def estimate_numpy_seconds(self, n_rows: int, n_queries: int, n_features: int) -> float:
        """Return the time of a search without numba, or 0 if numba would not be used anyway."""
        return _COSINE.estimate_numpy_seconds(n_rows, n_queries, n_features)


@dataclass(frozen=True)
class _CentringSearcher:
    cosine_searcher: Searcher
    of_ranks: bool

    def search(self, request: SearchRequest) -> Neighbours:
        """Return the neighbours of the request's queries."""
        centred = _centre_rows(request.queries, "queries", self.of_ranks)
        return self.cosine_searcher.search(replace(request, queries=centred))


def compute_pairwise(of_ranks: bool, queries: Floats, rows: Floats) -> Floats:
    """Return the distances (n_queries, n_rows)."""
    return norm_search.compute_pairwise(
        "cosine", _centre_rows(queries, "queries", of_ranks), _centre_rows(rows, "train", of_ranks)
    )


def _centre_rows(rows: Matrix, name: str, of_ranks: bool) -> Floats:
    """Subtract each row's mean. A constant row becomes exactly zero, and so is 1 from all rows."""
    find_largest_magnitude(rows, name)  # This refuses NaN and infinite values.
    if is_sparse(rows):
        from knnlab.arrays.sparse import densify

        rows = densify(rows, "A correlation makes them dense. Use the cosine distance.")
    if of_ranks and len(rows):
        from scipy.stats import rankdata

        rows = rankdata(rows, axis=1)
    centred: Floats = np.subtract(rows, rows[:, :1], dtype=np.float64)
    centred -= centred.mean(axis=1, keepdims=True)
    return centred
