"""The one place where distances are decided, so that no filter can change a result."""

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.search.problem import Problem, Rows

_CHUNK = 2**16  # Differences held at once.


def _subtract(
    train: Rows, rows: Ints, queries: Floats, which: Ints, out: Floats, compiled: bool
) -> None:
    if compiled:  # Quicker, with the same result.
        from knnlab.search import rounding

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
        _subtract(
            problem.rows,
            pair_rows[pairs],
            problem.queries,
            pair_queries[pairs],
            differences,
            problem.compiled,
        )
        if problem.weights is not None:
            differences *= problem.weights.take(pair_queries[pairs], axis=0)
        if problem.shape[1] < 8:  # NumPy sums so few in turn anyway, and by columns far quicker.
            differences = np.asfortranarray(differences)
        flat[pairs] = problem.metric.distance(differences)
    distances = np.full(rows.shape, np.inf)
    distances[present] = flat
    return distances
