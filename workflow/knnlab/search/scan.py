"""The filter for many features: all pairs, in low precision."""

import math

import numpy as np

from knnlab.common.types import Floats, Ints
from knnlab.search import kernels
from knnlab.search.ordering import AXES, in_space_order
from knnlab.search.packing import NORMS, Packed, float_type
from knnlab.search.problem import WIDE, Candidates, Map, Problem, cut, in_chunks
from knnlab.search.sketch import SAMPLE_ROWS, find_sketch

_TOP_EXPONENT = 50  # Squares of the largest value, summed over all features, still fit a float32.


def _factor(problem: Problem) -> float:
    """The power of two that brings the centred rows just under the top exponent."""
    largest = problem.largest
    if problem.weights is not None:
        largest = max(
            (np.maximum(rows.max(axis=0), -rows.min(axis=0)) * problem.common).max()
            for rows in (problem.train, problem.queries)
        )
    return float(2.0 ** (_TOP_EXPONENT - 1 - math.frexp(largest)[1]))


def _projected(rows: Floats, axes: Floats, run: Map) -> Floats:
    return np.concatenate(in_chunks(run, lambda span: rows[span] @ axes, *rows.shape))


class Scan:
    """With `sketch` True or, where it pays, None, short forms of the rows are compared first."""

    def __init__(
        self, problem: Problem, precision: str, run: Map, tile: int, sketch: bool | None
    ) -> None:
        count, features = problem.train.shape
        self._problem, self._precision, self._norm = problem, precision, NORMS[problem.metric.norm]
        self._real = float_type(precision)
        self._lanes = kernels.PANEL_BYTES // np.dtype(self._real).itemsize
        self._capacity = 2 * problem.depth + (1024 if precision == "float64" else 96)
        factor = _factor(problem)
        self._centre, self._multipliers = problem.centre, problem.common * factor
        underflow = features * float(np.finfo(self._real).tiny) * 2.0 ** (_TOP_EXPONENT + 6)
        self._floor = underflow + (problem.metric.floor * factor) ** self._norm.power

        self._sketch, self._sketch_inexact = None, 0.0
        large = features >= WIDE and count >= 5000 and len(problem.queries) >= 1500
        if problem.metric.norm == 2 and (large if sketch is None else sketch):
            sample = self._placed(problem.train, np.arange(0, count, max(1, count // SAMPLE_ROWS)))
            self._sketch = find_sketch(sample, always=bool(sketch))
            self._sketch_inexact = self._sketch.inexact if self._sketch else 0.0
        self._train, self._train_sketch = self._room(count, kernels.ROWS)
        rows_a_tile = 2**15 // self._train.values.shape[1]
        self._tile = kernels.ROWS * (tile or max(4, rows_a_tile // kernels.ROWS))
        self._starts = np.arange(0, count, self._tile)
        if self._sketch:
            # The kernel skips rows only if all its pairs are far, so like must sit with like.
            axes = self._sketch.basis[:, :AXES] * self._multipliers[:, None]
            places, self._query_places = (
                _projected(rows, axes, run) for rows in (problem.train, problem.queries)
            )
            self._order = in_space_order(places)
            sizes = np.diff(self._starts, append=count)[:, None]
            self._tile_places = np.add.reduceat(places[self._order], self._starts) / sizes
        else:
            # In random order a query's limit tightens early, however the file was sorted.
            self._order = np.random.RandomState(0).permutation(count)
        in_chunks(run, self._pack_train, count, features)
        self._rows, self._sketch_rows = self._train.as_rows(), self._train_sketch.as_rows()

    def _tiles_for(self, block: Ints) -> Ints:
        """The tiles' first rows. Where their places are known, the nearest come first."""
        if not self._sketch:
            return self._starts
        gaps = self._tile_places[:, None] - self._query_places[block[:: self._lanes]]
        return self._starts[np.argsort(np.square(gaps).sum(axis=2).min(axis=1))]

    def _placed(self, rows: Floats, which: Ints) -> Floats:
        placed = rows.take(which, axis=0)
        placed -= self._centre
        placed *= self._multipliers
        return placed

    def _room(self, count: int, multiple: int) -> tuple[Packed, Packed]:
        """For rows and for their sketches, which have no columns if there is no sketch."""
        features, width = self._problem.train.shape[1], self._sketch.width if self._sketch else 0
        return (
            Packed(count, multiple, features, self._norm, self._precision),
            Packed(count, multiple, width, self._norm, self._precision, self._sketch_inexact),
        )

    def _pack(self, rows: Floats, whole: Packed, sketches: Packed, span: slice) -> None:
        if self._sketch:
            sketches.put(span, self._sketch.of(rows))
        whole.put(span, rows)

    def _pack_train(self, span: slice) -> None:
        self._pack(
            self._placed(self._problem.train, self._order[span]),
            self._train,
            self._train_sketch,
            span,
        )

    def blocks(self, queries: Ints, threads: int) -> list[Ints]:
        if self._sketch:
            queries = queries[in_space_order(self._query_places[queries])]
        # Enough blocks to keep the threads level, each short enough to interrupt.
        most = min(512, 2**18 // self._capacity, 2**34 // self._train.values.size)
        size = min(most, math.ceil(len(queries) / (8 * threads)))
        return cut(queries, max(2, size // self._lanes) * self._lanes)

    def candidates(self, block: Ints) -> Candidates:
        problem, count, span = self._problem, len(block), slice(len(block))
        queries, sketches = self._room(count, self._lanes)
        self._pack(self._placed(problem.queries, block), queries, sketches, span)

        # A value v proves that D >= v + own - error, and an upper bound b that
        # D <= b + own + error. A row is wanted while the first is within reach of the second.
        stretch, own = problem.stretch(block) ** self._norm.power, queries.own[span]
        shift = own * (stretch - 1) + (queries.error[span] + self._floor) * (stretch + 1)
        sketch_shift = own - sketches.own[span] + sketches.error[span] + 2 * self._floor
        limits = np.full((2, len(queries.values)), -np.inf, dtype=self._real)
        limits[:, span] = np.finfo(self._real).max  # Finite, so that the padding rows never pass.
        rows = np.zeros((count, self._capacity), dtype=np.int32)
        counts, resolved = np.zeros(count, dtype=np.int64), np.zeros(count, dtype=bool)
        kernels.scan(
            operation=self._norm.operation,
            whole=(*self._rows, *queries.as_panels(), limits[0]),
            sketch=(*self._sketch_rows, *sketches.as_panels(), limits[1]),
            error=self._train.error,
            stretch=stretch,
            shift=shift,
            sketch_shift=sketch_shift,
            starts=self._tiles_for(block),
            tile=self._tile,
            heaps=np.full((count, problem.depth), np.inf),
            rows=rows,
            lows=np.empty(rows.shape),
            counts=counts,
            ceilings=np.full(count, np.inf),
            resolved=resolved,
        )
        counts[~resolved] = 0
        used = np.arange(counts.max()) < counts[:, None]
        return Candidates(np.where(used, self._order[rows[:, : counts.max()]], -1), resolved)
