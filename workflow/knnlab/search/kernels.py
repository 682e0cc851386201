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

from knnlab.arrays.types import Bools, Floats, Ints, Numbers
from knnlab.backend.numba_kernels import compile_kernel

# What numba compiles for, which its settings can make less than the processor has.
_TARGET = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
_FEATURES = _TARGET.split(",")
# 6 rows of two vectors fill 12 of AVX2's 16 registers, enough to hide the latency of FMA.
ROWS = 6
PANEL_BYTES = 128 if "+avx512f" in _FEATURES else 64
# VNNI multiplies and adds whole numbers in one step: 16 bits at twice the rate of floats, and 8 at
# four times. Without it AVX2 still gains from 16 bits, but AVX-512's floats are as quick.
HAS_VNNI = ("+avx512vnni" if PANEL_BYTES == 128 else "+avxvnni") in _FEATURES
HAS_INTEGER_PRODUCT = HAS_VNNI or ("+avx2" in _FEATURES and PANEL_BYTES == 64)
PRODUCT, SUM_OF_MAXIMA, LARGEST_GAP = range(3)

# The rows' values, units, biases and first totals; the queries' panels, units and limits. Values of
# type int32 hold two 16-bit features each, and those of type uint32 four of 8 bits.
Operands = tuple[Numbers, Numbers, Numbers, Numbers, Numbers, Numbers, Numbers]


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
        if operation == PRODUCT:
            return self.multiply_add(queries, value, total)
        if operation == SUM_OF_MAXIMA:
            return builder.fadd(total, self.pick(">", queries, value))
        gap = self.call(f"llvm.fabs.{kind}", total.type, builder.fsub(queries, value))
        return self.pick(">", total, gap)

    def fold_integers(self, is_bytes: bool, total: Any, queries: Any, value: Any) -> Any:
        """Each 32-bit lane gains the products of its features. The queries' bytes are unsigned."""
        half, sums = self.lanes // 2, []
        for lanes in ([*range(half)], [*range(half, self.lanes)]):
            own, *factors = (self.shuffle(v, v, lanes) for v in (total, queries, value))
            if HAS_VNNI:
                name = f"llvm.x86.avx512.vpdp{'busd' if is_bytes else 'wssd'}.{32 * half}"
                sums.append(self.call(name, own.type, own, *factors))
            else:
                shorts = (
                    self.builder.bitcast(v, ir.VectorType(ir.IntType(16), 16)) for v in factors
                )
                sums.append(
                    self.builder.add(own, self.call("llvm.x86.avx2.pmadd.wd", own.type, *shorts))
                )
        return self.shuffle(sums[0], sums[1], [*range(self.lanes)])

    def multiply_add(self, a: Any, b: Any, total: Any) -> Any:
        return self.call(f"llvm.fmuladd.v{self.lanes}f{self.bits}", total.type, a, b, total)


def _tile_builder(operation: int) -> Callable[..., bool]:
    """`tile(row, panel, arrays)` for one operation, on `Operands`, `values` and `masks`.

    It folds the features of rows `row` to `row + ROWS` with each query of the panel, adds each
    row's bias, and returns whether any result is within its query's limit. Only then does it
    fill `values` (ROWS, lanes) and `masks`, which has a bit for each lane that is.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        row, panel, arrays = arguments
        train, units, bias, first_totals, panels, panel_units, limits, values, masks = (
            context.make_array(kind)(context, builder, builder.extract_value(arrays, i))
            for i, kind in enumerate(signature.args[2])
        )
        dtype = signature.args[2][0].dtype
        vectors, features = _Vectors(builder, dtype.bitwidth), builder.extract_value(train.shape, 1)
        is_whole = isinstance(dtype, types.Integer)
        zero = ir.VectorType(context.get_value_type(dtype), vectors.lanes)(None)
        is_bytes = dtype == types.uint32
        totals = [
            cgutils.alloca_once_value(
                builder, vectors.broadcast(first_totals, row, i) if is_bytes else zero
            )
            for i in range(ROWS)
        ]
        fold = (
            partial(vectors.fold_integers, is_bytes)
            if is_whole
            else partial(vectors.fold, operation)
        )
        starts = [builder.mul(builder.add(row, row.type(i)), features) for i in range(ROWS)]
        with cgutils.for_range(builder, features) as loop:
            queries = vectors.load(panels, builder.add(builder.mul(panel, features), loop.index))
            for total, start in zip(totals, starts, strict=True):
                value = vectors.broadcast(train, builder.add(start, loop.index))
                builder.store(fold(builder.load(total), queries, value), total)

        limit, results = vectors.load(limits, panel), []
        for i, total in enumerate(map(builder.load, totals)):
            own = vectors.broadcast(bias, row, i)
            if is_whole:
                product = builder.fmul(
                    builder.sitofp(total, limit.type), vectors.load(panel_units, panel)
                )
                results.append(vectors.multiply_add(product, vectors.broadcast(units, row, i), own))
            else:
                results.append(builder.fadd(total, own))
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


@compile_kernel
def _replace_largest(bests: Floats, query: int, value: float) -> None:
    """They fall, and end in -inf. This has no branch, which a heap would often guess wrong."""
    for place in range(np.uint64(bests.shape[1] - 1)):
        own, later = bests[query, place], bests[query, place + np.uint64(1)]
        own = value if value < own else own
        bests[query, place] = later if later > own else own


@compile_kernel
def _keep_within(rows: Ints, lows: Floats, query: int, count: int, limit: float) -> int:
    kept = 0
    for place in range(count):
        rows[query, kept], lows[query, kept] = rows[query, place], lows[query, place]
        kept += lows[query, place] <= limit
    return kept


@compile_kernel
def _pair_product(shorts: tuple[Numbers, Numbers], row: int, query: int) -> np.int32:
    total = np.int32(0)
    for feature in range(shorts[0].shape[1]):
        total = np.int32(total + np.int32(shorts[0][row, feature]) * shorts[1][query, feature])
    return total


@intrinsic  # type: ignore[untyped-decorator]
def _count_bits(typing_context: Any, mask: Any) -> Any:
    return mask(mask), lambda context, builder, signature, given: builder.ctpop(given[0])


# Machines with different vectors may share one install, and so one cache.
@partial(compile_kernel, variant=f"_{PANEL_BYTES}{'_vnni' * HAS_VNNI}")
def scan(
    operation: int,
    whole: Operands,
    sketch: Operands,
    shorts: tuple[Numbers, Numbers],
    error: Floats,
    stretch: Floats,
    shift: Floats,
    sketch_shift: Floats,
    starts: Ints,
    ranks: Ints,
    tile: int,
    bests: Floats,
    rows: Ints,
    lows: Floats,
    counts: Ints,
    ceilings: Floats,
    resolved: Bools,
) -> None:
    """Collect in `rows` each query's candidates, and their number in `counts`.

    A pair's value is a lower bound of its distance, up to a term of the query alone, and that plus
    twice the row's `error` is an upper bound. `bests` keep the smallest upper bounds, as many as
    the depth; their largest, times `stretch` plus `shift`, is the query's limit. Until the end, a
    smaller one stands in for it: that of the rank which `ranks` give for each of the `starts`.

    Invariant: every row seen whose value is within the query's ceiling is in `rows`. The ceiling
    falls with the stand-in and when `rows` is crowded, and a query is resolved if its final limit
    is under it. `limits` holds the ceilings. A pair whose sketches are beyond that plus
    `sketch_shift` is out of reach, and a tile of such pairs is skipped. Where few are left, they
    are multiplied one by one, if the rows and queries are given as `shorts`.
    """
    train, units, bias, _, panels, panel_units, limits = whole
    has_sketch, sketch_limits = sketch[0].shape[1] > 0, sketch[6]
    lanes, capacity, width = panels.shape[2], rows.shape[1], shorts[0].shape[1]
    few = lanes * width // (600 + width)  # So many single pairs cost about as much as a tile.
    values = np.empty((ROWS, lanes), dtype=limits.dtype)
    masks = np.empty(ROWS, dtype=np.int64)
    arrays, sketch_arrays = (*whole, values, masks), (*sketch, values, masks)
    for number, first in enumerate(starts):
        last, guess = min(first + tile, len(train)), ranks[-1] - ranks[number]
        for panel in range(len(panels)):
            for row in range(first, last, ROWS):
                by_pairs = False
                if has_sketch:
                    if not _product_tile(row, panel, sketch_arrays):
                        continue
                    left = 0
                    for i in range(ROWS):
                        left += _count_bits(masks[i])
                    by_pairs = left <= few
                if by_pairs:
                    found = True
                elif operation == PRODUCT:
                    found = _product_tile(row, panel, arrays)
                elif operation == SUM_OF_MAXIMA:
                    found = _sum_of_maxima_tile(row, panel, arrays)
                else:
                    found = _largest_gap_tile(row, panel, arrays)
                if not found:
                    continue
                hit = 0
                for i in range(ROWS):
                    hit |= (masks[i] != 0) << i
                while hit:
                    i = trailing_zeros(hit)
                    mask, hit = masks[i], hit & (hit - 1)
                    while mask:
                        lane = trailing_zeros(mask)
                        mask &= mask - 1
                        query = panel * lanes + lane
                        if by_pairs:
                            product = _pair_product(shorts, row + i, query) * panel_units[query]
                            values[i, lane] = product * units[row + i] + bias[row + i]
                        if values[i, lane] > limits[query]:
                            continue
                        low = np.float64(values[i, lane])
                        high = low + 2 * error[row + i]
                        _replace_largest(bests, query, high)
                        ceilings[query] = limit = min(
                            bests[query, guess] * stretch[query] + shift[query], ceilings[query]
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
        limit = bests[query, 0] * stretch[query] + shift[query]
        resolved[query] = limit <= ceilings[query]
        counts[query] = _keep_within(rows, lows, query, counts[query], limit)
