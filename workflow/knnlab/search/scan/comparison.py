"""The scan's inner loop: comparing a group of rows with a panel of queries, in registers.

It is laid out like the inner loop of a matrix product, with one query in each vector lane. Unlike a
call to BLAS it seldom writes to memory, and the same loop serves all three norms. numba cannot
express it, so it is written as LLVM instructions. In NumPy's terms, `compare(first_row, panel,
operands)` does this:

    for i in range(ROWS_PER_GROUP):
        total = 0
        for feature in range(n_features):
            total = fold(total, panels[panel, feature], rows[first_row + i, feature])
        values[i] = total + row_biases[first_row + i]
        masks[i] = bits_of(values[i] <= limits_of_the_panel)
    return masks.any()

Integer totals are first multiplied by the units of the row and of the query. `values` and `masks`
are only written if the result is true.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from knnlab.arrays.types import Ints, Numbers
from knnlab.search.scan.processor import ROWS_PER_GROUP
from knnlab.search.scan.vectors import VectorBuilder

# The folds: total + q t, total + max(q, t), and max(total, |q - t|).
PRODUCT = 0
SUM_OF_MAXIMA = 1
LARGEST_DIFFERENCE = 2


class ScanOperands(NamedTuple):
    """The arrays that a comparison reads and writes. All are C-contiguous.

    An element of `rows` or `panels` is a float, an int32 that packs two 16-bit features, or a
    uint32 that packs four 8-bit features. `width` counts those elements.
    """

    rows: Numbers  # (n_rows, width)
    row_units: Numbers  # (n_rows,): what an integer 1 stands for
    row_biases: Numbers  # (n_rows,)
    row_first_totals: Numbers  # (n_rows,): where the totals of bytes start, in place of 0
    panels: Numbers  # (n_panels, width, n_lanes)
    query_units: Numbers  # (n_panels * n_lanes,)
    limits: Numbers  # (n_panels * n_lanes,)
    values: Numbers  # (ROWS_PER_GROUP, n_lanes): an output
    masks: Ints  # (ROWS_PER_GROUP,): an output, with a bit for each lane


class _ComparisonWriter:
    """Writes the instructions of one comparison. `operands` holds llvmlite's handles to arrays."""

    def __init__(self, context: Any, builder: Any, operands_type: Any, operands: Any) -> None:
        arrays = [
            context.make_array(array_type)(context, builder, builder.extract_value(operands, i))
            for i, array_type in enumerate(operands_type)
        ]
        lane_type = operands_type[0].dtype
        self._operands: Any = ScanOperands(*arrays)
        self._builder = builder
        self._vectors = VectorBuilder(builder, lane_type.bitwidth)
        self._is_integer = isinstance(lane_type, types.Integer)
        self._is_bytes = lane_type == types.uint32
        self._zeros = ir.VectorType(context.get_value_type(lane_type), self._vectors.n_lanes)(None)

    def write(self, fold: int, first_row: Any, panel: Any) -> Any:
        """Write the whole comparison, and return its result."""
        rows = [self._builder.add(first_row, first_row.type(i)) for i in range(ROWS_PER_GROUP)]
        totals = self._fold_features(fold, rows, panel)
        values = [
            self._convert_total(total, row, panel) for total, row in zip(totals, rows, strict=True)
        ]
        return self._test_limits(values, panel)

    def _fold_features(self, fold: int, rows: list[Any], panel: Any) -> list[Any]:
        """Write the loop over the features, and return a vector of totals for each row."""
        builder = self._builder
        vectors = self._vectors
        operands = self._operands
        width = builder.extract_value(operands.rows.shape, 1)
        row_starts = [builder.mul(row, width) for row in rows]
        panel_start = builder.mul(panel, width)
        # LLVM turns these variables on the stack into registers.
        totals = [cgutils.alloca_once_value(builder, self._start_total(row)) for row in rows]
        with cgutils.for_range(builder, width) as loop:
            queries = vectors.load(operands.panels, builder.add(panel_start, loop.index))
            for total, row_start in zip(totals, row_starts, strict=True):
                feature = vectors.broadcast(operands.rows, builder.add(row_start, loop.index))
                builder.store(self._fold(fold, builder.load(total), queries, feature), total)
        return [builder.load(total) for total in totals]

    def _start_total(self, row: Any) -> Any:
        if self._is_bytes:
            return self._vectors.broadcast(self._operands.row_first_totals, row)
        return self._zeros

    def _fold(self, fold: int, total: Any, queries: Any, feature: Any) -> Any:
        vectors = self._vectors
        if self._is_integer:
            return vectors.multiply_add_integers(queries, feature, total, self._is_bytes)
        if fold == PRODUCT:
            return vectors.multiply_add(queries, feature, total)
        if fold == SUM_OF_MAXIMA:
            return self._builder.fadd(total, vectors.take_maximum(queries, feature))
        difference = vectors.take_magnitude(self._builder.fsub(queries, feature))
        return vectors.take_maximum(total, difference)

    def _convert_total(self, total: Any, row: Any, panel: Any) -> Any:
        """Return a row's totals as floats, plus its bias."""
        vectors = self._vectors
        bias = vectors.broadcast(self._operands.row_biases, row)
        if not self._is_integer:
            return self._builder.fadd(total, bias)
        query_units = vectors.load(self._operands.query_units, panel)
        row_unit = vectors.broadcast(self._operands.row_units, row)
        product = self._builder.fmul(self._builder.sitofp(total, bias.type), query_units)
        return vectors.multiply_add(product, row_unit, bias)

    def _test_limits(self, values: list[Any], panel: Any) -> Any:
        """Return whether any value is within its query's limit, and if so store the outputs."""
        builder = self._builder
        vectors = self._vectors
        limits = vectors.load(self._operands.limits, panel)
        hits = vectors.mask_within(reduce(vectors.take_minimum, values), limits)
        has_hit = builder.icmp_unsigned("!=", hits, hits.type(0))
        with builder.if_then(has_hit, likely=False):
            for i, row_values in enumerate(values):
                index = panel.type(i)
                vectors.store(row_values, self._operands.values, index)
                mask = builder.zext(vectors.mask_within(row_values, limits), ir.IntType(64))
                builder.store(mask, vectors.point_to_element(self._operands.masks, index))
        return has_hit


def _define_comparison(fold: int) -> Callable[[int, int, ScanOperands], bool]:
    """Return `compare(first_row, panel, operands)` for one fold. Only kernels can call it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first_row, panel, operands = arguments
        writer = _ComparisonWriter(context, builder, signature.args[2], operands)
        return writer.write(fold, first_row, panel)

    def compare(typing_context: Any, first_row: Any, panel: Any, operands: Any) -> Any:
        return types.boolean(types.intp, types.intp, operands), generate

    return cast(Callable[[int, int, ScanOperands], bool], intrinsic(compare))


compare_by_product = _define_comparison(PRODUCT)
compare_by_sum_of_maxima = _define_comparison(SUM_OF_MAXIMA)
compare_by_largest_difference = _define_comparison(LARGEST_DIFFERENCE)


@intrinsic  # type: ignore[untyped-decorator]
def count_bits(typing_context: Any, mask: Any) -> Any:
    """Return the number of bits that are set in an integer. Only kernels can call it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return mask(mask), generate
