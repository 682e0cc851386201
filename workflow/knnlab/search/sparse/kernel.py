"""The compiled search of sparse rows.

A *gap* is a norm before any root is taken: the sum of the squared differences for p = 2, the sum of
their magnitudes for p = 1, and the largest magnitude for p = inf. A row's *size* is its gap from a
row of zeros.

For p = 1 and 2, two rows with no column in common have a gap of size(q) + size(t). Each column that
they share takes something off: 2 q t for p = 2, and |q| + |t| - |q - t| for p = 1. An inverted
index visits only those columns. The subtraction is off by a tiny share of size(q) + size(t), which
matters only if nearly all of that cancels. Such gaps are summed again from the differences, as are
all gaps for p = inf.

Loops over unsigned integers spare numba its check for negative indices, so that they vectorise.
"""

from typing import NamedTuple

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.backend.numba_kernels import compile_kernel

_ROUNDING = 1e-12  # The error allowed for in a gap, as a share of size(q) + size(t).
_CANCELLED = 1e-3  # A gap under this share of the sizes is summed again.
_STRIDE = 64  # So many rows are tested against the limit at once.
_COLUMNS_PER_PASS = 4


class CompressedMatrix(NamedTuple):
    """A CSR or CSC matrix. Line i has the `indices` and `values` from `starts[i]` to the next."""

    starts: Ints
    indices: Ints
    values: Floats


class InvertedIndex(NamedTuple):
    """The training rows, by row and by column, and their `sizes` (n_rows,).

    Frequent columns are quicker dense, so they are also lines of `dense_columns`
    (n_frequent, n_rows). `dense_position` gives each column's line there, or -1.
    """

    rows: CompressedMatrix
    columns: CompressedMatrix
    dense_position: Ints
    dense_columns: Floats
    sizes: Floats


class GapRule(NamedTuple):
    """The norm's `p`, the factor within which gaps tie, and the gap under which one counts as 0."""

    p: float
    tie_factor: float
    zero_below: float


class KernelOutput(NamedTuple):
    """The first two are (n_queries, depth). `tie_totals` (n_queries, n_columns) start at 0."""

    gaps: Floats
    indices: Ints
    tie_totals: Floats


def _compute_exact_gap(
    rows: CompressedMatrix, row: int, queries: CompressedMatrix, query: int, p: float
) -> float:
    """Return the gap from the differences, by merging the two sorted lists of columns."""
    row_starts, row_columns, row_values = rows
    query_starts, query_columns, query_values = queries
    i = row_starts[row]
    j = query_starts[query]
    row_stop = row_starts[row + 1]
    query_stop = query_starts[query + 1]
    gap = 0.0
    while i < row_stop or j < query_stop:
        is_in_row = j == query_stop or (i < row_stop and row_columns[i] <= query_columns[j])
        is_in_query = i == row_stop or (j < query_stop and query_columns[j] <= row_columns[i])
        row_value = row_values[i] if is_in_row else 0.0
        query_value = query_values[j] if is_in_query else 0.0
        i += is_in_row
        j += is_in_query
        difference = abs(row_value - query_value)
        if p == 2:
            gap += difference * difference
        elif p == 1:
            gap += difference
        else:
            gap = max(gap, difference)
    return gap


def _subtract_dense_columns(gaps: Floats, columns: Floats, lines: Ints, factors: Floats) -> None:
    """Subtract four `lines` of `columns`, times their `factors`, in one pass over `gaps`."""
    a = columns[lines[0]]
    b = columns[lines[1]]
    c = columns[lines[2]]
    d = columns[lines[3]]
    factor_a, factor_b, factor_c, factor_d = factors[0], factors[1], factors[2], factors[3]
    for row in range(len(gaps)):
        gaps[row] -= factor_a * a[row] + factor_b * b[row] + factor_c * c[row] + factor_d * d[row]


def _estimate_gaps(
    index: InvertedIndex, queries: CompressedMatrix, query: int, p: float, gaps: Floats
) -> None:
    """Fill `gaps` with each row's gap, less the query's size and less `_ROUNDING` of its own."""
    sizes = index.sizes
    for row in range(len(gaps)):
        gaps[row] = sizes[row] * (1 - _ROUNDING)

    starts, rows, values = index.columns
    waiting_lines = np.empty(_COLUMNS_PER_PASS, np.int64)
    waiting_factors = np.empty(_COLUMNS_PER_PASS)
    n_waiting = 0
    for query_entry in range(queries.starts[query], queries.starts[query + 1]):
        column = queries.indices[query_entry]
        query_value = queries.values[query_entry]
        entries = range(np.uint64(starts[column]), np.uint64(starts[column + 1]))
        if p == 2 and index.dense_position[column] >= 0:
            waiting_lines[n_waiting] = index.dense_position[column]
            waiting_factors[n_waiting] = 2 * query_value
            n_waiting += 1
            if n_waiting == _COLUMNS_PER_PASS:
                _subtract_dense_columns(gaps, index.dense_columns, waiting_lines, waiting_factors)
                n_waiting = 0
        elif p == 2:
            for entry in entries:
                gaps[np.uint32(rows[entry])] -= 2 * query_value * values[entry]
        else:
            for entry in entries:
                value = values[entry]
                shared = abs(query_value) + abs(value) - abs(query_value - value)
                gaps[np.uint32(rows[entry])] -= shared
    if n_waiting:
        waiting_lines[n_waiting:] = waiting_lines[0]
        waiting_factors[n_waiting:] = 0.0
        _subtract_dense_columns(gaps, index.dense_columns, waiting_lines, waiting_factors)


def _insert_sorted(smallest: Floats, gap: float) -> None:
    """Insert `gap` into the rising `smallest`, whose last element drops out."""
    place = len(smallest) - 1
    while place and smallest[place - 1] > gap:
        smallest[place] = smallest[place - 1]
        place -= 1
    smallest[place] = gap


def _bound_gap_at_depth(gaps: Floats, minima: Floats, smallest: Floats) -> float:
    """Return a quick upper bound on the k-th smallest of `gaps`, where k is `len(smallest)`.

    The rows are divided into `len(minima)` interleaved sets. The k-th smallest of the sets' minima
    has k different rows at or under it. Both `minima` and `smallest` are overwritten.
    """
    minima[:] = np.inf
    n_sets = np.uint64(len(minima))
    for turn in range(len(gaps) // len(minima)):
        for place in range(n_sets):
            gap = gaps[np.uint64(turn) * n_sets + place]
            minima[place] = gap if gap < minima[place] else minima[place]
    smallest[:] = np.inf
    for gap in minima:
        if gap < smallest[-1]:
            _insert_sorted(smallest, gap)
    return float(smallest[-1])


def _is_any_within(gaps: Floats, start: int, limit: float) -> bool:
    """Return whether any of the `_STRIDE` gaps from `start` on is within `limit`."""
    is_within = False
    for offset in range(np.uint64(_STRIDE)):
        is_within |= gaps[np.uint64(start) + offset] <= limit
    return is_within


def _write_neighbours(
    near_rows: Ints,
    gaps: Floats,
    smallest: Floats,
    tie_factor: float,
    row_values: CompressedMatrix,
    output: KernelOutput,
    position: int,
) -> None:
    """Write one query's neighbours at `position`, by tie and then by row, and sum the rest.

    `near_rows` rise, and `smallest` holds the smallest of their `gaps`, as many as the depth.
    """
    depth = len(smallest)
    tie_start = np.zeros(depth, np.int64)  # For each place in the list, the first of its tie.
    for place in range(1, depth):
        is_tied = smallest[place] <= smallest[tie_start[place - 1]] * tie_factor
        tie_start[place] = tie_start[place - 1] if is_tied else place
    next_place = tie_start.copy()  # At the start of each tie, where its next row goes.
    last_tie = tie_start[-1]
    last_gap = smallest[last_tie]

    listed_gaps = output.gaps[position]
    listed_rows = output.indices[position]
    totals = output.tie_totals[position]
    starts, columns, values = row_values
    for row in near_rows:
        gap = gaps[np.uint64(row)]
        if gap > last_gap * tie_factor:
            continue
        tie = last_tie if gap >= last_gap else tie_start[np.searchsorted(smallest, gap)]
        if next_place[tie] < depth:
            listed_gaps[next_place[tie]] = gap
            listed_rows[next_place[tie]] = row
            next_place[tie] += 1
        elif len(totals):
            first_entry = np.uint64(starts[np.uint64(row)])
            for entry in range(first_entry, np.uint64(starts[np.uint64(row + 1)])):
                totals[np.uint32(columns[entry])] += values[entry]


def _search_queries(
    index: InvertedIndex,
    queries: CompressedMatrix,
    query_sizes: Floats,
    first_query: int,
    rule: GapRule,
    row_values: CompressedMatrix,
    output: KernelOutput,
) -> None:
    """Fill `output` for as many queries as it has room for, from `first_query` on."""
    p, tie_factor, zero_below = rule
    rows = index.rows
    row_sizes = index.sizes
    largest_size = row_sizes.max()
    n_rows = len(row_sizes)
    n_queries, depth = output.gaps.shape
    gaps = np.empty(n_rows)
    near_rows = np.empty(n_rows, np.int64)
    smallest = np.empty(depth)
    minima = np.empty(32 * (1 + depth // 16))  # Over twice the depth, in whole vectors.

    for position in range(n_queries):
        query = first_query + position
        query_size = query_sizes[query]
        # A row is near if its estimate is within `limit`. Both leave out the query's size.
        if p <= 2:
            _estimate_gaps(index, queries, query, p, gaps)
            error = 3 * _ROUNDING * (query_size + largest_size)
            at_depth = _bound_gap_at_depth(gaps, minima, smallest) + query_size + error
            limit = at_depth * tie_factor + zero_below - query_size
        else:
            gaps[:] = -query_size
            limit = np.inf

        # Replace each near row's estimate by its gap, and tighten the limit on the way.
        smallest[:] = np.inf
        n_near = 0
        for start in range(0, n_rows, _STRIDE):
            if start + _STRIDE <= n_rows and not _is_any_within(gaps, start, limit):
                continue
            for row in range(np.uint64(start), np.uint64(min(start + _STRIDE, n_rows))):
                if gaps[row] > limit:
                    continue
                gap = gaps[row] + row_sizes[row] * _ROUNDING + query_size
                if p > 2 or gap < _CANCELLED * (query_size + row_sizes[row]):
                    gap = _compute_exact_gap(rows, np.int64(row).item(), queries, query, p)
                if gap < zero_below:
                    gap = 0.0
                gaps[row] = gap
                near_rows[n_near] = row
                n_near += 1
                if gap < smallest[-1]:
                    _insert_sorted(smallest, gap)
                    reach = smallest[-1] * tie_factor + zero_below
                    limit = min(limit, reach - query_size * (1 - _ROUNDING))
        _write_neighbours(
            near_rows[:n_near], gaps, smallest, tie_factor, row_values, output, position
        )


search_queries = compile_kernel(
    _search_queries,
    helpers=(
        _compute_exact_gap,
        _subtract_dense_columns,
        _estimate_gaps,
        _insert_sorted,
        _bound_gap_at_depth,
        _is_any_within,
        _write_neighbours,
    ),
)
