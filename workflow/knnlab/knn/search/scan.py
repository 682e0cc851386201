"""The filter for many features: all pairs in low precision, with a rigorous error bound.

Rows are centred and scaled by a power of two. The kernel folds a query q and a row t into f(q, t),
and D = f(q, t) + own(q) + own(t) orders rows as the distance does:

| norm | D                | f             | own(x)      | size(x)    |
| 2    | sum (q - t)² / 2 | -sum q t      | sum x² / 2  | the same   |
| 1    | sum |q - t| / 2  | sum max(q, t) | -sum x / 2  | sum |x|    |
| inf  | max |q - t|      | max |q - t|   | 0           | max |x|    |

With d features and unit roundoff u, rounding the inputs, the d steps of the fold and the bias move
D by at most gamma(d + 10) (size(q) + size(t)), where gamma(n) = n u / (1 - n u) (Higham, Accuracy
and Stability of Numerical Algorithms, section 3.1). Each row pays for its own size alone.

For the 2-norm a row may instead be rounded to 16-bit multiples of its length over `_UNITS`. That
moves it by at most r = sqrt(d) / (2 _UNITS) of its length, and so by Cauchy and Schwarz moves D by
at most (2 r + r²) (size(q) + size(t)). The fold is then exact, and cannot overflow 32 bits.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from knnlab.knn.search import kernels
from knnlab.knn.search.problem import Candidates, Map, Problem, cut, in_chunks
from knnlab.knn.types import Floats, Ints, Numbers

_UNITS = 32_000
_TOP_EXPONENT = 50  # Squares of the largest value, summed over all features, still fit a float32.


def _squares(rows: Floats) -> tuple[Floats, Floats]:
    own = np.einsum("ij,ij->i", rows, rows) / 2
    return own, own


def _sums(rows: Floats) -> tuple[Floats, Floats]:
    return rows.sum(axis=1) / -2, np.abs(rows).sum(axis=1)


def _maxima(rows: Floats) -> tuple[Floats, Floats]:
    return np.zeros(len(rows)), np.abs(rows).max(axis=1)


@dataclass(frozen=True)
class _Norm:
    operation: int
    own_and_size: Callable[[Floats], tuple[Floats, Floats]]
    sign: int = 1
    power: int = 1


_NORMS = {
    2: _Norm(kernels.PRODUCT, _squares, sign=-1, power=2),
    1: _Norm(kernels.SUM_OF_MAXIMA, _sums),
    np.inf: _Norm(kernels.LARGEST_GAP, _maxima),
}


def _gamma(steps: int, dtype: type[np.floating]) -> float:
    error = steps * float(np.finfo(dtype).eps) / 2
    return error / (1 - error) if error < 0.5 else 1e6


def _aligned_copy(array: Numbers) -> Numbers:
    """On a cache line's border, so that no vector load straddles two."""
    raw = np.empty(array.nbytes + 64, dtype=np.uint8)
    start = -raw.ctypes.data % 64
    copy: Numbers = raw[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[:] = array
    return copy


@dataclass(frozen=True)
class _Packed:
    """Rows as the kernel reads them, with each one's unit, own term and error bound."""

    values: Numbers
    units: Numbers
    own: Floats
    error: Floats


class Scan:
    """`precision` is int16 (for the 2-norm, where the processor has it), float32 or float64."""

    def __init__(self, problem: Problem, precision: str, run: Map, tile: int = 0) -> None:
        count, features = problem.train.shape
        self._problem, self._norm = problem, _NORMS[problem.metric.norm]
        self._integers = precision == "int16"
        self._float = np.float64 if precision == "float64" else np.float32
        self._lanes = kernels.PANEL_BYTES // np.dtype(self._float).itemsize
        self._capacity = 2 * problem.depth + (1024 if precision == "float64" else 96)
        steps, rounding = features, 0.0
        if self._integers:
            steps, rounding = 0, math.sqrt(features) / 2 / _UNITS * 1.001
        self._error = (
            rounding * (2 + rounding)
            + _gamma(steps + 10, self._float)
            + _gamma(2 * features + 20, np.float64)
        )

        largest = problem.largest
        if problem.weights is not None:
            largest = max(
                (np.maximum(rows.max(axis=0), -rows.min(axis=0)) * problem.common).max()
                for rows in (problem.train, problem.queries)
            )
        factor = 2.0 ** (_TOP_EXPONENT - 1 - math.frexp(largest)[1])
        self._centre, self._multipliers = problem.centre, problem.common * factor
        underflow = features * float(np.finfo(self._float).tiny) * 2.0 ** (_TOP_EXPONENT + 6)
        self._floor = underflow + (problem.metric.floor * factor) ** self._norm.power

        # In random order a query's limit tightens early, however the file was sorted.
        self._order = np.random.RandomState(0).permutation(count)
        self._train = self._room(count, kernels.ROWS)
        self._bias = np.full(len(self._train.values), np.inf, dtype=self._float)
        self._tile = kernels.ROWS * (
            tile or max(4, 2**15 // (kernels.ROWS * self._train.values.shape[1]))
        )
        in_chunks(run, self._pack_train, count, features)

    def _room(self, count: int, multiple: int) -> _Packed:
        count += -count % multiple
        features = self._problem.train.shape[1]
        shape, dtype = (
            ((count, -(-features // 2)), np.int32)
            if self._integers
            else ((count, features), self._float)
        )
        return _Packed(
            np.zeros(shape, dtype), np.zeros(count, self._float), np.zeros(count), np.zeros(count)
        )

    def _pack(self, rows: Floats, into: _Packed, span: slice) -> None:
        """Centres, scales and rounds the rows, which it overwrites."""
        rows -= self._centre
        rows *= self._multipliers
        into.own[span], size = self._norm.own_and_size(rows)
        into.error[span] = self._error * size
        if self._integers:
            into.units[span] = np.maximum(np.sqrt(2 * size) / _UNITS, np.finfo(np.float32).tiny)
            rows *= 1 / into.units[span, None].astype(np.float64)
            into.values.view(np.int16)[span, : rows.shape[1]] = np.rint(rows, out=rows)
        else:
            into.values[span] = rows

    def _pack_train(self, span: slice) -> None:
        self._pack(self._problem.train.take(self._order[span], axis=0), self._train, span)
        self._bias[span] = self._train.own[span] - self._train.error[span]

    def blocks(self, queries: Ints, threads: int) -> list[Ints]:
        # Enough blocks to keep the threads level, each short enough to interrupt.
        most = min(512, 2**18 // self._capacity, 2**34 // self._train.values.size)
        size = min(most, math.ceil(len(queries) / (8 * threads)))
        return cut(queries, max(2, size // self._lanes) * self._lanes)

    def candidates(self, block: Ints) -> Candidates:
        problem, lanes, count = self._problem, self._lanes, len(block)
        queries = self._room(count, lanes)
        self._pack(problem.queries.take(block, axis=0), queries, slice(count))
        signed = queries.units if self._integers else queries.values
        signed *= self._norm.sign
        width = queries.values.shape[1]
        panels = _aligned_copy(queries.values.reshape(-1, lanes, width).transpose(0, 2, 1))

        # A value v proves that D >= v + own - error, and an upper bound b that
        # D <= b + own + error. A row is wanted while the first is within reach of the second.
        stretch = problem.stretch(block) ** self._norm.power
        shift = queries.own[:count] * (stretch - 1) + (queries.error[:count] + self._floor) * (
            stretch + 1
        )
        limits = np.full(len(queries.values), -np.inf, dtype=self._float)
        limits[:count] = np.finfo(self._float).max  # Finite, so that the padding rows never pass.
        rows = np.zeros((count, self._capacity), dtype=np.int32)
        counts, resolved = np.zeros(count, dtype=np.int64), np.zeros(count, dtype=bool)
        kernels.scan(
            operation=self._norm.operation,
            train=self._train.values,
            units=self._train.units,
            bias=self._bias,
            error=self._train.error,
            panels=panels,
            panel_units=queries.units,
            stretch=stretch,
            shift=shift,
            tile=self._tile,
            limits=limits,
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
