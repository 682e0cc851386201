"""Keeping the smallest distances that a kernel has met, in a max-heap of a fixed size."""

from knnlab.arrays.types import Floats
from knnlab.backend.numba_kernels import compile_kernel


@compile_kernel
def keep_smallest(heap: Floats, value: float) -> None:
    """Put `value` in the place of the largest, which is `heap[0]`, if it is smaller.

    A heap starts full of inf. Its first element is then the distance at the depth so far.
    """
    if not value < heap[0]:
        return
    parent = 0
    child = 1
    while child < len(heap):
        if child + 1 < len(heap) and heap[child + 1] > heap[child]:
            child += 1
        if heap[child] <= value:
            break
        heap[parent] = heap[child]
        parent = child
        child = 2 * parent + 1
    heap[parent] = value
