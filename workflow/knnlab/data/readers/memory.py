"""A DataFrame or an array that a Python caller holds."""

import numpy as np
import pandas as pd

from knnlab.common.errors import KnnlabError
from knnlab.common.types import Matrix, is_sparse
from knnlab.data.readers.matrices import columns_of, matrix_table
from knnlab.data.table import Table


def to_table(rows: object) -> Table:
    if isinstance(rows, pd.DataFrame):
        has_header = not isinstance(rows.columns, pd.RangeIndex)
        columns = []
        for name, values in rows.items():
            plain = isinstance(values.dtype, np.dtype) and values.dtype.kind in "iuf"
            cells = (
                values.to_numpy()
                if plain
                else values.astype(object).where(values.notna(), None).to_numpy()
            )
            columns += columns_of(str(name).strip() if has_header else "", cells)
        return Table("the DataFrame", columns, has_header, is_matrix=True, parsed_mark=".")
    matrix: Matrix = (
        rows if isinstance(rows, np.ndarray) or is_sparse(rows) else np.array(rows, dtype=object)
    )
    if matrix.ndim == 1 and len(matrix) and all(isinstance(cell, str) for cell in matrix):
        matrix = matrix[:, None]  # Documents.
    if matrix.ndim != 2:
        raise KnnlabError(
            f"The rows have shape {matrix.shape}, but must be 2-D: (rows, features). "
            "Put a single row in a list."
        )
    return matrix_table("the array", matrix)
