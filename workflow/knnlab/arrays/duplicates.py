"""Finding equal rows, and numbering things by their first appearance."""

from functools import lru_cache

import numpy as np

from knnlab.arrays.types import Ints, Numbers, is_sparse


def factorize(values: Numbers) -> tuple[Ints, Ints]:
    """For each distinct value its first position, and for each position its value's number."""
    _, first, inverse = np.unique(values, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return first[order], np.argsort(order)[inverse]


def _bits(rows: Numbers) -> Numbers:
    """Equal for equal values: adding 0 turns -0 into 0, and all NaN become one."""
    values = np.add(rows, 0.0, dtype=np.float64, order="C")
    values[np.isnan(values)] = np.nan
    return values.view(np.uint64)


@lru_cache(maxsize=8)
def _mixers(columns: int) -> Numbers:
    return np.random.RandomState(0).randint(2**63, size=columns, dtype=np.uint64) | np.uint64(1)


def factorize_rows(rows: Numbers) -> tuple[Ints, Ints]:
    """`by_first_appearance` for the rows of a matrix, without sorting the rows themselves."""
    if len(rows) == 1:
        return np.zeros(1, np.intp), np.zeros(1, np.intp)
    if is_sparse(rows):
        from knnlab.arrays.sparse import number_distinct_rows

        return factorize(number_distinct_rows(rows))
    mixers = _mixers(rows.shape[1])
    step = max(1, 2**16 // rows.shape[1])
    hashes = np.empty(len(rows), dtype=np.uint64)
    for start in range(0, len(rows), step):
        bits = _bits(rows[start : start + step])
        bits ^= bits >> np.uint64(32)  # Round numbers differ only in their high bits.
        hashes[start : start + step] = bits @ mixers
    first, number = factorize(hashes)
    copies = np.flatnonzero(first[number] != np.arange(len(rows)))
    for start in range(0, len(copies), step):
        some = copies[start : start + step]
        if not np.array_equal(_bits(rows[some]), _bits(rows[first[number[some]]])):
            return factorize(_bits(rows).view(f"V{8 * rows.shape[1]}").ravel())
    return first, number
