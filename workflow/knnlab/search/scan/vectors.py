"""Writing LLVM instructions on SIMD vectors, for the scan's inner loop.

A vector holds a *panel* of queries, one in each lane, and fills two of the processor's registers.

This code runs while numba compiles. Its values are llvmlite's handles, not numbers, and each method
appends instructions to the function that is being built. Arrays are indexed as if they were flat.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

from knnlab.search.scan.processor import HAS_VNNI, PANEL_BYTES

_ALIGNMENT = 4  # Promise no more than that of an element, so that any array will do.
_INT32 = ir.IntType(32)


class VectorBuilder:
    """Wraps an llvmlite `builder`, for vectors whose lanes have `lane_bits` bits each."""

    def __init__(self, builder: Any, lane_bits: int) -> None:
        self.builder = builder
        self.n_lanes = PANEL_BYTES * 8 // lane_bits
        self._float_suffix = f"v{self.n_lanes}f{lane_bits}"

    def point_to_element(self, array: Any, index: Any) -> Any:
        """Return a pointer to `array[index]`."""
        return self.builder.gep(array.data, [index])

    def load(self, array: Any, index: Any) -> Any:
        """Return the vector number `index` of `array`."""
        return self.builder.load(self._point_to_vector(array, index), align=_ALIGNMENT)

    def store(self, vector: Any, array: Any, index: Any) -> None:
        """Store `vector` as the vector number `index` of `array`."""
        self.builder.store(vector, self._point_to_vector(array, index), align=_ALIGNMENT)

    def broadcast(self, array: Any, index: Any) -> Any:
        """Return a vector with `array[index]` in every lane."""
        value = self.builder.load(self.point_to_element(array, index))
        zeros = ir.VectorType(value.type, self.n_lanes)(None)
        in_first_lane = self.builder.insert_element(zeros, value, _INT32(0))
        return self._shuffle(in_first_lane, in_first_lane, [0] * self.n_lanes)

    def take_minimum(self, a: Any, b: Any) -> Any:
        """Return the smaller float of each lane."""
        return self.builder.select(self.builder.fcmp_ordered("<", a, b), a, b)

    def take_maximum(self, a: Any, b: Any) -> Any:
        """Return the larger float of each lane."""
        return self.builder.select(self.builder.fcmp_ordered(">", a, b), a, b)

    def take_magnitude(self, vector: Any) -> Any:
        """Return the absolute value of each lane."""
        return self._call(f"llvm.fabs.{self._float_suffix}", vector.type, vector)

    def mask_within(self, values: Any, limits: Any) -> Any:
        """Return an integer with a bit set for each lane whose value is at most its limit."""
        is_within = self.builder.fcmp_ordered("<=", values, limits)
        return self.builder.bitcast(is_within, ir.IntType(self.n_lanes))

    def multiply_add(self, a: Any, b: Any, total: Any) -> Any:
        """Return `a * b + total` for floats, in one instruction where the processor has it."""
        return self._call(f"llvm.fmuladd.{self._float_suffix}", total.type, a, b, total)

    def multiply_add_integers(self, a: Any, b: Any, total: Any, is_bytes: bool) -> Any:
        """Return `total` plus, in each 32-bit lane, the dot product of the integers packed there.

        A lane of `a` and of `b` holds two 16-bit integers, or four bytes with `is_bytes`. The bytes
        of `a` are unsigned, and all else is signed.
        """
        # The instructions take one register at a time, and a panel is two.
        half = self.n_lanes // 2
        sums = []
        for lanes in (list(range(half)), list(range(half, self.n_lanes))):
            halves = [self._shuffle(vector, vector, lanes) for vector in (a, b, total)]
            sums.append(self._multiply_add_register(halves[0], halves[1], halves[2], is_bytes))
        return self._shuffle(sums[0], sums[1], list(range(self.n_lanes)))

    def _multiply_add_register(self, a: Any, b: Any, total: Any, is_bytes: bool) -> Any:
        if HAS_VNNI:
            instruction = "vpdpbusd" if is_bytes else "vpdpwssd"
            register_bits = PANEL_BYTES * 8 // 2
            name = f"llvm.x86.avx512.{instruction}.{register_bits}"
            return self._call(name, total.type, total, a, b)
        as_shorts = ir.VectorType(ir.IntType(16), 16)
        factors = self.builder.bitcast(a, as_shorts), self.builder.bitcast(b, as_shorts)
        return self.builder.add(total, self._call("llvm.x86.avx2.pmadd.wd", total.type, *factors))

    def _point_to_vector(self, array: Any, index: Any) -> Any:
        first = self.point_to_element(array, self.builder.mul(index, index.type(self.n_lanes)))
        vector_type = ir.VectorType(array.data.type.pointee, self.n_lanes)
        return self.builder.bitcast(first, vector_type.as_pointer())

    def _shuffle(self, a: Any, b: Any, lanes: list[int]) -> Any:
        """Return the chosen `lanes` of `a` followed by `b`."""
        return self.builder.shuffle_vector(a, b, ir.VectorType(_INT32, len(lanes))(lanes))

    def _call(self, name: str, result_type: Any, *operands: Any) -> Any:
        """Call the LLVM intrinsic `name`."""
        signature = ir.FunctionType(result_type, [operand.type for operand in operands])
        function = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return self.builder.call(function, operands)
