"""The one place where distances are decided, so that no filter can change a result."""

import sys

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.constants import TOLERANCE
from knnlab.search.neighbours import Neighbours, count_overflow
from knnlab.search.problem import Problem, Rows
from knnlab.search.ties import level

_CHUNK = 2**16  # Differences held at once.


def _subtract(train: Rows, rows: Ints, queries: Floats, which: Ints, out: Floats) -> None:
    if rounding := sys.modules.get("knnlab.search.rounding"):  # Quicker, with the same result.
        rounding.subtract((train.values, train.lengths), rows, queries, which, out)
    else:
        np.subtract(train.whole.take(rows, axis=0), queries.take(which, axis=0), out=out)


def distances_of(problem: Problem, block: Ints, rows: Ints) -> Floats:
    """(queries, width), from float64 differences; inf for the padding."""
    present = rows >= 0
    pair_rows, pair_queries = rows[present], np.repeat(block, present.sum(axis=1))
    flat = np.empty(len(pair_rows))
    step = max(1, min(_CHUNK // problem.shape[1], len(flat)))
    room = np.empty((step, problem.shape[1]))
    for start in range(0, len(flat), step):
        pairs, differences = slice(start, start + step), room[: len(flat) - start]
        _subtract(problem.rows, pair_rows[pairs], problem.queries, pair_queries[pairs], differences)
        if problem.weights is not None:
            differences *= problem.weights.take(pair_queries[pairs], axis=0)
        if problem.shape[1] < 8:  # NumPy sums so few in turn anyway, and by columns far quicker.
            differences = np.asfortranarray(differences)
        flat[pairs] = problem.metric.distance(differences)
    distances = np.full(rows.shape, np.inf)
    distances[present] = flat
    return distances


def rank(problem: Problem, block: Ints, rows: Ints, labels: Ints | None) -> Neighbours:
    """Order each query's candidate rows. The overflow is counted only if there are labels."""
    depth = problem.depth
    distances = distances_of(problem, block, rows)
    order = np.arange(len(block))[:, None], np.argsort(distances, axis=1)
    distances, rows = distances[order], rows[order]

    ahead = distances[:, : depth + 1]
    tied = np.flatnonzero((ahead[:, 1:] <= ahead[:, :-1] * (1 + TOLERANCE)).any(axis=1))
    overflow: Ints = np.empty((0, 3), dtype=np.int64)
    if not len(tied):
        return Neighbours(distances[:, :depth], rows[:, :depth].astype(np.int32), overflow)
    ties = level(distances[tied])
    order = tied[:, None], np.lexsort((rows[tied], ties), axis=1)
    distances[tied], rows[tied] = distances[order], rows[order]
    if labels is not None:
        query, place = np.nonzero(ties[:, depth:] == ties[:, depth - 1 : depth])
        overflow = count_overflow(tied[query], labels[rows[tied[query], depth + place]])
    return Neighbours(distances[:, :depth].copy(), rows[:, :depth].astype(np.int32), overflow)
