"""A vector of float64 *lanes* as a value in numba's kernels.

numba vectorizes loops over arrays, but a search needs running values that stay in vector registers
from one step to the next, with a training row in each lane. Lanes take +, - and *, and the
functions at the end of this file. They only exist in compiled code. An array of them is a
C-contiguous float64 array whose last axis is `N_LANES` long, indexed by the vector's number.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

from knnlab.arrays.types import Floats, Numbers
from knnlab.search.scan.processor import PANEL_BYTES

N_LANES = PANEL_BYTES // 4  # Four registers, whose additions then hide each other's latency.

_VECTOR = ir.VectorType(ir.DoubleType(), N_LANES)
_INT32 = ir.IntType(32)
_ALIGNMENT = 8  # Promise no more than that of an element, so that any array will do.


def arrange_in_lanes(rows: Numbers) -> Floats:
    """Return `rows` (n_rows, n_features) as (packs, n_features, `N_LANES`), padded with zeros."""
    n_rows, n_features = rows.shape
    n_full, n_left = divmod(n_rows, N_LANES)
    packs = np.zeros((n_full + (n_left > 0), n_features, N_LANES))
    packs[:n_full] = rows[: n_rows - n_left].reshape(n_full, N_LANES, n_features).swapaxes(1, 2)
    packs[n_full:, :, :n_left] = rows[n_rows - n_left :].T
    return packs


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _point_to_vector(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    first = context.make_array(array_type)(context, builder, array).data
    return builder.gep(builder.bitcast(first, _VECTOR.as_pointer()), [index])


def _define_load(typing_context: Any, array_type: Any, index_type: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _point_to_vector(context, builder, array_type, *arguments)
        return builder.load(pointer, align=_ALIGNMENT)

    return _LANES(array_type, types.intp), generate


def _define_store(typing_context: Any, array_type: Any, index_type: Any, lanes_type: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, index, lanes = arguments
        pointer = _point_to_vector(context, builder, array_type, array, index)
        builder.store(lanes, pointer, align=_ALIGNMENT)
        return context.get_dummy_value()

    return types.none(array_type, types.intp, _LANES), generate


def _define_broadcast(typing_context: Any, value_type: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        in_first_lane = builder.insert_element(_VECTOR(None), arguments[0], _INT32(0))
        all_from_first = ir.VectorType(_INT32, N_LANES)(None)
        return builder.shuffle_vector(in_first_lane, in_first_lane, all_from_first)

    return _LANES(types.float64), generate


def _make_binary(emit: Callable[[Any, Any, Any], Any], result_type: Any = _LANES) -> Any:
    """Return a function of two vectors, whose instructions `emit` appends to a builder."""

    def define(typing_context: Any, first_type: Any, second_type: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return emit(builder, *arguments)

        return result_type(_LANES, _LANES), generate

    return intrinsic(define)


def _emit_any_within(builder: Any, values: Any, limits: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered("<=", values, limits), ir.IntType(N_LANES))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


def _emit_mismatch(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(
        builder.fcmp_unordered("!=", a, b), _VECTOR([1.0] * N_LANES), _VECTOR(None)
    )


def _overload_operator(python_operator: Any, instruction: str) -> None:
    apply = _make_binary(lambda builder, a, b: getattr(builder, instruction)(a, b))

    def choose(a, b):  # type: ignore[no-untyped-def]  # numba wants the lambda's own signature.
        return (lambda a, b: apply(a, b)) if a == b == _LANES else None  # noqa: PLW0108

    overload(python_operator, inline="always")(choose)


load = intrinsic(_define_load)  # load(array, index)
store = intrinsic(_define_store)  # store(array, index, lanes)
broadcast = intrinsic(_define_broadcast)  # broadcast(number) puts it in every lane.
minimum = _make_binary(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
maximum = _make_binary(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
is_any_within = _make_binary(_emit_any_within, types.boolean)  # is_any_within(values, limits)
mismatch = _make_binary(_emit_mismatch)  # It is 1 in the lanes that differ, and 0 in the rest.

_overload_operator(operator.add, "fadd")
_overload_operator(operator.sub, "fsub")
_overload_operator(operator.mul, "fmul")
