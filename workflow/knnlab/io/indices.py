"""Columns that are named by their index, as those of a LIBSVM file are.

Such a file may span millions of indices and use few of them. Only the used ones then get a column.
"""

import re
from collections.abc import Iterable

import numpy as np

from knnlab.arrays.types import Matrix
from knnlab.io.table import Column, SparseColumn

_NAME = re.compile(r"feature_(0|[1-9]\d{0,8})")


def name_index(index: int) -> str:
    """Return the name of the feature with that index."""
    return f"feature_{index}"


def parse_indices(names: Iterable[str]) -> list[int]:
    """Return the indices of those names that have one, such as 7 of feature_7."""
    matches = map(_NAME.fullmatch, names)
    return [int(match[1]) for match in matches if match]


def select_columns(rows: Matrix, required: list[int], first_index: int = 0) -> list[Column]:
    """Return a sparse column for each index that the rows use or that is `required`.

    The first column of the sparse matrix `rows` has the index `first_index`.
    """
    from knnlab.arrays.sparse import SparseRows, to_sparse_rows

    rows = to_sparse_rows(rows)
    entry_indices = rows.indices + first_index
    indices = np.union1d(entry_indices, np.array(required, dtype=np.int64))
    entries = (rows.data, np.searchsorted(indices, entry_indices), rows.indptr)
    matrix = SparseRows(entries, shape=(len(rows), len(indices))).tocsc()
    return [
        SparseColumn(name_index(index), matrix, position)
        for position, index in enumerate(indices.tolist())
    ]
