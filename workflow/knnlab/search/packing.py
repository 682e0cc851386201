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

For the 2-norm a row x may instead be rounded to whole multiples of a unit, in 16 or 8 bits, which
leaves a remainder e(x). The fold is then exact, and cannot overflow 32 bits. By Cauchy and Schwarz,
D moves by at most |q| |e(t)| + |t| |e(q)| + |e(q)| |e(t)|. For any r > 0 that is at most the sum
over both rows of r size(x) + (1 + 1 / r) |e(x)|² / 2, which is least if r is about |e(x)| / |x|.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Floats, Ints, Numbers
from knnlab.search import kernels, rounding
from knnlab.search.problem import Rows, gamma

_SHORT_STEPS, _BYTE_STEPS = 32_000, 127
_USUAL_BYTE_ERROR = 0.008  # That of Gaussian rows.
MOST_BYTES = 2**31 // _BYTE_STEPS**2  # Features whose products still fit 32 bits.
Placing = tuple[Floats, Floats]  # A centre and multipliers.


@dataclass(frozen=True)
class Norm:
    """`own_and_size` takes the sums of squares, of values and of sizes, and the largest sizes."""

    operation: int
    own_and_size: Callable[[Floats, Floats, Floats, Floats], tuple[Floats, Floats]]
    sign: int = 1
    power: int = 1


NORMS = {
    2: Norm(kernels.PRODUCT, lambda squares, *_: (squares / 2, squares / 2), sign=-1, power=2),
    1: Norm(kernels.SUM_OF_MAXIMA, lambda _, total, sizes, largest: (total / -2, sizes)),
    np.inf: Norm(kernels.LARGEST_GAP, lambda _, total, sizes, largest: (0 * total, largest)),
}
# The type of a vector's lane, and the steps that `rounding.pack` takes.
_LAYOUTS = {
    "int8": (np.uint32, (0, _BYTE_STEPS)),
    "int16": (np.int32, (_SHORT_STEPS, 0)),
    "float32": (np.float32, (0, 0)),
    "float64": (np.float64, (0, 0)),
}


class Packed:
    """Room for `count` rows, padded to a `multiple`. `precision` is a key of `_LAYOUTS`.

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
        self._count, self._norm, self._multiple = count, norm, multiple
        count += -count % multiple
        (lane, self._steps), real = _LAYOUTS[precision], float_type(precision)
        self._is_whole, self._is_bytes = any(self._steps), precision == "int8"
        a_lane = np.dtype(lane).itemsize // np.dtype(precision).itemsize
        self._lanes: Numbers = np.zeros((count, -(-features // a_lane)), lane)
        self.values = self._lanes.view(precision)
        self._usual = (
            _USUAL_BYTE_ERROR if self._is_bytes else math.sqrt(features / 12) / _SHORT_STEPS
        )
        inexact += self._usual + gamma(20, real) if self._is_whole else gamma(features + 10, real)
        self._inexact = inexact + gamma(2 * features + 20, np.float64)
        self._units, self._sums = np.zeros(count, real), np.zeros((count, 6))

    def put(self, start: int, rows: Rows, which: Ints, placing: Placing) -> None:
        if self.values.shape[1]:
            out = self.values, self._units, self._sums
            rounding.pack((rows.values, rows.lengths), which, placing, self._steps, out, start)

    def bounds(self) -> tuple[Floats, Floats]:
        """Each row's own term, and its share of the error."""
        own, size = self._norm.own_and_size(*self._sums.T[:4])
        error = self._inexact * size
        if self._is_whole and self.values.shape[1]:
            left = self._sums[:, 5] * np.square(self._units, dtype=np.float64)
            error += left * (1.001 * (1 + 1 / self._usual) / 2)
        return own, error

    def as_rows(self) -> tuple[Numbers, Numbers, Numbers, Numbers]:
        """Values, units, biases and first totals. An infinite bias hides the padding."""
        bias = np.subtract(*self.bounds()).astype(self._units.dtype)
        bias[self._count :] = np.inf
        # These undo the 128 that each of a query's bytes gains.
        return (
            self._lanes,
            self._units,
            bias,
            (-128 * self._sums[:, 4]).astype(np.int64).astype(np.int32),
        )

    def as_panels(self) -> tuple[Numbers, Numbers]:
        """Values as (panels, features, lanes), and units. One of the two carries the sign."""
        count, width = self._lanes.shape
        panels = self._lanes.reshape(count // self._multiple, self._multiple, width)
        # On a cache line's border, so that no vector load straddles two.
        raw = np.empty(panels.nbytes + 64, dtype=np.uint8)
        aligned = raw[-raw.ctypes.data % 64 :][: panels.nbytes].view(panels.dtype)
        aligned = aligned.reshape(len(panels), panels.shape[2], self._multiple)
        aligned[:] = panels.transpose(0, 2, 1)
        if self._is_bytes:
            aligned ^= 0x80808080
        elif not self._is_whole:
            aligned *= self._norm.sign
        return aligned, self._units * self._norm.sign


def float_type(precision: str) -> type[np.floating]:
    return np.float64 if precision == "float64" else np.float32
