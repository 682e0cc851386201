"""The Jaccard and Hamming distances, which count the columns in which two rows differ.

Rows of 0 and 1 are packed 64 columns to a word, and compared with a bit count.
"""

from functools import cached_property, partial
from typing import Any

import numpy as np
from numba.extending import intrinsic

from knnlab.arrays.types import Floats, Matrix, Numbers, is_sparse, to_dense
from knnlab.backend.numba_kernels import compile_kernel, digest_sources
from knnlab.search import lanes
from knnlab.search.finite import find_largest_magnitude

_WORD_BITS = 64
_TILE_ROWS = 128
_CELLS_AT_ONCE = 2**20
# Sparse rows with more columns than this for each stored value are multiplied, and not packed.
_MOST_PACKED_COLUMNS_PER_VALUE = 200


class JaccardDistances:
    """The `BlockDistances` for the share of differing columns, among those that either row has.

    A row has a column if its value there is not 0. Two rows that have none are 0 apart.
    """

    def __init__(self, rows: Matrix) -> None:
        _refuse_non_finite(rows, "train")
        self._sets = _ColumnSets(rows)
        self.seconds_per_pair = self._sets.seconds_per_pair

    def measure(self, queries: Matrix, depth: int) -> Floats:
        """Return the distances (n_queries, n_rows)."""
        _refuse_non_finite(queries, "queries")
        return self._sets.measure(queries, of_union=True)


class HammingDistances:
    """The `BlockDistances` for the share of all columns in which two rows' values differ."""

    def __init__(self, rows: Matrix) -> None:
        _refuse_non_finite(rows, "train")
        self._rows = rows
        self._sets = _ColumnSets(rows) if is_binary(rows) else None
        self.seconds_per_pair = (
            self._sets.seconds_per_pair if self._sets else 5e-9 + 2e-10 * rows.shape[1]
        )

    def measure(self, queries: Matrix, depth: int) -> Floats:
        """Return the distances (n_queries, n_rows)."""
        _refuse_non_finite(queries, "queries")
        if self._sets and is_binary(queries):
            return self._sets.measure(queries, of_union=False)
        counts = np.empty((len(queries), len(self._packs) * lanes.N_LANES))
        _compare_values(self._packs, np.ascontiguousarray(to_dense(queries), np.float64), counts)
        counts /= queries.shape[1]
        return counts[:, : len(self._rows)]

    @cached_property
    def _packs(self) -> Floats:
        rows = self._rows
        if is_sparse(rows):
            from knnlab.arrays.sparse import densify

            rows = densify(rows, "The Hamming distance needs that, unless all values are 0 or 1.")
        return lanes.arrange_in_lanes(rows)


class _ColumnSets:
    """For each training row, the set of the columns in which it is not 0."""

    def __init__(self, rows: Matrix) -> None:
        n_rows, self._n_columns = rows.shape
        most_packed_cells = _MOST_PACKED_COLUMNS_PER_VALUE * rows.size  # Of the stored values.
        self._is_packed = not is_sparse(rows) or n_rows * self._n_columns <= most_packed_cells
        if self._is_packed:
            self._words = _pack_bits(rows)
            self._sizes = np.bitwise_count(self._words).sum(axis=1, dtype=np.float64)
        else:
            self._sizes = np.diff(rows.indptr).astype(np.float64)
            self._columns = _mark_entries(rows).T.tocsr()
        self.seconds_per_pair = 5e-9 + 5e-12 * self._n_columns * self._is_packed

    def measure(self, queries: Matrix, of_union: bool) -> Floats:
        """Return the columns that only one of two sets has, as a share of the union or of all."""
        if self._is_packed:
            words = _pack_bits(queries)
            query_sizes = np.bitwise_count(words).sum(axis=1, dtype=np.float64)
            overlaps = np.empty((len(queries), len(self._sizes)))
            _count_shared_bits(self._words, words, overlaps)
        else:
            query_sizes = np.diff(queries.indptr).astype(np.float64)
            overlaps = (_mark_entries(queries) @ self._columns).toarray()
        _convert_overlaps(overlaps, query_sizes, self._sizes, 0 if of_union else self._n_columns)
        return overlaps


def _refuse_non_finite(rows: Matrix, name: str) -> None:
    if rows.dtype.kind == "f":
        find_largest_magnitude(rows, name)


def is_binary(rows: Matrix) -> bool:
    """Return whether dense or sparse rows hold only 0 and 1."""
    values = rows.data if is_sparse(rows) else rows
    if values.dtype.kind in "biu":
        return bool(values.min(initial=0) >= 0 and values.max(initial=0) <= 1)
    return bool(((values == 0) | (values == 1)).all())


def _mark_entries(rows: Any) -> Any:
    """Return sparse rows with a 1 for each stored value."""
    from knnlab.arrays.sparse import replace_values

    return replace_values(rows, np.ones(rows.nnz))


def _pack_bits(rows: Matrix) -> Numbers:
    """Return words (n_rows, n_words) with a bit set for each value that is not 0."""
    n_rows, n_columns = rows.shape
    packed = np.zeros((n_rows, -(-n_columns // _WORD_BITS) * 8), dtype=np.uint8)
    step = max(1, _CELLS_AT_ONCE // n_columns)
    for start in range(0, n_rows, step):
        is_set = to_dense(rows[start : start + step].astype(bool, copy=False))
        packed[start : start + step, : -(-n_columns // 8)] = np.packbits(is_set, axis=1)
    return packed.view(np.uint64)


def _define_count_bits(typing_context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


_count_bits = intrinsic(_define_count_bits)


@partial(compile_kernel, allocates=False)
def _count_shared_bits(rows: Numbers, queries: Numbers, overlaps: Floats) -> None:
    """Count the bits that are set in both words, a tile of rows at a time."""
    for start in range(0, len(rows), _TILE_ROWS):
        for query in range(len(queries)):
            for row in range(np.uint64(start), np.uint64(min(start + _TILE_ROWS, len(rows)))):
                count = np.uint64(0)
                for word in range(rows.shape[1]):
                    count += _count_bits(rows[row, word] & queries[query, word])
                overlaps[query, row] = np.int64(count)


@compile_kernel
def _convert_overlaps(
    overlaps: Floats, query_sizes: Floats, row_sizes: Floats, n_columns: int
) -> None:
    """Turn each overlap into the Hamming distance, or Jaccard's if `n_columns` is 0."""
    for query in range(len(overlaps)):
        of_query = overlaps[query]
        for row in range(len(of_query)):
            union = query_sizes[query] + row_sizes[row] - of_query[row]
            of_query[row] = (union - of_query[row]) / (n_columns or max(union, 1.0))


@partial(compile_kernel, variant=digest_sources(lanes), allocates=False)
def _compare_values(packs: Floats, queries: Floats, counts: Floats) -> None:
    """Count the columns in which each query differs from each row, as (queries, packs, lanes)."""
    n_packs, n_columns, _ = packs.shape
    for pack in range(n_packs):
        for query in range(len(queries)):
            count = lanes.broadcast(0.0)
            for column in range(n_columns):
                values = lanes.load(packs, pack * n_columns + column)
                count = count + lanes.mismatch(values, lanes.broadcast(queries[query, column]))
            lanes.store(counts, query * n_packs + pack, count)
