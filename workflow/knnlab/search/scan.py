"""The filter for many features: all pairs, in low precision."""

import math

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.search import kernels
from knnlab.search.ordering import AXES, in_space_order
from knnlab.search.packing import MOST_BYTES, NORMS, Packed, float_type
from knnlab.search.problem import WIDE, Candidates, Map, Problem, Rows, cut, in_chunks
from knnlab.search.sketch import SAMPLE_ROWS, find_sketch

_TOP_EXPONENT = 50  # Squares of the largest value, summed over all features, still fit a float32.
_HEADROOM = 16  # For later queries with larger values.
_LEAST_BYTES = 24  # With fewer features, 16 bits are as quick.
_SURPRISE = 11.5  # -ln of the chance that a tile's guess fails, which leaves it to the next filter.
_NO_SHORTS = np.empty((0, 0), np.int16)


def _factor(problem: Problem) -> float:
    """The power of two that brings the centred rows under the top exponent."""
    largest = problem.largest
    if problem.weights is not None:
        largest = max(
            (np.maximum(rows.max(axis=0), -rows.min(axis=0)) * problem.common).max()
            for rows in (problem.train, problem.queries)
        )
    return float(2.0 ** (_TOP_EXPONENT - 1 - math.frexp(largest * _HEADROOM)[1]))


class Scan:
    """Short forms of the rows are compared first: their principal components, or else bytes.

    With `sketch` True or False the first are or are not used, and with None where they pay.
    """

    def __init__(
        self, problem: Problem, precision: str, run: Map, tile: int, sketch: bool | None
    ) -> None:
        train, (count, features) = problem.rows, problem.shape
        self._precision, self._norm = precision, NORMS[problem.metric.norm]
        self._real, self.largest = float_type(precision), problem.largest * _HEADROOM
        self._lanes = kernels.PANEL_BYTES // np.dtype(self._real).itemsize
        factor = _factor(problem)
        self._placing = problem.centre, problem.common * factor
        underflow = features * float(np.finfo(self._real).tiny) * 2.0 ** (_TOP_EXPONENT + 6)
        self._floor = underflow + (problem.metric.floor * factor) ** self._norm.power

        has_bytes, self._sketch = kernels.HAS_VNNI and precision == "int16", None
        queries = 8000 if has_bytes else 1500  # It takes so many to repay a sketch.
        large = features >= WIDE and count >= 5000 and len(problem.queries) >= queries
        if problem.metric.norm == 2 and (large if sketch is None else sketch):
            sample = self._placed(train, np.arange(0, count, max(1, count // SAMPLE_ROWS)))
            self._sketch = find_sketch(sample, always=bool(sketch))
        width = features * (has_bytes and _LEAST_BYTES <= features <= MOST_BYTES)
        self._short_form = (
            (self._sketch.width, self._norm, precision, self._sketch.inexact)
            if self._sketch
            else (width, self._norm, "int8" if has_bytes else precision, 0.0)
        )
        whole, short = self._room(count, kernels.ROWS, features)
        self._tile = kernels.ROWS * (
            tile or max(4, 2**17 // whole.values[0].nbytes // kernels.ROWS)
        )
        self._starts = np.arange(0, count, self._tile)
        if self._sketch:
            # The kernel skips rows only if all its pairs are far, so like must sit with like.
            self._axes = self._sketch.basis[:, :AXES] * self._placing[1][:, None]
            places = self._places(train, run)
            self._order = in_space_order(places)
            sizes = np.diff(self._starts, append=count)[:, None]
            self._tile_places = np.add.reduceat(places[self._order], self._starts) / sizes
        else:
            # In random order a query's limit tightens early, however the file was sorted.
            self._order = np.random.default_rng(0).permutation(count)
        in_chunks(
            run,
            lambda span: self._pack(train, self._order[span], whole, short, span.start),
            count,
            features,
        )
        self._rows, self._short_rows = whole.as_rows(), short.as_rows()
        self._error = whole.bounds()[1]
        self._shorts = whole.values if precision == "int16" else _NO_SHORTS

    def _places(self, rows: Rows, run: Map) -> Floats:
        return np.concatenate(
            in_chunks(run, lambda span: rows[span] @ self._axes, *rows.values.shape)
        )

    def _tiles_for(self, queries: Floats, block: Ints) -> Ints:
        """The tiles' first rows. Where their places are known, the nearest come first."""
        if not self._sketch:
            return self._starts
        gaps = self._tile_places[:, None] - queries[block[:: self._lanes]] @ self._axes
        return self._starts[np.argsort(np.square(gaps).sum(axis=2).min(axis=1))]

    def _ranks(self, depth: int) -> Ints:
        """By each tile's end, more than the neighbours that are likely to have been seen.

        In a random order their number is about binomial, and this is Bernstein's bound on it.
        """
        if self._sketch:
            return np.full(len(self._starts), depth)
        seen = np.minimum((self._starts + self._tile) / len(self._order), 1)
        most = depth * seen + np.sqrt(2 * _SURPRISE * depth * seen * (1 - seen)) + _SURPRISE * 2 / 3
        return np.asarray(np.minimum(np.ceil(most), depth), np.int64)

    def _placed(self, rows: Rows, which: Ints) -> Floats:
        placed = rows[which]
        placed -= self._placing[0]
        placed *= self._placing[1]
        return placed

    def _room(self, count: int, multiple: int, features: int) -> tuple[Packed, Packed]:
        """For rows and for their short forms, which have no columns if there are none."""
        whole = Packed(count, multiple, features, self._norm, self._precision)
        return whole, Packed(count, multiple, *self._short_form)

    def _pack(self, rows: Rows, which: Ints, whole: Packed, short: Packed, start: int) -> None:
        whole.put(start, rows, which, self._placing)
        if self._sketch:
            as_they_are = np.zeros(self._sketch.width), np.ones(self._sketch.width)
            sketches = self._sketch.of(self._placed(rows, which))
            short.put(start, Rows(sketches), np.arange(len(which)), as_they_are)
        else:
            short.put(start, rows, which, self._placing)

    def _capacity(self, problem: Problem) -> int:
        return 2 * problem.depth + (1024 if self._precision == "float64" else 96)

    def blocks(self, problem: Problem, queries: Ints, run: Map, threads: int) -> list[Ints]:
        if self._sketch:
            queries = queries[in_space_order(self._places(Rows(problem.queries), run)[queries])]
        # Enough blocks to keep the threads level, each short enough to interrupt.
        most = min(512, 2**18 // self._capacity(problem), 2**34 // self._rows[0].size)
        size = min(most, math.ceil(len(queries) / (8 * threads)))
        return cut(queries, max(2, size // self._lanes) * self._lanes)

    def candidates(self, problem: Problem, block: Ints) -> Candidates:
        count, span = len(block), slice(len(block))
        whole, short = self._room(count, self._lanes, problem.shape[1])
        self._pack(Rows(problem.queries), block, whole, short, 0)
        own, error, short_own, short_error = (a[span] for a in (*whole.bounds(), *short.bounds()))

        # A value v proves that D >= v + own - error, and an upper bound b that
        # D <= b + own + error. A row is wanted while the first is within reach of the second.
        stretch = problem.stretch(block) ** self._norm.power
        limits = np.full((2, len(whole.values)), -np.inf, dtype=self._real)
        limits[:, span] = np.finfo(self._real).max  # Finite, so that the padding rows never pass.
        rows = np.zeros((count, self._capacity(problem)), dtype=np.int32)
        counts, resolved = np.zeros(count, dtype=np.int64), np.zeros(count, dtype=bool)
        bests = np.full((count, problem.depth + -problem.depth % 8 + 1), -np.inf)
        bests[:, : problem.depth] = np.inf
        kernels.scan(
            operation=self._norm.operation,
            whole=(*self._rows, *whole.as_panels(), limits[0]),
            sketch=(*self._short_rows, *short.as_panels(), limits[1]),
            shorts=(self._shorts, whole.values if len(self._shorts) else _NO_SHORTS),
            error=self._error,
            stretch=stretch,
            shift=own * (stretch - 1) + (error + self._floor) * (stretch + 1),
            sketch_shift=own - short_own + short_error + 2 * self._floor,
            starts=self._tiles_for(problem.queries, block),
            ranks=self._ranks(problem.depth),
            tile=self._tile,
            bests=bests,
            rows=rows,
            lows=np.empty(rows.shape),
            counts=counts,
            ceilings=np.full(count, np.inf),
            resolved=resolved,
        )
        counts[~resolved] = 0
        used = np.arange(counts.max()) < counts[:, None]
        return Candidates(np.where(used, self._order[rows[:, : counts.max()]], -1), resolved)
