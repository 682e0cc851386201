"""Finding equal values and equal rows, and numbering them in the order of first appearance."""

from functools import lru_cache

import numpy as np

from knnlab.arrays.column_types import ColumnTypes
from knnlab.arrays.types import Ints, Numbers, is_sparse

_CELLS_PER_CHUNK = 2**16  # So many stay in the cache.


def factorize(values: Numbers) -> tuple[Ints, Ints]:
    """Number the distinct elements of a 1-D array, in the order of their first appearance.

    Return the first position of each distinct value, (n_distinct,), and the number of the value
    at each position, (len(values),).
    """
    _, first_positions, sorted_numbers = np.unique(values, return_index=True, return_inverse=True)
    by_appearance = np.argsort(first_positions)
    return first_positions[by_appearance], np.argsort(by_appearance)[sorted_numbers]


def factorize_rows(rows: Numbers) -> tuple[Ints, Ints]:
    """Number the distinct rows of a dense or sparse matrix, in the order of first appearance.

    Return the first position of each distinct row, (n_distinct,), and each row's number, (n_rows,).
    In dense rows, -0 equals 0 and NaN equals NaN.
    """
    if len(rows) == 1:
        return np.zeros(1, np.intp), np.zeros(1, np.intp)
    if is_sparse(rows):
        from knnlab.arrays.sparse import number_distinct_rows

        return factorize(number_distinct_rows(rows))

    # Sorting hashes is far quicker than sorting rows. The rows are only sorted after a collision.
    step = max(1, _CELLS_PER_CHUNK // rows.shape[1])
    hashes = np.empty(len(rows), dtype=np.uint64)
    for start in range(0, len(rows), step):
        hashes[start : start + step] = _hash_rows(rows[start : start + step])
    first_positions, numbers = factorize(hashes)
    if _are_equal_to(rows, first_positions[numbers], step):
        return first_positions, numbers
    bits = _to_bits(rows)
    whole_row_type = np.dtype((np.void, bits[0].nbytes))
    return factorize(bits.view(whole_row_type).ravel())


def number_duplicates(features: Numbers, types: ColumnTypes) -> Ints:
    """Return a number for each row, which is the same for rows with equal features."""
    # Precomputed distances end in the row's own position, which is no feature.
    return factorize_rows(features[:, :-1] if types.holds_distances else features)[1]


def _are_equal_to(rows: Numbers, originals: Ints, step: int) -> bool:
    """Return whether every row i equals the row `originals[i]`, comparing `step` rows at a time."""
    duplicates = np.flatnonzero(originals != np.arange(len(rows)))
    for start in range(0, len(duplicates), step):
        chunk = duplicates[start : start + step]
        if not np.array_equal(_to_bits(rows[chunk]), _to_bits(rows[originals[chunk]])):
            return False
    return True


def _to_bits(rows: Numbers) -> Numbers:
    """Return the bits of the rows as float64, made equal for equal values."""
    values = np.add(rows, 0.0, dtype=np.float64, order="C")  # Adding 0 turns -0 into 0.
    values[np.isnan(values)] = np.nan  # NaN has many bit patterns, so all are given one.
    return values.view(np.uint64)


def _hash_rows(rows: Numbers) -> Numbers:
    """Return a 64-bit hash of each row: the sum of its bits times random odd numbers."""
    bits = _to_bits(rows)
    bits ^= bits >> np.uint64(32)  # Round numbers differ only in their high bits.
    hashes: Numbers = bits @ _draw_odd_multipliers(rows.shape[1])
    return hashes


@lru_cache(maxsize=8)
def _draw_odd_multipliers(n_columns: int) -> Numbers:
    return np.random.RandomState(0).randint(2**63, size=n_columns, dtype=np.uint64) | np.uint64(1)
