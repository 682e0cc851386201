"""The two functions of a built-in metric: its pairwise distances, and its fast search."""

from dataclasses import dataclass, field

import numpy as np

from knnlab.arrays.types import Floats, Matrix, is_sparse
from knnlab.search.dense.choice import FilterOverrides, estimate_replaceable_seconds
from knnlab.search.dense.distances import compute_all_distances
from knnlab.search.dense.rescaling import RowRescaler
from knnlab.search.dense.searcher import DenseSearcher
from knnlab.search.interface import Searcher
from knnlab.search.neighbours import RowValues
from knnlab.search.norms import NORMS


@dataclass(frozen=True)
class NormSearch:
    """The fast search for the entry `name` of `NORMS`. Only tests give `overrides`."""

    name: str
    overrides: FilterOverrides = field(default_factory=FilterOverrides)

    def prepare(self, rows: Matrix, row_values: RowValues | None) -> Searcher:
        """Return a searcher of the training `rows` (n_rows, n_features), dense or sparse."""
        if is_sparse(rows):
            from knnlab.search.sparse.searcher import SparseSearcher  # It loads SciPy and numba.

            return SparseSearcher(rows, NORMS[self.name], row_values)
        return DenseSearcher(rows, NORMS[self.name], row_values, self.overrides)

    def estimate_numpy_seconds(self, n_rows: int, n_queries: int, n_features: int) -> float:
        """Return the time of a search without numba, or 0 if numba would not be used anyway."""
        return estimate_replaceable_seconds(n_rows, n_queries, n_features, NORMS[self.name])


def compute_pairwise(name: str, queries: Floats, rows: Floats) -> Floats:
    """Return the distances (n_queries, n_rows) that a search under the norm `name` reports.

    `queries` is (n_queries, n_features) and `rows` is (n_rows, n_features), both dense.
    """
    norm = NORMS[name]
    rescaler = RowRescaler(np.ascontiguousarray(rows, np.float64), norm)
    rescaled = rescaler.rescale(np.ascontiguousarray(queries, np.float64))
    distances = compute_all_distances(rescaled.queries, rescaled.rows.dense, norm)
    return rescaled.restore_distances(distances, np.arange(len(rows)))
