"""The compiled scan: a tile of distances is made and tested without leaving the registers.

It is laid out like the inner loop of a matrix product, with a *panel* of queries across the
vector lanes and `ROWS` training rows at a time. Unlike a call to BLAS, it never writes the
product to memory, and the same loop serves all three norms.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from knnlab.knn.compiled import compiled
from knnlab.knn.types import Bools, Floats, Ints, Numbers

# 6 rows of two vectors fill 12 of AVX2's 16 registers, enough to hide the latency of FMA.
ROWS = 6
PANEL_BYTES = 128 if binding.get_host_cpu_features().get("avx512f") else 64
PRODUCT, SUM_OF_MAXIMA, LARGEST_GAP = range(3)


def _tile_builder(operation: int) -> Callable[..., bool]:
    """`tile(train, bias, row, panels, limits, panel, values, masks)` for one operation.

    It folds the features of rows `row` to `row + ROWS` with each query of the panel, adds each
    row's bias, and returns whether any result is within its query's limit. Only then does it
    fill `values` (ROWS, lanes) and `masks`, which has a bit for each lane that is.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        row, panel = arguments[2], arguments[5]
        train, bias, panels, limits, values, masks = (
            context.make_array(signature.args[i])(context, builder, arguments[i])
            for i in (0, 1, 3, 4, 6, 7)
        )
        bits = signature.args[0].dtype.bitwidth
        lanes = PANEL_BYTES * 8 // bits
        vector = ir.VectorType(context.get_value_type(signature.args[0].dtype), lanes)
        lane_numbers = ir.VectorType(ir.IntType(32), lanes)
        features = builder.extract_value(train.shape, 1)

        def at(array: Any, index: Any, offset: int = 0) -> Any:
            return builder.gep(array.data, [builder.add(index, row.type(offset))])

        def vector_at(array: Any, index: Any) -> Any:
            return builder.bitcast(
                at(array, builder.mul(index, row.type(lanes))), vector.as_pointer()
            )

        def spread(pointer: Any) -> Any:
            first = builder.insert_element(vector(None), builder.load(pointer), ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, lane_numbers(None))

        def llvm(name: str, *operands: Any) -> Any:
            kind = ir.FunctionType(vector, [vector] * len(operands))
            full_name = f"llvm.{name}.v{lanes}f{bits}"
            function = cgutils.get_or_insert_function(builder.module, kind, full_name)
            return builder.call(function, operands)

        def larger(a: Any, b: Any) -> Any:
            return builder.select(builder.fcmp_ordered(">", a, b), a, b)

        def fold(total: Any, queries: Any, value: Any) -> Any:
            if operation == PRODUCT:
                return llvm("fmuladd", queries, value, total)
            if operation == SUM_OF_MAXIMA:
                return builder.fadd(total, larger(queries, value))
            return larger(total, llvm("fabs", builder.fsub(queries, value)))

        totals = [cgutils.alloca_once_value(builder, vector(None)) for _ in range(ROWS)]
        starts = [builder.mul(builder.add(row, row.type(i)), features) for i in range(ROWS)]
        panel_start = builder.mul(panel, features)
        with cgutils.for_range(builder, features) as loop:
            queries = builder.load(vector_at(panels, builder.add(panel_start, loop.index)), align=4)
            for total, start in zip(totals, starts, strict=True):
                value = spread(at(train, builder.add(start, loop.index)))
                builder.store(fold(builder.load(total), queries, value), total)

        limit = builder.load(vector_at(limits, panel), align=4)
        results = [
            builder.fadd(builder.load(t), spread(at(bias, row, i))) for i, t in enumerate(totals)
        ]
        least = results[0]
        for result in results[1:]:
            least = builder.select(builder.fcmp_ordered("<", least, result), least, result)

        def within(result: Any) -> Any:
            return builder.bitcast(builder.fcmp_ordered("<=", result, limit), ir.IntType(lanes))

        found = builder.icmp_unsigned("!=", within(least), ir.IntType(lanes)(0))
        with builder.if_then(found, likely=False):
            for i, result in enumerate(results):
                builder.store(result, vector_at(values, row.type(i)), align=4)
                builder.store(builder.zext(within(result), ir.IntType(64)), at(masks, row.type(i)))
        return found

    def tile(_: Any, a: Any, b: Any, row: Any, c: Any, d: Any, panel: Any, e: Any, f: Any) -> Any:
        return types.boolean(a, b, types.intp, c, d, types.intp, e, f), generate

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


@compiled
def scan(
    operation: int,
    train: Numbers,
    bias: Numbers,
    spread: Floats,
    panels: Numbers,
    stretch: Floats,
    shift: Floats,
    tile: int,
    limits: Numbers,
    heaps: Floats,
    rows: Ints,
    lows: Floats,
    counts: Ints,
    ceilings: Floats,
    resolved: Bools,
) -> None:
    """Collect in `rows` each query's candidates, and their number in `counts`.

    A pair's value is a lower bound, and the value plus the row's `spread` an upper bound, of its
    distance, up to a term of the query alone. `heaps` keep the smallest upper bounds, as many as
    the depth; their largest, times `stretch` plus `shift`, is the query's limit.

    Invariant: every row seen whose value is within both the limit and the query's ceiling is in
    `rows`. The ceiling is lowered only when `rows` is crowded, and a query is resolved if its
    final limit is under it. `limits` holds the smaller of the two.
    """
    lanes, capacity = panels.shape[2], rows.shape[1]
    values = np.empty((ROWS, lanes), dtype=train.dtype)
    masks = np.empty(ROWS, dtype=np.int64)
    for first in range(0, len(train), tile):
        last = min(first + tile, len(train))
        for panel in range(len(panels)):
            for row in range(first, last, ROWS):
                if operation == PRODUCT:
                    found = _product_tile(train, bias, row, panels, limits, panel, values, masks)
                elif operation == SUM_OF_MAXIMA:
                    found = _sum_of_maxima_tile(
                        train, bias, row, panels, limits, panel, values, masks
                    )
                else:
                    found = _largest_gap_tile(
                        train, bias, row, panels, limits, panel, values, masks
                    )
                if not found:
                    continue
                for i in range(ROWS):
                    mask = masks[i]
                    while mask:
                        lane = trailing_zeros(mask)
                        mask &= mask - 1
                        query, low = panel * lanes + lane, np.float64(values[i, lane])
                        if low + spread[row + i] < heaps[query, 0]:
                            _replace_largest(heaps, query, low + spread[row + i])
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
    for query in range(len(counts)):
        limit = heaps[query, 0] * stretch[query] + shift[query]
        resolved[query] = limit <= ceilings[query]
        counts[query] = _keep_within(rows, lows, query, counts[query], limit)
