"""The search of sparse rows, through an inverted index.

A *gap* is the sum that a norm is made of: of squares, of sizes, or the largest size. It starts as
if two rows shared no column, and each shared one corrects it. Where that cancels so much that
rounding could matter, it is summed again from the differences.
"""

from typing import Any

import numpy as np

from knnlab.backend.numba_kernels import compile_kernel

_ROUNDING, _CANCELLED, _STRIDE = 1e-12, 1e-3, 64


def _gap(train: Any, row: int, queries: Any, query: int, norm: float) -> float:
    (starts, columns, values), (own_starts, own_columns, own_values) = train, queries
    i, stop, j, own_stop = starts[row], starts[row + 1], own_starts[query], own_starts[query + 1]
    total = 0.0
    while i < stop or j < own_stop:
        has = j == own_stop or (i < stop and columns[i] <= own_columns[j])
        has_own = i == stop or (j < own_stop and own_columns[j] <= columns[i])
        size = abs((values[i] if has else 0.0) - (own_values[j] if has_own else 0.0))
        i, j = i + has, j + has_own
        total = (
            total + size * size if norm == 2 else total + size if norm == 1 else max(total, size)
        )
    return total


def _correct_whole(gaps: Any, whole: Any, lines: Any, factors: Any) -> None:
    """By four common columns in one pass."""
    a, b, c, d = whole[lines[0]], whole[lines[1]], whole[lines[2]], whole[lines[3]]
    p, q, r, s = factors[0], factors[1], factors[2], factors[3]
    for row in range(len(gaps)):
        gaps[row] -= p * a[row] + q * b[row] + r * c[row] + s * d[row]


def _correct(gaps: Any, index: Any, queries: Any, query: int, norm: float) -> None:
    (starts, rows, values, places, whole), (own_starts, own_columns, own_values) = index, queries
    lines, factors, held = np.empty(4, np.int64), np.empty(4), 0
    for entry in range(own_starts[query], own_starts[query + 1]):
        column, own = own_columns[entry], own_values[entry]
        entries = range(np.uint64(starts[column]), np.uint64(starts[column + 1]))
        if norm == 2 and places[column] >= 0:
            lines[held], factors[held], held = places[column], 2 * own, (held + 1) % 4
            if not held:
                _correct_whole(gaps, whole, lines, factors)
        elif norm == 2:
            for place in entries:
                gaps[np.uint32(rows[place])] -= 2 * own * values[place]
        else:
            for place in entries:
                value = values[place]
                gaps[np.uint32(rows[place])] -= abs(own) + abs(value) - abs(own - value)
    if held:
        lines[held:], factors[held:] = lines[0], 0.0
        _correct_whole(gaps, whole, lines, factors)


def _insert(best: Any, gap: float) -> None:
    place = len(best) - 1
    while place and best[place - 1] > gap:
        best[place] = best[place - 1]
        place -= 1
    best[place] = gap


def _bound(gaps: Any, least: Any, best: Any) -> float:
    """No less than the gap at the depth: that among the `least` of several sets of rows."""
    least[:], best[:], width = np.inf, np.inf, np.uint64(len(least))
    for start in range(len(gaps) // len(least)):
        for place in range(width):
            gap = gaps[np.uint64(start) * width + place]
            least[place] = gap if gap < least[place] else least[place]
    for gap in least:
        if gap < best[-1]:
            _insert(best, gap)
    return float(best[-1])


def _list(near: Any, gaps: Any, best: Any, reach: float, labels: Any, out: Any) -> None:
    """By tie and then by row. `near` rise, and `best` are the smallest of their `gaps`."""
    found, rows, overflow = out
    first = np.zeros(len(best), np.int64)  # Where each one's tie starts.
    for place in range(1, len(best)):
        is_tied = best[place] <= best[first[place - 1]] * reach
        first[place] = first[place - 1] if is_tied else place
    free, last = first.copy(), first[-1]
    for row in near:
        if gaps[row] <= best[last] * reach:
            tie = last if gaps[row] >= best[last] else first[np.searchsorted(best, gaps[row])]
            if free[tie] < len(best):
                found[free[tie]], rows[free[tie]] = gaps[row], row
                free[tie] += 1
            elif len(overflow):
                for entry in range(labels[0][row], labels[0][row + 1]):
                    overflow[labels[1][entry]] += labels[2][entry]


def _search(
    train: Any, index: Any, queries: Any, sizes: Any, rule: Any, labels: Any, span: Any, out: Any
) -> None:
    """Fill `out` for the queries in `span`. `sizes` are both sides' gaps from a row of zeros."""
    (train_sizes, query_sizes), (norm, reach, floor), (found, rows, overflow) = sizes, rule, out
    count = len(train_sizes)
    gaps, near, best = np.empty(count), np.empty(count, np.int64), np.empty(found.shape[1])
    least, largest = np.empty(32 * (1 + len(best) // 16)), train_sizes.max()
    for query in range(span[0], span[1]):
        own, kept = query_sizes[query], 0
        for row in range(count):
            gaps[row] = train_sizes[row] * (1 - _ROUNDING) if norm <= 2 else -own
        if norm <= 2:
            _correct(gaps, index, queries, query, norm)
        limit = (
            (_bound(gaps, least, best) + own + 3 * _ROUNDING * (own + largest)) * reach
            + floor
            - own
        )
        best[:], limit = np.inf, limit if norm <= 2 else np.inf
        for start in range(0, count, _STRIDE):
            stop, passes = min(start + _STRIDE, count), count - start < _STRIDE
            for place in range(np.uint64(0 if passes else _STRIDE)):
                passes |= gaps[np.uint64(start) + place] <= limit
            for row in range(start, stop if passes else start):
                if gaps[row] > limit:
                    continue
                gap = gaps[row] + train_sizes[row] * _ROUNDING + own
                if norm > 2 or gap < _CANCELLED * (own + train_sizes[row]):
                    gap = _gap(train, row, queries, query, norm)
                gaps[row], near[kept], kept = gap * (gap >= floor), row, kept + 1
                if gaps[row] < best[-1]:
                    _insert(best, gaps[row])
                    limit = min(limit, best[-1] * reach + floor - own * (1 - _ROUNDING))
        place = query - span[0]
        _list(near[:kept], gaps, best, reach, labels, (found[place], rows[place], overflow[place]))


search_block = compile_kernel(
    _search, helpers=(_gap, _correct_whole, _correct, _insert, _bound, _list)
)
