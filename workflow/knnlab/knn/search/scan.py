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
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from knnlab.knn.search import kernels
from knnlab.knn.search.problem import Candidates, Map, Problem, cut, in_chunks
from knnlab.knn.types import Floats, Ints, Numbers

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


def _aligned_zeros(shape: tuple[int, ...], dtype: type[np.floating]) -> Numbers:
    """On a cache line's border, so that no vector load straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, dtype=np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


class Scan:
    def __init__(self, problem: Problem, dtype: type[np.floating], run: Map, tile: int = 0) -> None:
        count, features = problem.train.shape
        self._problem, self._dtype, self._norm = problem, dtype, _NORMS[problem.metric.norm]
        precise = dtype is np.float64
        self._lanes = kernels.PANEL_BYTES // np.dtype(dtype).itemsize
        self._capacity = 2 * problem.depth + (1024 if precise else 96)
        self._tile = kernels.ROWS * (tile or max(4, 2**15 // (kernels.ROWS * features)))
        self._error = _gamma(features + 10, dtype) + _gamma(2 * features + 20, np.float64)

        largest = problem.largest
        if problem.weights is not None:
            largest = max(
                (np.maximum(rows.max(axis=0), -rows.min(axis=0)) * problem.common).max()
                for rows in (problem.train, problem.queries)
            )
        factor = 2.0 ** (_TOP_EXPONENT - 1 - math.frexp(largest)[1])
        self._multipliers = problem.common * factor
        underflow = features * float(np.finfo(dtype).tiny) * 2.0 ** (_TOP_EXPONENT + 6)
        self._floor = underflow + (problem.metric.floor * factor) ** self._norm.power

        # In random order a query's limit tightens early, however the file was sorted.
        self._order = np.random.RandomState(0).permutation(count)
        padded = count + -count % kernels.ROWS
        self._train = np.zeros((padded, features), dtype=dtype)
        self._bias = np.full(padded, np.inf, dtype=dtype)
        self._spread = np.zeros(padded)
        problem.centre  # noqa: B018 (computed once, before the threads want it)
        in_chunks(run, self._pack, count, features)

    def _placed(self, rows: Floats, which: Ints) -> tuple[Floats, Floats, Floats]:
        """Those rows centred and scaled, with their own terms and error bounds."""
        placed = rows.take(which, axis=0)
        placed -= self._problem.centre
        placed *= self._multipliers
        own, size = self._norm.own_and_size(placed)
        return placed, own, self._error * size

    def _pack(self, span: slice) -> None:
        self._train[span], own, error = self._placed(self._problem.train, self._order[span])
        self._bias[span], self._spread[span] = own - error, 2 * error

    def blocks(self, queries: Ints, threads: int) -> list[Ints]:
        # Enough blocks to keep the threads level, each short enough to interrupt.
        most = min(512, 2**18 // self._capacity, 2**34 // self._train.size)
        size = min(most, math.ceil(len(queries) / (8 * threads)))
        return cut(queries, max(2, size // self._lanes) * self._lanes)

    def candidates(self, block: Ints) -> Candidates:
        problem, lanes, count = self._problem, self._lanes, len(block)
        queries, own, error = self._placed(problem.queries, block)
        padded = np.pad(self._norm.sign * queries, ((0, -count % lanes), (0, 0)))
        panels = _aligned_zeros((len(padded) // lanes, padded.shape[1], lanes), self._dtype)
        panels[:] = padded.reshape(len(panels), lanes, -1).transpose(0, 2, 1)

        # A value v proves that D >= v + own - error, and an upper bound b that
        # D <= b + own + error. A row is wanted while the first is within reach of the second.
        stretch = problem.stretch(block) ** self._norm.power
        error += self._floor
        shift = own * (stretch - 1) + error * (stretch + 1)
        limits = np.full(len(padded), -np.inf, dtype=self._dtype)
        limits[:count] = np.finfo(self._dtype).max  # Finite, so that the padding rows never pass.
        rows = np.zeros((count, self._capacity), dtype=np.int32)
        counts, resolved = np.zeros(count, dtype=np.int64), np.zeros(count, dtype=bool)
        kernels.scan(
            self._norm.operation,
            self._train,
            self._bias,
            self._spread,
            panels,
            stretch,
            shift,
            self._tile,
            limits,
            np.full((count, problem.depth), np.inf),
            rows,
            np.empty(rows.shape),
            counts,
            np.full(count, np.inf),
            resolved,
        )
        counts[~resolved] = 0
        width = counts.max()
        used = np.arange(width) < counts[:, None]
        return Candidates(np.where(used, self._order[rows[:, :width]], -1), resolved)
