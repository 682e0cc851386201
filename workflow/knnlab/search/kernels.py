"""The compiled scan: a tile of distances is made and tested without leaving the registers.

It is laid out like the inner loop of a matrix product, with a *panel* of queries across the
vector lanes and `ROWS` training rows at a time. Unlike a call to BLAS, it never writes the
product to memory, and the same loop serves all three norms.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from knnlab.common.compiled import compiled
from knnlab.common.types import Bools, Floats, Ints, Numbers

# What numba compiles for, which its settings can make less than the processor has.
_TARGET = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
_FEATURES = _TARGET.split(",")
# 6 rows of two vectors fill 12 of AVX2's 16 registers, enough to hide the latency of FMA.
ROWS = 6
PANEL_BYTES = 128 if "+avx512f" in _FEATURES else 64
# AVX2 multiplies twice as many 16-bit integers as floats. AVX-512's floats are as quick as that.
HAS_INTEGER_PRODUCT = "+avx2" in _FEATURES and PANEL_BYTES == 64
PRODUCT, SUM_OF_MAXIMA, LARGEST_GAP = range(3)

# The rows' values, units and biases; the queries' panels, units and limits.
Operands = tuple[Numbers, Numbers, Numbers, Numbers, Numbers, Numbers]


class _Vectors:
    """Writes LLVM instructions on vectors as wide as a panel."""

    def __init__(self, builder: Any, bits: int) -> None:
        self.builder, self.bits, self.lanes = builder, bits, PANEL_BYTES * 8 // bits

    def element(self, array: Any, index: Any, offset: int = 0) -> Any:
        return self.builder.gep(array.data, [self.builder.add(index, index.type(offset))])

    def pointer(self, array: Any, index: Any) -> Any:
        first = self.element(array, self.builder.mul(index, index.type(self.lanes)))
        return self.builder.bitcast(
            first, ir.VectorType(array.data.type.pointee, self.lanes).as_pointer()
        )

    def load(self, array: Any, index: Any) -> Any:
        return self.builder.load(self.pointer(array, index), align=4)

    def shuffle(self, a: Any, b: Any, lanes: list[int]) -> Any:
        return self.builder.shuffle_vector(a, b, ir.VectorType(ir.IntType(32), len(lanes))(lanes))

    def broadcast(self, array: Any, index: Any, offset: int = 0) -> Any:
        value = self.builder.load(self.element(array, index, offset))
        empty = ir.VectorType(value.type, self.lanes)(None)
        first = self.builder.insert_element(empty, value, ir.IntType(32)(0))
        return self.shuffle(first, first, [0] * self.lanes)

    def call(self, name: str, result: Any, *operands: Any) -> Any:
        kind = ir.FunctionType(result, [operand.type for operand in operands])
        return self.builder.call(
            cgutils.get_or_insert_function(self.builder.module, kind, name), operands
        )

    def pick(self, comparison: str, a: Any, b: Any) -> Any:
        return self.builder.select(self.builder.fcmp_ordered(comparison, a, b), a, b)

    def within(self, values: Any, limits: Any) -> Any:
        """A bit for each lane."""
        return self.builder.bitcast(
            self.builder.fcmp_ordered("<=", values, limits), ir.IntType(self.lanes)
        )

    def fold(self, operation: int, total: Any, queries: Any, value: Any) -> Any:
        builder, kind = self.builder, f"v{self.lanes}f{self.bits}"
        if isinstance(total.type.element, ir.IntType):
            return builder.add(total, self._pair_products(queries, value))
        if operation == PRODUCT:
            return self.call(f"llvm.fmuladd.{kind}", total.type, queries, value, total)
        if operation == SUM_OF_MAXIMA:
            return builder.fadd(total, self.pick(">", queries, value))
        gap = self.call(f"llvm.fabs.{kind}", total.type, builder.fsub(queries, value))
        return self.pick(">", total, gap)

    def _pair_products(self, a: Any, b: Any) -> Any:
        """Each 32-bit lane holds two 16-bit features, and gets the sum of their products."""
        shorts, sums = ir.VectorType(ir.IntType(16), 16), ir.VectorType(ir.IntType(32), 8)
        low, high = (
            self.call(
                "llvm.x86.avx2.pmadd.wd",
                sums,
                *(self.builder.bitcast(self.shuffle(v, v, half), shorts) for v in (a, b)),
            )
            for half in ([*range(8)], [*range(8, 16)])
        )
        return self.shuffle(low, high, [*range(16)])


def _tile_builder(operation: int) -> Callable[..., bool]:
    """`tile(row, panel, arrays)` for one operation, on `Operands`, `values` and `masks`.

    It folds the features of rows `row` to `row + ROWS` with each query of the panel, adds each
    row's bias, and returns whether any result is within its query's limit. Only then does it
    fill `values` (ROWS, lanes) and `masks`, which has a bit for each lane that is.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        row, panel, arrays = arguments
        train, units, bias, panels, panel_units, limits, values, masks = (
            context.make_array(kind)(context, builder, builder.extract_value(arrays, i))
            for i, kind in enumerate(signature.args[2])
        )
        dtype = signature.args[2][0].dtype
        vectors, features = _Vectors(builder, dtype.bitwidth), builder.extract_value(train.shape, 1)
        zero = ir.VectorType(context.get_value_type(dtype), vectors.lanes)(None)
        totals = [cgutils.alloca_once_value(builder, zero) for _ in range(ROWS)]
        starts = [builder.mul(builder.add(row, row.type(i)), features) for i in range(ROWS)]
        with cgutils.for_range(builder, features) as loop:
            queries = vectors.load(panels, builder.add(builder.mul(panel, features), loop.index))
            for total, start in zip(totals, starts, strict=True):
                value = vectors.broadcast(train, builder.add(start, loop.index))
                builder.store(vectors.fold(operation, builder.load(total), queries, value), total)

        limit, results = vectors.load(limits, panel), []
        for i, total in enumerate(map(builder.load, totals)):
            if isinstance(dtype, types.Integer):
                total = builder.fmul(
                    builder.sitofp(total, limit.type), vectors.load(panel_units, panel)
                )
                total = builder.fmul(total, vectors.broadcast(units, row, i))
            results.append(builder.fadd(total, vectors.broadcast(bias, row, i)))
        hits = vectors.within(reduce(partial(vectors.pick, "<"), results), limit)
        found = builder.icmp_unsigned("!=", hits, hits.type(0))
        with builder.if_then(found, likely=False):
            for i, result in enumerate(results):
                builder.store(result, vectors.pointer(values, row.type(i)), align=4)
                mask = builder.zext(vectors.within(result, limit), ir.IntType(64))
                builder.store(mask, vectors.element(masks, row.type(i)))
        return found

    def tile(typing_context: Any, row: Any, panel: Any, arrays: Any) -> Any:
        return types.boolean(types.intp, types.intp, arrays), generate

    return cast(Callable[..., bool], intrinsic(tile))


_product_tile = _tile_builder(PRODUCT)
_sum_of_maxima_tile = _tile_builder(SUM_OF_MAXIMA)
_largest_gap_tile = _tile_builder(LARGEST_GAP)


@compiled
def _replace_largest(heaps: Floats, query: int, value: float) -> None:
    size, place = heaps.shape[1], 0
    while 2 * place + 1 < size:
        left = 2 * place + 1
        child = left + (heaps[query, min(left + 1, size - 1)] > heaps[query, left])
        if heaps[query, child] <= value:
            break
        heaps[query, place] = heaps[query, child]
        place = child
    heaps[query, place] = value


@compiled
def _keep_within(rows: Ints, lows: Floats, query: int, count: int, limit: float) -> int:
    kept = 0
    for place in range(count):
        rows[query, kept], lows[query, kept] = rows[query, place], lows[query, place]
        kept += lows[query, place] <= limit
    return kept


# Machines with different vectors may share one install, and so one cache.
@partial(compiled, variant=f"_{PANEL_BYTES}")
def scan(
    operation: int,
    whole: Operands,
    sketch: Operands,
    error: Floats,
    stretch: Floats,
    shift: Floats,
    sketch_shift: Floats,
    starts: Ints,
    tile: int,
    heaps: Floats,
    rows: Ints,
    lows: Floats,
    counts: Ints,
    ceilings: Floats,
    resolved: Bools,
) -> None:
    """Collect in `rows` each query's candidates, and their number in `counts`.

    A pair's value is a lower bound of its distance, up to a term of the query alone, and that plus
    twice the row's `error` is an upper bound. `heaps` keep the smallest upper bounds, as many as
    the depth; their largest, times `stretch` plus `shift`, is the query's limit.

    Invariant: every row seen whose value is within both the limit and the query's ceiling is in
    `rows`. The ceiling is lowered only when `rows` is crowded, and a query is resolved if its
    final limit is under it. `limits` holds the smaller of the two. A pair whose sketches are
    beyond that plus `sketch_shift` is out of reach, and a tile of such pairs is skipped.
    """
    train, _, _, panels, _, limits = whole
    has_sketch, sketch_limits = sketch[0].shape[1] > 0, sketch[5]
    lanes, capacity = panels.shape[2], rows.shape[1]
    values = np.empty((ROWS, lanes), dtype=limits.dtype)
    masks = np.empty(ROWS, dtype=np.int64)
    arrays, sketch_arrays = (*whole, values, masks), (*sketch, values, masks)
    for first in starts:
        last = min(first + tile, len(train))
        for panel in range(len(panels)):
            for row in range(first, last, ROWS):
                if has_sketch and not _product_tile(row, panel, sketch_arrays):
                    continue
                if operation == PRODUCT:
                    found = _product_tile(row, panel, arrays)
                elif operation == SUM_OF_MAXIMA:
                    found = _sum_of_maxima_tile(row, panel, arrays)
                else:
                    found = _largest_gap_tile(row, panel, arrays)
                if not found:
                    continue
                for i in range(ROWS):
                    mask = masks[i]
                    while mask:
                        lane = trailing_zeros(mask)
                        mask &= mask - 1
                        query, low = panel * lanes + lane, np.float64(values[i, lane])
                        high = low + 2 * error[row + i]
                        if high < heaps[query, 0]:
                            _replace_largest(heaps, query, high)
                        limit = min(
                            heaps[query, 0] * stretch[query] + shift[query], ceilings[query]
                        )
                        count = counts[query]
                        rows[query, count], lows[query, count] = row + i, low
                        count += 1
                        if count == capacity:
                            count = _keep_within(rows, lows, query, count, limit)
                            while 4 * count > 3 * capacity:
                                mean = 0.0
                                for place in range(count):
                                    mean += lows[query, place] / count
                                limit = min(mean, limit)
                                ceilings[query] = limit = limit - abs(limit) * 1e-12 - 1e-300
                                count = _keep_within(rows, lows, query, count, limit)
                        counts[query] = count
                        if limit < limits[query]:
                            # Rounding is monotonic, so no value within the limit is lost.
                            limits[query] = limit
                            sketch_limits[query] = limit + sketch_shift[query]
    for query in range(len(counts)):
        limit = heaps[query, 0] * stretch[query] + shift[query]
        resolved[query] = limit <= ceilings[query]
        counts[query] = _keep_within(rows, lows, query, counts[query], limit)
