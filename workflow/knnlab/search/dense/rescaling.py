"""Rescaling dense rows, so that a metric is a plain norm of differences that cannot overflow."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knnlab.arrays.types import SAFE_SQUARES, Bools, Floats, Ints
from knnlab.search.dense.inputs import DividedRows
from knnlab.search.finite import find_largest_magnitude
from knnlab.search.norms import SAFE_EXPONENT, Norm, choose_exponent, undo_exponent
from knnlab.search.parallel import ParallelMap, map_row_chunks


@dataclass(frozen=True)
class RescaledRows:
    """Training rows and queries after rescaling, and what it takes to restore their distances.

    No value is over `largest` in magnitude. All were divided by `2**exponent`. The two masks mark
    the all-zero rows and queries under the cosine, and are None if there are none.
    """

    rows: DividedRows
    queries: Floats
    largest: float
    exponent: int = 0
    is_zero_row: Bools | None = None
    is_zero_query: Bools | None = None

    def restore_distances(self, distances: Floats, indices: Ints) -> Floats:
        """Return the true distances (n_queries, width) from each query to the rows `indices`."""
        if self.is_zero_row is not None and self.is_zero_query is not None:
            has_zero_vector = self.is_zero_row[indices] | self.is_zero_query[:, None]
            return np.where(has_zero_vector, 1.0, distances)
        return undo_exponent(distances, self.exponent)


class RowRescaler:
    """Rescales training `rows` (n_rows, n_features) once, and then any queries to match.

    It refuses NaN and infinite values in either.
    """

    def __init__(self, rows: Floats, norm: Norm, parallel_map: ParallelMap = map) -> None:
        self._norm = norm
        self._largest = find_largest_magnitude(rows, "train", parallel_map)
        self._rows = DividedRows(rows)
        self._is_zero_row: Bools = np.zeros(0, dtype=bool)
        if norm.unit_rows:
            self._rows, self._is_zero_row = _scale_to_unit_length(rows, parallel_map)
        self._has_zero_rows = bool(self._is_zero_row.any())

    def rescale(self, queries: Floats, parallel_map: ParallelMap = map) -> RescaledRows:
        """Return the training rows and the `queries` (n_queries, n_features) on one safe scale."""
        largest = max(self._largest, find_largest_magnitude(queries, "queries", parallel_map))
        if self._norm.unit_rows:
            return self._rescale_for_cosine(queries, parallel_map)
        exponent = choose_exponent(largest)
        if not exponent:
            return RescaledRows(self._rows, queries, largest or 1.0)
        rows = DividedRows(np.ldexp(self._rows.values, -exponent))
        return RescaledRows(rows, np.ldexp(queries, -exponent), 2.0**SAFE_EXPONENT, exponent)

    def _rescale_for_cosine(self, queries: Floats, parallel_map: ParallelMap) -> RescaledRows:
        unit_queries, is_zero_query = _scale_to_unit_length(queries, parallel_map)
        if not (self._has_zero_rows or is_zero_query.any()):
            return RescaledRows(self._rows, unit_queries.dense, largest=1.0)
        # A zero vector is 1 from everything, as a vector at right angles would be. So two axes are
        # added: zero rows point along the first, and zero queries along the second.
        return RescaledRows(
            self._rows_with_added_axes,
            np.column_stack([unit_queries.dense, np.zeros(len(queries)), is_zero_query]),
            largest=1.0,
            is_zero_row=self._is_zero_row,
            is_zero_query=is_zero_query,
        )

    @cached_property
    def _rows_with_added_axes(self) -> DividedRows:
        zeros = np.zeros(len(self._rows))
        return DividedRows(np.column_stack([self._rows[:], self._is_zero_row, zeros]))


def _scale_to_unit_length(rows: Floats, parallel_map: ParallelMap) -> tuple[DividedRows, Bools]:
    """Return the rows at unit length, and a mask of the all-zero rows, which stay as they are."""
    chunks = map_row_chunks(parallel_map, lambda chunk: _sum_squares(rows[chunk]), *rows.shape)
    squares = np.concatenate([np.empty(0), *chunks])
    extreme = np.flatnonzero((squares < SAFE_SQUARES[0]) | (squares > SAFE_SQUARES[1]))
    if rows[extreme].any():
        # A power of two brings each such row's largest value near 1, and keeps its direction.
        rows = rows.copy()
        exponents = np.frexp(np.abs(rows[extreme]).max(axis=1))[1]
        rows[extreme] = np.ldexp(rows[extreme], -exponents[:, None])
        squares[extreme] = _sum_squares(rows[extreme])
    is_zero = squares == 0
    return DividedRows(rows, np.sqrt(np.where(is_zero, 1.0, squares))), is_zero


def _sum_squares(rows: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.asarray(np.square(rows).sum(axis=1))
