"""The filter for few features: SciPy's k-d tree."""

import numpy as np
from scipy.spatial import KDTree

from knnlab.arrays.types import Floats, Ints
from knnlab.search.ordering import in_space_order
from knnlab.search.problem import Candidates, Map, Problem, cut

_SPARE_ROWS = (1, 32, 512)  # Asked for beyond the depth, until one lies clear of the last tie.


def _placed(problem: Problem, rows: Floats) -> Floats:
    return rows if problem.weights is None else (rows - problem.centre) * problem.common


class Tree:
    def __init__(self, problem: Problem) -> None:
        self.largest, points = np.inf, _placed(problem, problem.train)
        # Near points then share cache lines, and near queries visit the same leaves.
        self._order = in_space_order(points)
        points = points.take(self._order, axis=0)
        self._tree = KDTree(points, leafsize=48, balanced_tree=False, compact_nodes=False)

    def blocks(self, problem: Problem, queries: Ints, run: Map, threads: int) -> list[Ints]:
        if len(queries) > 100:
            queries = queries[in_space_order(problem.queries.take(queries, axis=0))]
        return cut(queries, 2**16 // problem.depth)

    def candidates(self, problem: Problem, block: Ints) -> Candidates:
        depth, queries = problem.depth, _placed(problem, problem.queries[block])
        stretch = problem.stretch(block)
        slack = np.full(len(block), problem.metric.floor)
        if problem.weights is not None:  # Placing the rows has rounded them.
            slack += 2.0**-49 * np.abs(queries).sum(axis=1)

        rows: Ints = np.full((len(block), 0), -1)
        open_ = np.arange(len(block))
        for spare in _SPARE_ROWS:
            width = min(depth + spare, len(problem.train))
            answer = self._tree.query(queries[open_], k=width, p=problem.metric.norm)
            distances, found = (np.reshape(array, (len(open_), width)) for array in answer)
            radius = (distances[:, depth - 1] + slack[open_]) * stretch[open_] + slack[open_]
            near = distances <= radius[:, None]
            done = ~near[:, -1] | (width == len(problem.train))
            used = int(near[done].sum(axis=1).max(initial=0))
            rows = np.pad(rows, ((0, 0), (0, max(0, used - rows.shape[1]))), constant_values=-1)
            rows[open_[done], :used] = np.where(near, self._order[found], -1)[done, :used]
            open_ = open_[~done]
            if not len(open_):
                break
        return Candidates(rows, ~np.isin(np.arange(len(block)), open_))
