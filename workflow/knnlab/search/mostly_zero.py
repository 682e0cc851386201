"""Dense rows that are mostly zeros, such as 0/1 features, searched as sparse rows.

Their distances tie by the thousand, and a scan would list every row of a tie. An inverted index
only counts them. The neighbours and their distances are those that any filter leads to.
"""

from typing import Any

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.search.distances import distances_of
from knnlab.search.neighbours import Neighbours, RowValues
from knnlab.search.problem import Answer, Map, Problem, in_chunks

_MOST_SHARED = 0.6  # Columns that two rows share on average, up to which the index is the quicker.


def _centre(problem: Problem) -> Floats:
    """Where scaling has put each column's zeros. Rows of unit length must stay so."""
    return problem.centre * (not problem.metric.unit_rows)


def is_mostly_zero(problem: Problem) -> bool:
    """Judged by a sample."""
    shares = (problem.rows.sample(256) != _centre(problem)).mean(axis=0)
    return bool(np.square(shares).sum() <= _MOST_SHARED)


def _entries(rows: Floats, centre: Floats, run: Map) -> Any:
    """Sparse rows of their values, wherever those are not the centre."""
    from knnlab.arrays.sparse import SparseRows

    width = rows.shape[1]
    found = in_chunks(
        run, lambda span: np.flatnonzero(rows[span] != centre) + span.start * width, *rows.shape
    )
    row, column = np.divmod(np.concatenate(found), width)
    starts = np.searchsorted(row, np.arange(len(rows) + 1))
    return SparseRows((rows[row, column], column, starts), shape=rows.shape)


class MostlyZero:
    """Only columns of two values are moved to their centre, as that rounds no difference."""

    def __init__(self, problem: Problem, labels: RowValues | None, run: Map) -> None:
        from knnlab.search.sparse import Inverted

        self.largest, self._centre = np.inf, _centre(problem)
        entries = _entries(problem.train, self._centre, run)
        self._others = self._centre.copy()
        self._others[entries.indices] = entries.data
        if len(uneven := self._uneven(entries)):
            self._centre[uneven] = 0
            entries = _entries(problem.train, self._centre, run)
        self._index = Inverted(self._moved(entries), problem.metric, labels, run)

    def _uneven(self, entries: Any) -> Ints:
        """The moved columns that hold a third value."""
        columns = entries.indices[entries.data != self._others[entries.indices]]
        return np.unique(columns[self._centre[columns] != 0])

    def _moved(self, entries: Any) -> Any:
        entries.data -= self._centre[entries.indices]
        entries.eliminate_zeros()
        return entries

    def answer(self, problem: Problem, run: Map, block: Ints) -> Answer:
        """It leaves a block that has values which the training rows have not."""
        entries = _entries(problem.queries[block], self._centre, run)
        if len(self._uneven(entries)):
            return block[:0], block, Neighbours.empty(problem.depth)
        found = self._index.search(self._moved(entries), problem.depth, run, None)
        exact = in_chunks(
            run,
            lambda span: distances_of(problem, block[span], found.indices[span]),
            *found.indices.shape,
        )
        return block, block[:0], Neighbours(np.concatenate(exact), found.indices, found.tie_totals)
