"""The filter for short Euclidean searches: one float64 matrix product, which needs no numba."""

import numpy as np

from knnlab.arrays.types import Ints
from knnlab.search.problem import REACH, Candidates, Map, Problem, cut, gamma, listed

_CELLS, _LEAST_QUERIES = 2**17, 16


class Product:
    """The rows are not centred, so it gives up where an offset drowns their distances."""

    def __init__(self, problem: Problem) -> None:
        self.largest, train = np.inf, problem.train
        # Of |q|² + |t|² - 2 q t, as a share of |q|² + |t|².
        self._error = 2 * gamma(train.shape[1] + 10, np.float64)
        self._squares = np.einsum("ij,ij->i", train, train) * (1 - self._error)

    def blocks(self, problem: Problem, queries: Ints, run: Map, threads: int) -> list[Ints]:
        return cut(queries, max(_LEAST_QUERIES, _CELLS // len(problem.train)))

    def candidates(self, problem: Problem, block: Ints) -> Candidates:
        queries, depth = problem.queries[block], problem.depth
        own, lows = np.einsum("ij,ij->i", queries, queries), (-2 * queries) @ problem.train.T
        lows += self._squares
        # A row t at distance d has |t|² <= 2 |q|² + 2 d², which bounds the error at the depth.
        low = np.partition(lows, depth - 1, axis=1)[:, depth - 1]
        high = (low + own * (1 + 6 * self._error)) / (1 - 5 * self._error)
        limits = high * REACH**2 + problem.metric.floor**2 - own * (1 - self._error)
        near = lows <= limits[:, None]
        resolved = (own * self._error <= 1e-3 * high) | (near.sum(axis=1) <= 4 * depth + 100)
        return Candidates(listed(near & resolved[:, None]), resolved)
