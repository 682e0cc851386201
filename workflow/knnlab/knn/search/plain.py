"""The filter that needs only NumPy and never gives up: every distance, in float64."""

import numpy as np

from knnlab.knn.search.problem import REACH, Candidates, Problem, cut
from knnlab.knn.types import Ints


class Plain:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._columns = np.ascontiguousarray(problem.train.T)

    def blocks(self, queries: Ints, threads: int) -> list[Ints]:
        return cut(queries, 2**15 // len(self._problem.train))

    def candidates(self, block: Ints) -> Candidates:
        problem, norm = self._problem, self._problem.metric.norm
        queries = problem.queries[block]
        weights = None if problem.weights is None else problem.weights[block]
        term, power = (np.square, 2) if norm == 2 else (np.abs, 1)
        combine = np.maximum if norm == np.inf else np.add
        totals = np.zeros((len(block), len(problem.train)))
        differences = np.empty_like(totals)
        for feature, column in enumerate(self._columns):
            np.subtract(column, queries[:, feature, None], out=differences)
            if weights is not None:
                differences *= weights[:, feature, None]
            combine(totals, term(differences, out=differences), out=totals)

        at_depth = np.partition(totals, problem.depth - 1, axis=1)[:, problem.depth - 1, None]
        near = totals <= at_depth * REACH**power + problem.metric.floor**power
        counts = near.sum(axis=1)
        rows = np.full((len(block), counts.max()), -1)
        rows[np.arange(rows.shape[1]) < counts[:, None]] = np.nonzero(near)[1]
        return Candidates(rows, np.ones(len(block), dtype=bool))
