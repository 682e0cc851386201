"""Making a table's columns of arrays."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knnlab.arrays.types import Matrix, is_sparse
from knnlab.io.table import Cells, Column, SparseColumn, Table, format_stored_number
from knnlab.limits import FEWEST_SPARSE_CELLS

Array = NDArray[Any]


def format_cell(value: object) -> str:
    """Return a Python value as the text of a cell."""
    if value is None:
        return ""
    return format_stored_number(value) if isinstance(value, float) else str(value)


def make_column(header: str, values: Array) -> Column:
    """Return the column of `values` (rows,): numbers if they are such, and otherwise text."""
    if values.dtype.kind in "iuf":
        return Column(header, values.astype(np.float32) if values.dtype == np.float16 else values)
    if values.dtype.kind == "b":
        return Column(header, values.astype(np.uint8))
    if values.dtype.kind == "S":
        values = np.char.decode(values, "utf-8")
    return Column(header, Cells.of(map(format_cell, values.tolist())))


def split_vectors(header: str, values: Array) -> list[Column]:
    """Return a column for each element of the vectors in `values` (rows, ...)."""
    elements = np.asfortranarray(values.reshape(len(values), -1)).T
    return [
        replace(make_column(f"{header}_{number}" if header else "", element), vector=header)
        for number, element in enumerate(elements, 1)
    ]


def stack_vectors(cells: Iterable[object]) -> Array | None:
    """Return an array (cells, ...) if each cell holds several numbers, all in one shape."""
    vectors: list[Array] = []
    for cell in cells:
        if not isinstance(cell, np.ndarray | list | tuple):
            return None
        vector = np.asarray(cell).squeeze()
        vectors.append(vector)
        if vector.size < 2 or vector.dtype.kind not in "biuf" or vector.shape != vectors[0].shape:
            return None
    return np.array(vectors) if vectors else None


def split_field(header: str, values: Array) -> list[Column]:
    """Return a record array's field as one column, or as several if each row holds a vector."""
    vectors = stack_vectors(values) if values.dtype == object and values.ndim == 1 else values
    if vectors is not None and vectors.size > len(vectors):
        return split_vectors(header, vectors)
    return [make_column(header, values.ravel())]


def split_matrix(matrix: Matrix) -> list[Column]:
    """Return the unnamed columns of a dense or sparse matrix."""
    matrix = densify_if_small(matrix)
    if is_sparse(matrix):
        from knnlab.arrays.sparse import to_sparse_rows

        matrix = to_sparse_rows(matrix).tocsc()
        return [SparseColumn("", matrix, position) for position in range(matrix.shape[1])]
    return [make_column("", column) for column in np.asfortranarray(matrix).T]


def make_series_table(file: str, rows: Array, n_channels: int) -> Table:
    """Return the table of time series that are laid out as in `arrays.series`."""
    columns = []
    for position, values in enumerate(np.asfortranarray(rows).T):
        point, channel = divmod(position, n_channels)
        name = f"t{point + 1}" if n_channels == 1 else f"t{point + 1}_channel{channel + 1}"
        columns.append(make_column(name, values))
    return Table(file, columns, has_header=False, is_matrix=True, n_channels=n_channels)


def densify_if_small(matrix: Matrix) -> Matrix:
    """Return a sparse matrix dense if it has few cells, or is one column, as labels are."""
    if not is_sparse(matrix):
        return matrix
    is_one_column = min(matrix.shape) == 1 < matrix.shape[0]
    if math.prod(matrix.shape) >= FEWEST_SPARSE_CELLS and not is_one_column:
        return matrix
    from knnlab.arrays.sparse import to_sparse_rows

    return to_sparse_rows(matrix).toarray()
