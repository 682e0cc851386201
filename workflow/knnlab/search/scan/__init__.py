"""The scan: a compiled filter that compares every pair of rows in low precision.

Importing this package loads numba and all of the scan's kernels. `packing` derives the bounds on
the rounding errors, `filter` turns them into a limit for each query, and `kernel` applies it.
"""

from knnlab.search.scan.filter import ScanFilter

__all__ = ["ScanFilter"]
