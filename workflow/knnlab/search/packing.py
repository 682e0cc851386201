"""Rows in low precision, with a rigorous bound on what that costs.

Rows come centred and scaled. The kernel folds a query q and a row t into f(q, t), and
D = f(q, t) + own(q) + own(t) orders rows as the distance does:

| norm | D                | f             | own(x)      | size(x)    |
| 2    | sum (q - t)² / 2 | -sum q t      | sum x² / 2  | the same   |
| 1    | sum |q - t| / 2  | sum max(q, t) | -sum x / 2  | sum |x|    |
| inf  | max |q - t|      | max |q - t|   | 0           | max |x|    |

With d features and unit roundoff u, rounding the inputs, the d steps of the fold and the bias move
D by at most gamma(d + 10) (size(q) + size(t)), where gamma(n) = n u / (1 - n u) is the usual bound
for n roundings. Each row pays for its own size alone, so an outlier harms no other row.

For the 2-norm a row may instead be rounded to 16-bit multiples of its length over `_UNITS`. That
moves it by at most r = sqrt(d) / (2 _UNITS) of its length, and so by Cauchy and Schwarz moves D by
at most (2 r + r²) (size(q) + size(t)). The fold is then exact, and cannot overflow 32 bits.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from knnlab.common.types import Floats, Numbers
from knnlab.search import kernels

_UNITS = 32_000


def _squares(rows: Floats) -> tuple[Floats, Floats]:
    own = np.einsum("ij,ij->i", rows, rows) / 2
    return own, own


def _sums(rows: Floats) -> tuple[Floats, Floats]:
    return rows.sum(axis=1) / -2, np.abs(rows).sum(axis=1)


def _maxima(rows: Floats) -> tuple[Floats, Floats]:
    return np.zeros(len(rows)), np.abs(rows).max(axis=1)


@dataclass(frozen=True)
class Norm:
    operation: int
    own_and_size: Callable[[Floats], tuple[Floats, Floats]]
    sign: int = 1
    power: int = 1


NORMS = {
    2: Norm(kernels.PRODUCT, _squares, sign=-1, power=2),
    1: Norm(kernels.SUM_OF_MAXIMA, _sums),
    np.inf: Norm(kernels.LARGEST_GAP, _maxima),
}


def gamma(steps: int, dtype: type[np.floating]) -> float:
    error = steps * float(np.finfo(dtype).eps) / 2
    return error / (1 - error) if error < 0.5 else 1e6


class Packed:
    """Room for `count` rows, padded to a `multiple`. `precision` is int16, float32 or float64.

    `inexact` is any error that the rows have already, as a share of their sizes.
    """

    def __init__(
        self,
        count: int,
        multiple: int,
        features: int,
        norm: Norm,
        precision: str,
        inexact: float = 0,
    ) -> None:
        count += -count % multiple
        self._norm, self._multiple, self._integers = norm, multiple, precision == "int16"
        real = float_type(precision)
        if self._integers:  # Two features to each 32-bit lane.
            self.values: Numbers = np.zeros((count, -(-features // 2)), np.int32)
            rounding = math.sqrt(features) / 2 / _UNITS * 1.001
            inexact += rounding * (2 + rounding) + gamma(10, real)
        else:
            self.values = np.zeros((count, features), real)
            inexact += gamma(features + 10, real)
        self._inexact = inexact + gamma(2 * features + 20, np.float64)
        self.units = np.zeros(count, real)
        self.own, self.error = np.full(count, np.inf), np.zeros(count)

    def put(self, span: slice, rows: Floats) -> None:
        """Overwrites `rows`."""
        self.own[span], size = self._norm.own_and_size(rows)
        self.error[span] = self._inexact * size
        if self._integers:
            self.units[span] = np.maximum(np.sqrt(2 * size) / _UNITS, np.finfo(np.float32).tiny)
            rows *= 1 / self.units[span, None].astype(np.float64)
            self.values.view(np.int16)[span, : rows.shape[1]] = np.rint(rows, out=rows)
        else:
            self.values[span] = rows

    def as_rows(self) -> tuple[Numbers, Numbers, Numbers]:
        """Values, units and biases. The padding's bias is infinite, so that it is never found."""
        return self.values, self.units, (self.own - self.error).astype(self.units.dtype)

    def as_panels(self) -> tuple[Numbers, Numbers]:
        """Values as (panels, features, lanes), and units. One of the two carries the sign."""
        panels = self.values.reshape(
            len(self.values) // self._multiple, self._multiple, self.values.shape[1]
        )
        # On a cache line's border, so that no vector load straddles two.
        raw = np.empty(panels.nbytes + 64, dtype=np.uint8)
        aligned = raw[-raw.ctypes.data % 64 :][: panels.nbytes].view(panels.dtype)
        aligned = aligned.reshape(len(panels), panels.shape[2], self._multiple)
        np.multiply(
            panels.transpose(0, 2, 1), 1 if self._integers else self._norm.sign, out=aligned
        )
        return aligned, self.units * self._norm.sign


def float_type(precision: str) -> type[np.floating]:
    return np.float64 if precision == "float64" else np.float32
