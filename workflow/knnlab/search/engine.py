"""Choosing filters for a search, and running them on a pool of threads."""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial

import numpy as np

from knnlab.common.blas import ONE_BLAS_THREAD
from knnlab.common.errors import KnnlabError
from knnlab.common.twins import distinct_rows
from knnlab.common.types import Floats, Ints, is_sparse
from knnlab.search.metrics import METRICS
from knnlab.search.neighbours import Neighbours, count_overflow, no_neighbours
from knnlab.search.normed import enter
from knnlab.search.plain import Plain
from knnlab.search.problem import WIDE, Filter, Map, Problem, in_chunks
from knnlab.search.ranking import rank

# In steps of the plain filter, about a nanosecond each. Loading numba costs the first.
_WORTH_LOADING, _WORTH_CALLING = 1e9, 2e6


@dataclass(frozen=True)
class SearchOptions:
    """How a search may spend its time. None of this can change a result."""

    threads: int = 1
    searches: int = 1  # How many searches of this size the job will run.
    progress: Callable[[int], None] | None = None  # Told how many more queries are done.
    filters: tuple[str, ...] | None = None  # Tried in order, before `plain`. None: automatic.
    tile: int = 0  # The scan's tile, in units of its kernel's rows. 0: automatic.
    sketch: bool | None = None  # Whether the scan compares short forms first. None: automatic.


def _choose(problem: Problem, queries: int, searches: int) -> tuple[str, ...]:
    rows, features = problem.train.shape
    work = rows * queries * (features + 8)
    if work < _WORTH_CALLING or queries == 1:
        return ()
    if features <= 12 and rows > 150 * 2.7**features and queries > 100:
        return ("tree",)
    loaded = "knnlab.search.kernels" in sys.modules
    if not loaded and work * searches < _WORTH_LOADING:
        return ()
    from knnlab.search.kernels import HAS_INTEGER_PRODUCT

    integers = HAS_INTEGER_PRODUCT and problem.metric.norm == 2 and features >= 32
    return ("int16", "float32", "float64")[not integers :]


def _build(name: str, problem: Problem, run: Map, options: SearchOptions) -> Filter:
    if name == "plain":
        return Plain(problem)
    if name == "tree":
        from knnlab.search.tree import Tree

        return Tree(problem)
    from knnlab.search.scan import Scan

    return Scan(problem, name, run, options.tile, options.sketch)


@contextmanager
def _pool(threads: int, wide: bool) -> Iterator[Map]:
    """Sketching wide rows calls BLAS, which must not start threads of its own beside ours."""
    pool = ThreadPoolExecutor(threads)
    try:
        with ONE_BLAS_THREAD if wide else nullcontext():
            yield pool.map if threads > 1 else map
    finally:
        pool.shutdown(cancel_futures=True)  # So that Ctrl-C waits for one block only.


def _largest(rows: Floats, name: str, run: Map) -> float:
    sizes = in_chunks(run, lambda span: [rows[span].max(), -rows[span].min()], *rows.shape)
    largest = float(np.max(sizes, initial=0))
    if not np.isfinite(largest):
        row, column = np.argwhere(~np.isfinite(rows))[0]
        kind = "NaN" if np.isnan(rows[row, column]) else "infinite"
        raise KnnlabError(
            f"{name}[{row}, {column}] is {kind}. Distances need finite numbers: "
            "fill or remove such values first."
        )
    return largest


def _answer(
    problem: Problem, labels: Ints | None, filter_: Filter, block: Ints
) -> tuple[Ints, Ints, Neighbours]:
    """The block's queries that the filter resolved, those it did not, and the neighbours."""
    candidates = filter_.candidates(block)
    done = candidates.resolved
    if not done.any():
        return block[done], block, no_neighbours(problem.depth)
    return block[done], block[~done], rank(problem, block[done], candidates.rows[done], labels)


def _solve(
    problem: Problem, open_: Ints, labels: Ints | None, options: SearchOptions, run: Map
) -> Neighbours:
    """Neighbours for the `open_` queries; the other queries' places stay unfilled."""
    shape = (len(problem.queries), problem.depth)
    distances, rows = np.empty(shape), np.empty(shape, dtype=np.int32)
    overflows = []
    chosen = _choose(problem, len(open_), options.searches)
    for name in (*(chosen if options.filters is None else options.filters), "plain"):
        if options.filters is None and name in chosen[1:] and len(open_) <= 8:
            continue  # Too few are left to repay another copy of the rows.
        filter_ = _build(name, problem, run, options)
        left = []
        blocks = filter_.blocks(open_, options.threads)
        for done, undone, found in run(partial(_answer, problem, labels, filter_), blocks):
            distances[done], rows[done] = found.distances, found.rows
            found.overflow[:, 0] = done[found.overflow[:, 0]]
            overflows.append(found.overflow)
            left.append(undone)
            if options.progress:
                options.progress(len(done))
        del filter_
        if not len(open_ := np.concatenate(left)):
            break
    return Neighbours(distances, rows, count_overflow(*np.concatenate(overflows).T))


def search(
    train: Floats,
    queries: Floats,
    depth: int,
    metric: str,
    labels: Ints | None = None,
    weights: Floats | None = None,
    options: SearchOptions = SearchOptions(),
) -> Neighbours:
    """The `depth` nearest of the training rows (rows, features) to each query (queries, features).

    Both are dense, or both sparse. With the rows' `labels`, a last tie that runs past the depth
    is counted by class. `weights` (queries, features) are positive factors for each query's
    differences.
    """
    if is_sparse(train):
        from knnlab.search import sparse

        with _pool(options.threads, wide=False) as run:
            return sparse.search(
                train, queries, depth, METRICS[metric], labels, run, options.progress
            )
    is_short = (len(train) + 100) * len(queries) * (train.shape[1] + 8) < _WORTH_CALLING
    with _pool(1 if is_short else options.threads, wide=train.shape[1] >= WIDE) as run:
        largest = max(_largest(train, "train", run), _largest(queries, "queries", run))
        if not len(queries):
            return no_neighbours(depth)
        # Masses of equal rows defeat every filter, but then the queries repeat too.
        first, twin = distinct_rows(queries if weights is None else np.hstack([queries, weights]))
        space = enter(train, queries, METRICS[metric], largest, run)
        problem = Problem(
            space.train, space.queries, METRICS[metric], depth, space.largest, weights
        )
        found = _solve(problem, first, labels, options, run)
    if len(first) < len(queries):
        found = found.take(first[twin])
        if options.progress:
            options.progress(len(queries) - len(first))
    return space.restore(found)
