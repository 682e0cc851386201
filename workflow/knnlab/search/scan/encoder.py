"""Turning rows and queries into the two forms that the scan compares.

The *fine* form is the whole row, in the scan's precision. The *coarse* form is cheaper, and is
compared first: a sketch of principal components, or the row in 8 bits, or nothing at all.
"""

import math
from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.search.dense.choice import ScanPrecision
from knnlab.search.dense.inputs import DividedRows, FilterInputs
from knnlab.search.dense.ordering import Z_ORDER_AXES
from knnlab.search.scan.packing import MOST_INT8_FEATURES, PackedRows, PackingFormat, Precision
from knnlab.search.scan.processor import HAS_VNNI
from knnlab.search.scan.row_kernels import RowPlacement
from knnlab.search.scan.sketch import Sketcher, fit_sketcher

# Values are scaled to under 2 to this power, so that their sums of squares fit a float32.
_TOP_EXPONENT = 50
_HEADROOM = 16  # Later queries may be so many times larger.
_FEWEST_INT8_FEATURES = 24  # With fewer, 16 bits are as quick.

# A sketch repays its fitting only in a search of at least this size.
_FEWEST_FEATURES_TO_SKETCH = 192
_FEWEST_ROWS_TO_SKETCH = 5000
_FEWEST_QUERIES_TO_SKETCH = 1500
_FEWEST_QUERIES_TO_SKETCH_INT8 = 8000
_ROWS_TO_FIT_SKETCH = 1200


@dataclass(frozen=True)
class EncodedRows:
    """Both forms of some rows. `coarse` has no columns if there is no coarse form."""

    fine: PackedRows
    coarse: PackedRows


class RowEncoder:
    """Centres, scales and packs rows. `use_sketch` of None leaves that choice to the encoder.

    Attributes
    ----------
    largest_allowed
        The largest magnitude that it can encode without overflow.
    absolute_error
        An error to add to each query's own, for underflow and for the resolution of the norm.
    fine_format
        How the fine form is packed.
    has_sketch
        Whether the coarse form is a sketch.
    """

    def __init__(
        self, inputs: FilterInputs, precision: ScanPrecision, use_sketch: bool | None
    ) -> None:
        p = inputs.norm.p
        scale = _choose_scale(inputs)
        self.largest_allowed = inputs.largest * _HEADROOM
        self._placement = RowPlacement(inputs.centre, inputs.typical_weights * scale)
        self.fine_format = PackingFormat(inputs.n_features, p, precision)

        # A feature that underflows loses at most `tiny`, and is multiplied by a value that is under
        # 2**_TOP_EXPONENT. The further 2**6 is a margin.
        tiny = float(np.finfo(self.fine_format.float_type).tiny)
        underflow = inputs.n_features * tiny * 2.0 ** (_TOP_EXPONENT + 6)
        resolution = inputs.norm.resolution * scale
        self.absolute_error = underflow + (resolution**2 if p == 2 else resolution)

        has_int8 = HAS_VNNI and precision == "int16"
        self._sketcher = self._fit_sketcher(inputs, has_int8, use_sketch)
        self.has_sketch = self._sketcher is not None
        if self._sketcher:
            error = self._sketcher.relative_error
            self._coarse_format = PackingFormat(self._sketcher.width, p, precision, error)
        else:
            suits_int8 = _FEWEST_INT8_FEATURES <= inputs.n_features <= MOST_INT8_FEATURES
            width = inputs.n_features if has_int8 and suits_int8 else 0
            # An empty form has the type of a real one, so that both share one compiled kernel.
            coarse_precision: Precision = "int8" if has_int8 else precision
            self._coarse_format = PackingFormat(width, p, coarse_precision)

    def allocate(self, n_rows: int, group_size: int) -> EncodedRows:
        """Return room for `n_rows`, padded to a multiple of `group_size`."""
        return EncodedRows(
            PackedRows(n_rows, group_size, self.fine_format),
            PackedRows(n_rows, group_size, self._coarse_format),
        )

    def encode(self, rows: DividedRows, selection: Ints, out: EncodedRows, start: int) -> None:
        """Write both forms of `rows[selection]` to `out`, from the position `start` on."""
        out.fine.fill(start, rows, selection, self._placement)
        if self._sketcher is None:
            out.coarse.fill(start, rows, selection, self._placement)
            return
        sketches = DividedRows(self._sketcher.transform(self._place(rows, selection)))
        unchanged = RowPlacement(np.zeros(self._sketcher.width), np.ones(self._sketcher.width))
        out.coarse.fill(start, sketches, np.arange(len(selection)), unchanged)

    def project(self, rows: Floats) -> Floats:
        """Return the coordinates of `rows` on the sketch's first few axes, to sort them by."""
        assert self._sketcher is not None
        axes = self._sketcher.basis[:, :Z_ORDER_AXES] * self._placement.multipliers[:, None]
        return rows @ axes

    def _place(self, rows: DividedRows, selection: Ints) -> Floats:
        placed = rows[selection]
        placed -= self._placement.centre
        placed *= self._placement.multipliers
        return placed

    def _fit_sketcher(
        self, inputs: FilterInputs, has_int8: bool, use_sketch: bool | None
    ) -> Sketcher | None:
        fewest_queries = _FEWEST_QUERIES_TO_SKETCH_INT8 if has_int8 else _FEWEST_QUERIES_TO_SKETCH
        is_large = (
            inputs.n_features >= _FEWEST_FEATURES_TO_SKETCH
            and inputs.n_rows >= _FEWEST_ROWS_TO_SKETCH
            and len(inputs.queries) >= fewest_queries
        )
        is_wanted = is_large if use_sketch is None else use_sketch
        if inputs.norm.p != 2 or not is_wanted:
            return None
        sample = np.arange(0, inputs.n_rows, max(1, inputs.n_rows // _ROWS_TO_FIT_SKETCH))
        return fit_sketcher(self._place(inputs.rows, sample), even_if_poor=bool(use_sketch))


def _choose_scale(inputs: FilterInputs) -> float:
    """Return the power of two that brings centred, weighted rows under `2**_TOP_EXPONENT`."""
    largest = inputs.largest
    if inputs.weights is not None:
        largest = max(
            (np.maximum(rows.max(axis=0), -rows.min(axis=0)) * inputs.typical_weights).max()
            for rows in (inputs.rows.dense, inputs.queries)
        )
    exponent = math.frexp(largest * _HEADROOM)[1] + 1  # Centring can double a value.
    return float(2.0 ** (_TOP_EXPONENT - exponent))
