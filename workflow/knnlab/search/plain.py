"""The filter that needs only NumPy and never gives up: every distance, in float64."""

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.search.problem import REACH, WIDE, Candidates, Map, Problem, cut, listed

_CELLS = 2**15  # Held at once, so that they stay in the cache.


class Plain:
    """NumPy is quick only along a long axis: the features if they are many, else the rows."""

    def __init__(self, problem: Problem) -> None:
        self.largest = 0.0  # It is quick to make again.
        # One query does not repay a copy of the rows.
        wide = problem.train.shape[1] >= (WIDE if len(problem.queries) > 1 else 8)
        self._columns = None if wide else np.ascontiguousarray(problem.train.T)

    def blocks(self, problem: Problem, queries: Ints, run: Map, threads: int) -> list[Ints]:
        return cut(queries, _CELLS // len(problem.train))

    def _by_rows(self, problem: Problem, block: Ints) -> Floats:
        distances, step = (
            np.empty((len(block), len(problem.train))),
            -(-_CELLS // problem.train.shape[1]),
        )
        for start in range(0, len(problem.train), step):
            for own, query in zip(distances, block, strict=True):
                differences = problem.train[start : start + step] - problem.queries[query]
                if problem.weights is not None:
                    differences *= problem.weights[query]
                own[start : start + step] = problem.metric.distance(differences)
        return distances

    def _by_columns(self, problem: Problem, block: Ints, columns: Floats) -> Floats:
        """The norms, without the root of the 2-norm."""
        norm = problem.metric.norm
        queries = problem.queries[block]
        weights = None if problem.weights is None else problem.weights[block]
        term, combine = np.square if norm == 2 else np.abs, np.maximum if norm == np.inf else np.add
        totals = np.zeros((len(block), len(problem.train)))
        differences = np.empty_like(totals)
        for feature, column in enumerate(columns):
            np.subtract(column, queries[:, feature, None], out=differences)
            if weights is not None:
                differences *= weights[:, feature, None]
            combine(totals, term(differences, out=differences), out=totals)
        return totals

    def candidates(self, problem: Problem, block: Ints) -> Candidates:
        depth, metric = problem.depth, problem.metric
        totals = (
            self._by_rows(problem, block)
            if self._columns is None
            else self._by_columns(problem, block, self._columns)
        )
        at_depth = np.partition(totals, depth - 1, axis=1)[:, depth - 1, None]
        near = totals <= at_depth * REACH**2 + metric.floor**2  # Enough for squares too.
        return Candidates(listed(near), np.ones(len(block), dtype=bool))
