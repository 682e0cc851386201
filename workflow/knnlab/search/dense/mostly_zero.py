"""Searching dense rows that are mostly zeros, such as 0/1 features, as sparse rows.

Their distances tie by the thousand. A filter would list every row of a tie, where the sparse search
only sums their values. The neighbours and their distances are those that any filter leads to.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.search.dense.distances import compute_listed_distances
from knnlab.search.dense.inputs import FilterInputs
from knnlab.search.neighbours import Neighbours, RowValues
from knnlab.search.parallel import ParallelMap, map_row_chunks

# The sparse search is the quicker while two rows share at most so many non-zero columns on average.
_MOST_SHARED_COLUMNS = 0.6
_SAMPLE_SIZE = 256


def is_mostly_zero(inputs: FilterInputs) -> bool:
    """Return whether the sparse search would be the quicker, judging by a sample of the rows."""
    densities = (inputs.rows.sample(_SAMPLE_SIZE) != _guess_background(inputs)).mean(axis=0)
    return bool(np.square(densities).sum() <= _MOST_SHARED_COLUMNS)


class MostlyZeroIndex:
    """A sparse copy of dense training rows.

    Scaling moves a column's zeros to some other *background* value. Subtracting that restores the
    zeros, but could round the differences between other values. So it is only done in columns of
    two values, where the one difference that there is stays exact.
    """

    largest_allowed = np.inf

    def __init__(
        self, inputs: FilterInputs, row_values: RowValues | None, parallel_map: ParallelMap
    ) -> None:
        from knnlab.search.sparse.searcher import SparseSearcher  # It loads SciPy and numba.

        self._background = _guess_background(inputs)
        entries = self._find_entries(inputs.rows.dense, parallel_map)
        self._second_value = self._background.copy()
        self._second_value[entries.indices] = entries.data
        many_valued = self._find_columns_with_third_value(entries)
        if len(many_valued):
            self._background[many_valued] = 0
            entries = self._find_entries(inputs.rows.dense, parallel_map)
        self._searcher = SparseSearcher(self._subtract_background(entries), inputs.norm, row_values)

    def search_block(
        self, inputs: FilterInputs, block: Ints, parallel_map: ParallelMap
    ) -> Neighbours | None:
        """Return the block's neighbours, or None if it brings a third value to a shifted column."""
        entries = self._find_entries(inputs.queries[block], parallel_map)
        if len(self._find_columns_with_third_value(entries)):
            return None
        queries = self._subtract_background(entries)
        neighbours = self._searcher.search_with_map(queries, inputs.depth, parallel_map)

        # The sparse search adds in another order, so its last digits are not the dense search's.
        def recompute(chunk: slice) -> Floats:
            rows = neighbours.indices[chunk]
            return compute_listed_distances(inputs, block[chunk], rows, compiled=True)

        distances = map_row_chunks(parallel_map, recompute, len(block), inputs.depth)
        return replace(neighbours, distances=np.concatenate(distances))

    def _find_entries(self, rows: Floats, parallel_map: ParallelMap) -> Any:
        """Return `SparseRows` of the values in dense `rows` that are not the background."""
        from knnlab.arrays.sparse import SparseRows

        n_rows, n_features = rows.shape

        def find_cells(chunk: slice) -> Ints:
            cells: Ints = np.flatnonzero(rows[chunk] != self._background) + chunk.start * n_features
            return cells

        cells = np.concatenate(map_row_chunks(parallel_map, find_cells, n_rows, n_features))
        row, column = np.divmod(cells, n_features)
        starts = np.searchsorted(row, np.arange(n_rows + 1))
        return SparseRows((rows[row, column], column, starts), shape=rows.shape)

    def _find_columns_with_third_value(self, entries: Any) -> Ints:
        """Return the columns with a non-zero background in which `entries` has a third value."""
        columns = entries.indices[entries.data != self._second_value[entries.indices]]
        return np.unique(columns[self._background[columns] != 0])

    def _subtract_background(self, entries: Any) -> Any:
        """Change `entries` in place, and return them."""
        entries.data -= self._background[entries.indices]
        entries.eliminate_zeros()
        return entries


def _guess_background(inputs: FilterInputs) -> Floats:
    """Return each column's usual value. Rows of unit length must not be shifted, so theirs is 0."""
    if inputs.norm.unit_rows:
        return np.zeros(inputs.n_features)
    return inputs.centre.copy()
