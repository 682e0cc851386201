"""Choosing filters for a search, and running them on a pool of threads."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from knnlab.arrays.duplicates import factorize_rows
from knnlab.arrays.types import Floats, Ints, Matrix, is_sparse
from knnlab.backend.blas import ONE_BLAS_THREAD
from knnlab.search.distances import distances_of
from knnlab.search.interface import SearchRequest
from knnlab.search.mostly_zero import MostlyZero, is_mostly_zero
from knnlab.search.neighbours import Neighbours, RowValues, TieTotals
from knnlab.search.normed import Normed, Space
from knnlab.search.norms import METRICS
from knnlab.search.plain import Plain
from knnlab.search.problem import Answer, Filter, Map, Problem, Rows, cut
from knnlab.search.product import Product
from knnlab.search.ranking import rank_candidates

# In nanoseconds of a search by NumPy. A process that has spent the first is likely to go on, and so
# loads numba. The second repays making another filter, and the third asking one that exists.
_WORTH_CALLING, _WORTH_ASKING = 2e6, 1.5e5


@dataclass(frozen=True)
class SearchOptions:
    threads: int = 1
    compiled: bool = False
    progress: Callable[[int], None] | None = None
    filters: tuple[str, ...] | None = None
    tile: int = 0
    sketch: bool | None = None


def _choose(problem: Problem, now: int, earlier: int, compiled: bool) -> tuple[str, ...]:
    """For `now` queries. The `earlier` ones on the same rows suggest as many more."""
    (rows, features), queries = problem.shape, now + earlier
    has_product = problem.metric.norm == 2 and problem.weights is None
    short = ("product",) if has_product else ()
    each = rows * (4 + features / 16 if has_product else features + 8)
    if now == 1:  # Its time is that of reading the rows.
        each = max(each, rows * features / 6)
    if each * queries < _WORTH_CALLING or queries == 1 or each * now < _WORTH_ASKING:
        return short
    if features <= 12 and rows > 150 * 2.7**features and queries > 100:
        return ("tree",)
    if not compiled:
        return short
    from knnlab.search.kernels import HAS_INTEGER_PRODUCT, HAS_VNNI

    integers = (
        HAS_INTEGER_PRODUCT and problem.metric.norm == 2 and features >= (12 if HAS_VNNI else 32)
    )
    return ("int16", "float32", "float64")[not integers :]


def _build(
    name: str, problem: Problem, labels: RowValues | None, run: Map, options: SearchOptions
) -> Filter | MostlyZero:
    if name == "inverted":
        return MostlyZero(problem, labels, run)
    if name == "plain":
        return Plain(problem)
    if name == "product":
        return Product(problem)
    if name == "tree":
        from knnlab.search.tree import Tree

        return Tree(problem)
    from knnlab.search.scan import Scan

    return Scan(problem, name, run, options.tile, options.sketch)


@contextmanager
def _pool(threads: int, uses_blas: bool) -> Iterator[Map]:
    """BLAS must not start threads of its own beside ours."""
    pool = ThreadPoolExecutor(threads)
    try:
        with ONE_BLAS_THREAD if uses_blas else nullcontext():
            yield pool.map if threads > 1 else map
    finally:
        pool.shutdown(cancel_futures=True)  # So that Ctrl-C waits for one block only.


def _answer(problem: Problem, labels: RowValues | None, filter_: Filter, block: Ints) -> Answer:
    candidates = filter_.candidates(problem, block)
    done = candidates.resolved
    if not done.any():
        return block[done], block, Neighbours.empty(problem.depth)
    rows = candidates.rows[done]
    distances = distances_of(problem, block[done], rows)
    return block[done], block[~done], rank_candidates(distances, rows, problem.depth, labels)


def _answers(
    problem: Problem,
    labels: RowValues | None,
    way: Filter | MostlyZero,
    queries: Ints,
    run: Map,
    threads: int,
) -> Iterable[Answer]:
    if isinstance(way, MostlyZero):  # It shares out each block itself.
        return map(partial(way.answer, problem, run), cut(queries, 4096))
    return run(partial(_answer, problem, labels, way), way.blocks(problem, queries, run, threads))


class Index:
    """Training rows (rows, features), dense or sparse, which are prepared once for all queries.

    With the rows' `labels`, a last tie that runs past the depth is counted by class.
    """

    def __init__(self, train: Matrix, metric: str, labels: RowValues | None = None) -> None:
        self._train, self._metric, self._labels = train, METRICS[metric], labels
        self._prepared: Any = None
        self._kept: tuple[str, Rows, Filter | MostlyZero] | None = None
        self._is_mostly_zero: bool | None = None
        self._asked = 0

    def _chosen(self, problem: Problem, queries: int, compiled: bool) -> tuple[str, ...]:
        chosen = _choose(problem, queries, self._asked, compiled)
        self._asked += queries
        if chosen in ((), ("product",), ("tree",)) or problem.weights is not None:
            return chosen
        if self._is_mostly_zero is None:
            self._is_mostly_zero = is_mostly_zero(problem)
        return ("inverted",) * self._is_mostly_zero + chosen

    def _filter(
        self, name: str, problem: Problem, run: Map, options: SearchOptions
    ) -> Filter | MostlyZero:
        if name != "plain" and problem.weights is None and (kept := self._kept):
            fits = kept[0] == name and kept[1] is problem.rows
            if fits and problem.largest <= kept[2].largest:
                return kept[2]
        return _build(name, problem, self._labels, run, options)

    def _solve(self, problem: Problem, open_: Ints, options: SearchOptions, run: Map) -> Neighbours:
        """Neighbours for the `open_` queries; the other queries' places stay unfilled."""
        shape = (len(problem.queries), problem.depth)
        distances, rows = np.empty(shape), np.empty(shape, dtype=np.int32)
        overflows, chosen = [], self._chosen(problem, len(open_), options.compiled)
        for name in (*(chosen if options.filters is None else options.filters), "plain"):
            if options.filters is None and name in chosen[1:] and len(open_) <= 8:
                continue  # Too few are left to repay another copy of the rows.
            filter_, left = self._filter(name, problem, run, options), []
            if name in chosen[:1] and problem.weights is None:
                self._kept = name, problem.rows, filter_
            answers = _answers(problem, self._labels, filter_, open_, run, options.threads)
            for done, undone, found in answers:
                distances[done], rows[done] = found.distances, found.indices
                totals = found.tie_totals
                overflows.append((done[totals.query], totals.column, totals.total))
                left.append(undone)
                if options.progress:
                    options.progress(len(done))
            del filter_, answers
            if not len(open_ := np.concatenate(left)):
                break
        return Neighbours(
            distances,
            rows,
            TieTotals.sum_entries(*map(np.concatenate, zip(*overflows, strict=True))),
        )

    def _search_sparse(self, queries: Matrix, depth: int, options: SearchOptions) -> Neighbours:
        from knnlab.search.sparse import Inverted

        with _pool(options.threads if len(queries) > 8 else 1, uses_blas=False) as run:
            own: Inverted = self._prepared or Inverted(self._train, self._metric, self._labels, run)
            self._prepared = own
            return own.search(queries, depth, run, options.progress)

    def search(self, request: SearchRequest) -> Neighbours:
        """Return the neighbours of the request's queries."""
        queries, depth, weights = request.queries, request.depth, request.feature_weights
        options = SearchOptions(request.backend.threads, request.backend.compiled, request.progress)
        if is_sparse(self._train):
            return self._search_sparse(queries, depth, options)
        (rows, features), count = self._train.shape, len(queries)
        is_short = (rows + 100) * count * (features + 8) < 5 * _WORTH_CALLING
        is_short |= self._asked > 0 and count < 9
        with nullcontext(map) if is_short else _pool(options.threads, uses_blas=True) as run:
            self._prepared = self._prepared or Normed(self._train, self._metric, run)
            space: Space = self._prepared.enter(queries, run)
            if not count:
                return Neighbours.empty(depth)
            # Masses of equal rows defeat every filter, but then the queries repeat too.
            first, twin = factorize_rows(
                queries if weights is None else np.hstack([queries, weights])
            )
            problem = Problem(
                space.rows,
                space.queries,
                self._metric,
                depth,
                space.largest,
                weights,
                options.compiled,
            )
            found = self._solve(problem, first, options, run)
        if len(first) < count:
            found = found.take(first[twin])
            if options.progress:
                options.progress(count - len(first))
        return space.restore(found)


@dataclass(frozen=True)
class NormSearch:
    """The fast search of a built-in metric."""

    name: str

    def prepare(self, rows: Matrix, row_values: RowValues | None) -> "Index":
        """Return a searcher of the rows."""
        return Index(rows, self.name, row_values)

    def estimate_numpy_seconds(self, n_rows: int, n_queries: int, n_features: int) -> float:
        """Return the time of a search without numba, or 0 if numba would not be used anyway."""
        each = n_rows * (4 + n_features / 16 if METRICS[self.name].norm == 2 else n_features + 8)
        is_tree = n_features <= 12 and n_rows > 150 * 2.7**n_features and n_queries > 100
        if each * n_queries < _WORTH_CALLING or n_queries == 1 or is_tree:
            return 0.0
        return each * n_queries / 1e9


def compute_pairwise(name: str, queries: Floats, rows: Floats) -> Floats:
    """Return the distances that the search reports, (n_queries, n_rows)."""
    space = Normed(rows, METRICS[name], map).enter(queries, map)
    problem = Problem(space.rows, space.queries, METRICS[name], 1, space.largest)
    every_row = np.broadcast_to(np.arange(len(rows)), (len(queries), len(rows)))
    distances = distances_of(problem, np.arange(len(queries)), every_row)
    return space.restore(Neighbours(distances, every_row, TieTotals.empty())).distances
