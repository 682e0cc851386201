"""Rows that are mostly zeros. Only what meets such rows imports this, as SciPy is slow to load."""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from knnlab.arrays.types import Floats, Ints, Numbers
from knnlab.errors import KnnlabError
from knnlab.limits import MOST_DENSE_CELLS


class SparseRows(sparse.csr_array):
    """With a length, as dense rows have. Columns rise within a row, and no zero is stored."""

    def __len__(self) -> int:
        return int(self.shape[0])


def to_sparse_rows(matrix: Any) -> Any:
    """A copy of any sparse or dense matrix. One from outside may hold any indices at all."""
    if getattr(matrix, "format", None) in ("csr", "csc"):
        matrix.check_format()
    rows = SparseRows(matrix, dtype=np.float64, copy=True)
    if not rows.has_sorted_indices and rows.nnz > rows.shape[1]:
        rows = SparseRows(rows.tocsc())  # There and back is quicker than sorting.
    rows.sum_duplicates()
    rows.eliminate_zeros()
    return rows


def replace_values(rows: Any, values: Floats) -> Any:
    """The same places with other values."""
    changed = SparseRows((values, rows.indices, rows.indptr), shape=rows.shape)
    return changed if values.all() else to_sparse_rows(changed)


def stack(pieces: list[Any], side_by_side: bool = False) -> Any:
    join = sparse.hstack if side_by_side else sparse.vstack
    return to_sparse_rows(join([sparse.csr_array(piece) for piece in pieces], format="csr"))


def find_row_of_entries(rows: Any) -> Ints:
    """The row of each stored value."""
    return np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))


def normalize_rows(rows: Any) -> Any:
    """Each with a length of 1, unless it is all zeros."""
    counts, values = np.diff(rows.indptr), rows.data
    starts, counts = rows.indptr[:-1][counts > 0], counts[counts > 0]
    with np.errstate(over="ignore"):
        squares = np.add.reduceat(np.square(values), starts)
    if not ((squares > 1e-200) & (squares < 1e200)).all():
        values = values / np.repeat(np.maximum.reduceat(np.abs(values), starts), counts)
        squares = np.add.reduceat(np.square(values), starts)
    return replace_values(rows, values / np.repeat(np.sqrt(squares), counts))


def densify(rows: Any, reason: str) -> Numbers:
    """`reason` says what needs them dense, and what to do without."""
    if rows.shape[0] * rows.shape[1] > MOST_DENSE_CELLS:
        raise KnnlabError(
            f"These sparse rows would take {rows.shape[0] * rows.shape[1]:,} cells as a dense "
            f"table, over the limit of {MOST_DENSE_CELLS:,}. {reason}"
        )
    return np.asarray(rows.toarray())


def number_distinct_rows(rows: Any) -> Ints:
    """For each row a number, equal for equal rows."""
    entries = np.column_stack([rows.indices, rows.data]).tobytes()
    ends, seen = (16 * rows.indptr.astype(np.int64)).tolist(), dict[bytes, int]()
    return np.array(
        [seen.setdefault(entries[a:b], len(seen)) for a, b in pairwise(ends)],
        dtype=np.int64,
    )
