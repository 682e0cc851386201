"""Checking that the rows of a search hold only finite numbers."""

import numpy as np

from knnlab.arrays.types import Matrix, is_sparse
from knnlab.errors import KnnlabError
from knnlab.search.parallel import ParallelMap, map_row_chunks


def find_largest_magnitude(rows: Matrix, name: str, parallel_map: ParallelMap = map) -> float:
    """Return the largest absolute value in dense or sparse `rows`.

    If any value is NaN or infinite, raise a `KnnlabError` that calls the rows `name`.
    """
    if is_sparse(rows):
        largest = float(np.abs(rows.data).max(initial=0))
        if not np.isfinite(largest):
            raise KnnlabError(
                f"{name} holds NaN or an infinite value. Distances need finite numbers."
            )
        return largest

    def find_extremes(chunk: slice) -> list[float]:
        return [rows[chunk].max(), -rows[chunk].min()]

    largest = float(np.max(map_row_chunks(parallel_map, find_extremes, *rows.shape), initial=0))
    if not np.isfinite(largest):
        row, column = np.argwhere(~np.isfinite(rows))[0]
        kind = "NaN" if np.isnan(rows[row, column]) else "infinite"
        raise KnnlabError(
            f"{name}[{row}, {column}] is {kind}. Distances need finite numbers: "
            "fill or remove such values first."
        )
    return largest
