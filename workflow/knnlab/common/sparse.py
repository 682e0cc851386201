"""Rows that are mostly zeros. Only what meets such rows imports this, as SciPy is slow to load."""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from knnlab.common.errors import KnnlabError
from knnlab.common.limits import MOST_DENSE_CELLS
from knnlab.common.types import Floats, Ints, Numbers


class SparseRows(sparse.csr_array):
    """With a length, as dense rows have. Columns rise within a row, and no zero is stored."""

    def __len__(self) -> int:
        return int(self.shape[0])


def rows_of(matrix: Any) -> Any:
    """A copy of any sparse or dense matrix. One from outside may hold any indices at all."""
    if getattr(matrix, "format", None) in ("csr", "csc"):
        matrix.check_format()
    rows = SparseRows(matrix, dtype=np.float64, copy=True)
    if not rows.has_sorted_indices and rows.nnz > rows.shape[1]:
        rows = SparseRows(rows.tocsc())  # There and back is quicker than sorting.
    rows.sum_duplicates()
    rows.eliminate_zeros()
    return rows


def with_values(rows: Any, values: Floats) -> Any:
    """The same places with other values."""
    changed = SparseRows((values, rows.indices, rows.indptr), shape=rows.shape)
    return changed if values.all() else rows_of(changed)


def stacked(pieces: list[Any], side_by_side: bool = False) -> Any:
    join = sparse.hstack if side_by_side else sparse.vstack
    return rows_of(join([sparse.csr_array(piece) for piece in pieces], format="csr"))


def row_numbers(rows: Any) -> Ints:
    """The row of each stored value."""
    return np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))


def unit_rows(rows: Any) -> Any:
    """Each with a length of 1, unless it is all zeros."""
    counts, values = np.diff(rows.indptr), rows.data
    starts, counts = rows.indptr[:-1][counts > 0], counts[counts > 0]
    with np.errstate(over="ignore"):
        squares = np.add.reduceat(np.square(values), starts)
    if not ((squares > 1e-200) & (squares < 1e200)).all():
        values = values / np.repeat(np.maximum.reduceat(np.abs(values), starts), counts)
        squares = np.add.reduceat(np.square(values), starts)
    return with_values(rows, values / np.repeat(np.sqrt(squares), counts))


def densified(rows: Any, reason: str) -> Numbers:
    """`reason` says what needs them dense, and what to do without."""
    if rows.shape[0] * rows.shape[1] > MOST_DENSE_CELLS:
        raise KnnlabError(
            f"These sparse rows would take {rows.shape[0] * rows.shape[1]:,} cells as a dense "
            f"table, over the limit of {MOST_DENSE_CELLS:,}. {reason}"
        )
    return np.asarray(rows.toarray())


def distinct(rows: Any) -> Ints:
    """For each row a number, equal for equal rows."""
    entries = np.column_stack([rows.indices, rows.data]).tobytes()
    ends, seen = (16 * rows.indptr.astype(np.int64)).tolist(), dict[bytes, int]()
    return np.array(
        [seen.setdefault(entries[a:b], len(seen)) for a, b in pairwise(ends)],
        dtype=np.int64,
    )
