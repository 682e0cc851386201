"""The Sakoe-Chiba band: which points of two series a window lets a path match."""

import math

from knnlab.backend.numba_kernels import compile_kernel


@compile_kernel
def find_band(window: float, query_length: int, row_length: int) -> tuple[int, int]:
    """Return how far before and after a query's point the row's matching point may be.

    That is the window's share of the longer length, rounded up. If the lengths differ, their
    difference is added on the side that lets the last points meet.
    """
    radius = math.ceil(window * max(query_length, row_length) - 1e-9)  # 0.07 * 100 is over 7.
    return radius + max(0, query_length - row_length), radius + max(0, row_length - query_length)
