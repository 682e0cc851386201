"""Operations on sparse rows. SciPy is slow to load, so import this only on meeting such rows."""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from knnlab.arrays.types import SAFE_SQUARES, Floats, Ints, Numbers
from knnlab.errors import KnnlabError
from knnlab.limits import MOST_DENSE_CELLS


class SparseRows(sparse.csr_array):
    """A CSR array that has a length, as dense rows do.

    The columns rise within each row, and no zero is stored. `to_sparse_rows` ensures both.
    """

    def __len__(self) -> int:
        return int(self.shape[0])


def to_sparse_rows(matrix: Any) -> Any:
    """Return a float64 copy of any sparse or dense matrix, as `SparseRows`."""
    if getattr(matrix, "format", None) in ("csr", "csc"):
        matrix.check_format()  # A user's matrix may hold any indices at all.
    rows = SparseRows(matrix, dtype=np.float64, copy=True)
    if not rows.has_sorted_indices and rows.nnz > rows.shape[1]:
        rows = SparseRows(rows.tocsc())  # Converting there and back is quicker than sorting.
    rows.sum_duplicates()
    rows.eliminate_zeros()
    return rows


def replace_values(rows: Any, values: Floats) -> Any:
    """Return `SparseRows` that hold `values` in the places of the stored values of `rows`."""
    replaced = SparseRows((values, rows.indices, rows.indptr), shape=rows.shape)
    has_zeros = not values.all()
    return to_sparse_rows(replaced) if has_zeros else replaced


def stack(pieces: list[Any], side_by_side: bool = False) -> Any:
    """Join sparse or dense matrices into `SparseRows`, one under another or `side_by_side`."""
    join = sparse.hstack if side_by_side else sparse.vstack
    return to_sparse_rows(join([sparse.csr_array(piece) for piece in pieces], format="csr"))


def find_row_of_entries(rows: Any) -> Ints:
    """Return the row of each stored value of a CSR matrix."""
    return np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))


def normalize_rows(rows: Any) -> Any:
    """Return `SparseRows` scaled to a Euclidean length of 1. Rows of zeros stay as they are."""
    n_entries = np.diff(rows.indptr)
    has_entries = n_entries > 0
    starts = rows.indptr[:-1][has_entries]
    counts = n_entries[has_entries]
    values = rows.data
    with np.errstate(over="ignore"):
        squares = np.add.reduceat(np.square(values), starts)
    lowest_safe, highest_safe = SAFE_SQUARES
    if not ((squares > lowest_safe) & (squares < highest_safe)).all():
        # The squares overflow or underflow, so each row is first divided by its largest value.
        largest = np.maximum.reduceat(np.abs(values), starts)
        values = values / np.repeat(largest, counts)
        squares = np.add.reduceat(np.square(values), starts)
    return replace_values(rows, values / np.repeat(np.sqrt(squares), counts))


def densify(rows: Any, reason: str) -> Numbers:
    """Return sparse rows as a dense array, or raise a `KnnlabError` if that would be too large.

    `reason` ends the error's message. It says what needs the rows dense, and how to do without.
    """
    n_cells = rows.shape[0] * rows.shape[1]
    if n_cells > MOST_DENSE_CELLS:
        raise KnnlabError(
            f"These sparse rows would take {n_cells:,} cells as a dense "
            f"table, over the limit of {MOST_DENSE_CELLS:,}. {reason}"
        )
    return np.asarray(rows.toarray())


def number_distinct_rows(rows: Any) -> Ints:
    """Return a number for each of the `SparseRows`, which is the same for equal rows."""
    entries = np.column_stack([rows.indices, rows.data])
    entry_bytes = entries.tobytes()
    bytes_per_entry = entries.itemsize * entries.shape[1]
    boundaries = (bytes_per_entry * rows.indptr.astype(np.int64)).tolist()
    number_of_row: dict[bytes, int] = {}
    numbers = [
        number_of_row.setdefault(entry_bytes[start:stop], len(number_of_row))
        for start, stop in pairwise(boundaries)
    ]
    return np.array(numbers, dtype=np.int64)
