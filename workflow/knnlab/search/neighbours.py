"""The result of a search: each query's nearest rows, and a summary of a tie that runs past them.

A search lists a fixed number of neighbours for each query, its *depth*. Thousands of further rows
may tie with the last of them, and all of those must have a say in a prediction. They are not
listed. Instead the caller gives each training row some values, such as its one-hot class, and the
search returns the sums of those values over the unlisted rows.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.search.ties import level_ties

NEIGHBOURS_IN_MEMORY = 2**21  # So many are read at a time, where the rest can wait on disk.
_DISTANCES_IN_CACHE = 2**16


def _concatenate_ranges(starts: Ints, lengths: Ints) -> Ints:
    """Return `range(start, start + length)` for each start and length, end to end."""
    offsets = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    positions: Ints = np.arange(len(offsets)) + offsets
    return positions


@dataclass(frozen=True)
class RowValues:
    """The values to sum over tied rows, as a CSR matrix of shape (n_rows, n_columns).

    Row i holds `values[starts[i]:starts[i + 1]]`, in the same slice of `columns`. This is not
    SciPy's class, because SciPy is slow to import.
    """

    starts: Ints
    columns: Ints
    values: Floats
    n_columns: int

    @classmethod
    def one_hot(cls, codes: Ints) -> RowValues:
        """Give row i a 1 in column `codes[i]`, so that the sums count the rows with each code."""
        columns = np.asarray(codes, dtype=np.int64)
        n_columns = int(columns.max(initial=-1)) + 1
        return cls(np.arange(len(columns) + 1), columns, np.ones(len(columns)), n_columns)

    def list_entries(self, queries: Ints, rows: Ints) -> tuple[Ints, Ints, Floats]:
        """Return the query, column and value of each entry in `rows`, which pair with `queries`."""
        starts = self.starts[rows]
        lengths = self.starts[rows + 1] - starts
        entries = _concatenate_ranges(starts, lengths)
        return np.repeat(queries, lengths), self.columns[entries], self.values[entries]


@dataclass(frozen=True)
class TieTotals:
    """The sums of `RowValues` over the rows that tie with a query's last neighbour, unlisted.

    It is a sparse matrix of shape (n_queries, n_columns). The three arrays have one element for
    each total that is not zero, and are sorted by query and then by column.
    """

    query: Ints
    column: Ints
    total: Floats

    def __len__(self) -> int:
        return len(self.query)

    @classmethod
    def empty(cls) -> TieTotals:
        """Return the totals of a search in which no tie runs past the depth."""
        return cls(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))

    @classmethod
    def sum_entries(cls, query: Ints, column: Ints, values: Floats) -> TieTotals:
        """Add up the values that share a query and a column, in the order that they are given."""
        if not len(query):
            return cls.empty()
        n_columns = int(column.max()) + 1
        cells = query.astype(np.int64) * n_columns + column
        distinct_cells, cell_of_entry = np.unique(cells, return_inverse=True)
        totals = np.bincount(cell_of_entry, values).astype(np.float64, copy=False)
        is_nonzero = totals != 0
        queries, columns = np.divmod(distinct_cells[is_nonzero], n_columns)
        return cls(queries, columns, totals[is_nonzero])

    @classmethod
    def concatenate(cls, parts: Sequence[TieTotals], n_queries_of_each: Sequence[int]) -> TieTotals:
        """Join the totals of consecutive sets of queries, each of which numbers its own from 0."""
        if not parts:
            return cls.empty()
        first_queries = np.cumsum([0, *n_queries_of_each])[:-1]
        queries = [part.query + first for part, first in zip(parts, first_queries, strict=True)]
        return cls(
            np.concatenate(queries),
            np.concatenate([part.column for part in parts]),
            np.concatenate([part.total for part in parts]),
        )

    def take_range(self, start: int, stop: int) -> TieTotals:
        """Return the totals of the queries from `start` up to `stop`, numbered from 0."""
        entries = slice(*np.searchsorted(self.query, [start, stop]))
        return TieTotals(self.query[entries] - start, self.column[entries], self.total[entries])

    def take(self, queries: Ints) -> TieTotals:
        """Return the totals of `queries`, which may repeat, numbered by their positions there."""
        starts = np.searchsorted(self.query, queries, side="left")
        lengths = np.searchsorted(self.query, queries, side="right") - starts
        entries = _concatenate_ranges(starts, lengths)
        positions = np.repeat(np.arange(len(queries)), lengths)
        return TieTotals(positions, self.column[entries], self.total[entries])


@dataclass(frozen=True)
class Neighbours:
    """Each query's nearest training rows, nearest first, and in the order of the rows within a tie.

    `distances` and `indices` are (n_queries, depth), padded with inf and -1 if the training rows
    run out. `tie_totals` summarises the rows that tie with the last neighbour but are not listed.

    The first two may be array-likes on disk. The results of `take`, of `iter_chunks`, and of
    `take_range` for up to `NEIGHBOURS_IN_MEMORY` neighbours, are then in memory.
    """

    distances: Floats
    indices: Ints
    tie_totals: TieTotals

    def __len__(self) -> int:
        return len(self.indices)

    @property
    def depth(self) -> int:
        """The number of neighbours that are listed for each query."""
        return int(self.indices.shape[1])

    @classmethod
    def empty(cls, depth: int) -> Neighbours:
        """Return the neighbours of no queries."""
        return cls(np.empty((0, depth)), np.empty((0, depth), dtype=np.int32), TieTotals.empty())

    @classmethod
    def concatenate(cls, parts: Sequence[Neighbours]) -> Neighbours:
        """Join the neighbours of one or more consecutive sets of queries."""
        if len(parts) == 1:
            return parts[0]
        return cls(
            np.concatenate([part.distances for part in parts]),
            np.concatenate([part.indices for part in parts]),
            TieTotals.concatenate([part.tie_totals for part in parts], list(map(len, parts))),
        )

    def level_ties(self) -> Neighbours:
        """Give all the neighbours in a tie its smallest distance, so that `==` finds the ties."""
        distances = np.empty_like(self.distances)
        step = max(1, _DISTANCES_IN_CACHE // self.depth)
        for start in range(0, len(self), step):
            chunk = slice(start, start + step)
            distances[chunk] = level_ties(np.sort(self.distances[chunk]))
        return replace(self, distances=distances)

    def take_range(self, start: int, stop: int) -> Neighbours:
        """Return the neighbours of the queries from `start` up to `stop`."""
        tie_totals = self.tie_totals.take_range(start, stop)
        return Neighbours(self.distances[start:stop], self.indices[start:stop], tie_totals)

    def take(self, queries: Ints) -> Neighbours:
        """Return the neighbours of the queries with these numbers, which may repeat."""
        tie_totals = self.tie_totals.take(queries)
        return Neighbours(self.distances[queries], self.indices[queries], tie_totals)

    def take_every(self, start: int, step: int) -> Neighbours:
        """Return the neighbours of the queries `start`, `start + step`, and so on."""
        return self if step == 1 else self.take(np.arange(start, len(self), step))

    def iter_chunks(self) -> Iterator[Neighbours]:
        """Yield the neighbours of consecutive queries, up to `NEIGHBOURS_IN_MEMORY` at a time."""
        step = max(1, NEIGHBOURS_IN_MEMORY // self.depth)
        for start in range(0, len(self), step):
            yield self.take_range(start, start + step)

    def reindex(self, row_numbers: Ints, depth: int) -> Neighbours:
        """Replace each index i by `row_numbers[i]`, and pad the lists to `depth`."""
        # The padding, -1, picks the appended element, and so stays -1.
        indices = np.append(row_numbers, -1).astype(np.int32)[self.indices]
        padding = ((0, 0), (0, depth - self.depth))
        return Neighbours(
            np.pad(self.distances, padding, constant_values=np.inf),
            np.pad(indices, padding, constant_values=-1),
            self.tie_totals,
        )

    def exclude_own_rows(
        self, set_of_query: Ints, set_of_row: Ints, row_values: RowValues, depth: int
    ) -> Neighbours:
        """Return each query's nearest `depth` rows outside its own set of duplicate rows.

        This turns a search of the training rows among themselves into leave-one-out.
        `set_of_query` (n_queries,) and `set_of_row` (n_rows,) number the sets, and `row_values`
        are those of the search. It requires that:

        - the ties are levelled, and the rows of a query's set are all in its first tie;
        - no two queries have the same set;
        - each query has `depth` rows of other sets listed, or all that there are.
        """
        is_excluded = set_of_row[self.indices] == set_of_query[:, None]
        excluded_last = np.argsort(is_excluded, axis=1, kind="stable")
        indices = np.take_along_axis(np.where(is_excluded, -1, self.indices), excluded_last, axis=1)
        distances = np.where(is_excluded, np.inf, self.distances)
        distances = np.take_along_axis(distances, excluded_last, axis=1)
        last_distance = distances[:, depth - 1]

        # The old totals still count if the last tie is the same one, less any excluded rows.
        has_same_last_tie = self.distances[:, -1] == last_distance
        old = self.tie_totals
        is_kept = has_same_last_tie[old.query]

        query_of_set = np.full(int(set_of_row.max()) + 1, -1)
        query_of_set[set_of_query[has_same_last_tie]] = np.flatnonzero(has_same_last_tie)
        query_of_row = query_of_set[set_of_row]
        query_of_row[self.indices[is_excluded]] = -1  # Listed rows were never in the totals.
        unlisted = np.flatnonzero(query_of_row >= 0)
        lost_query, lost_column, lost = row_values.list_entries(query_of_row[unlisted], unlisted)

        # Rows of the last tie that were listed, but fall past the new depth, join the totals.
        is_cut_off = (distances[:, depth:] == last_distance[:, None]) & (indices[:, depth:] >= 0)
        gained_query, gained_column, gained = row_values.list_entries(
            np.nonzero(is_cut_off)[0], indices[:, depth:][is_cut_off]
        )

        tie_totals = TieTotals.sum_entries(
            np.concatenate([old.query[is_kept], lost_query, gained_query]),
            np.concatenate([old.column[is_kept], lost_column, gained_column]),
            np.concatenate([old.total[is_kept], -lost, gained]),
        )
        return Neighbours(distances[:, :depth].copy(), indices[:, :depth].copy(), tie_totals)
