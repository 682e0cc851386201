"""Checking precomputed distances, and giving them the form that `search.precomputed` describes."""

import numpy as np

from knnlab.arrays.types import Floats, Matrix, is_sparse
from knnlab.errors import KnnlabError
from knnlab.text.phrases import format_count

_ROUNDING = 1e-6  # A distance within this share of the largest may be a 0 that was rounded.


def encode_distances(distances: Matrix, source: str) -> Floats:
    """Check rows of distances to the training rows, and append each row's position.

    `source` names the rows in an error.
    """
    if is_sparse(distances):
        raise KnnlabError(
            f"{source}: precomputed distances cannot be sparse, where a missing one counts as 0. "
            "Give every distance."
        )
    rows = np.column_stack([distances, np.arange(len(distances), dtype=np.float64)])
    values = rows[:, :-1]
    _refuse_cells(~np.isfinite(values), "is missing or infinite. Give every distance.", source)
    _refuse_cells(
        values < -_ROUNDING * values.max(initial=0),
        "is negative, which no distance is. If these are similarities, convert them, as by 1 - s.",
        source,
    )
    np.maximum(values, 0, out=values)
    return rows


def check_square(n_rows: int, n_columns: int, source: str) -> None:
    """Raise an error unless the training rows have one distance to each of themselves."""
    if n_rows != n_columns:
        raise KnnlabError(
            f"{source}: precomputed distances must be a square matrix, but there are "
            f"{format_count(n_rows, 'row')} and {format_count(n_columns, 'column')} of distances. "
            "Give each row its distance to every row, and its label in a further column or in a "
            "labels_file."
        )


def zero_diagonal(rows: Floats, source: str) -> None:
    """Set the encoded training rows' distances to themselves to 0, or stop if they are far off."""
    values = rows[:, :-1]
    check_square(len(values), values.shape[1], source)
    diagonal = values.diagonal()
    is_off = diagonal > _ROUNDING * values.max()
    if not is_off.any():
        np.fill_diagonal(values, 0)
        _refuse_triangle(values, source)
        return
    if 2 * (diagonal > values.mean(axis=1)).sum() > len(values):
        raise KnnlabError(
            f"{source}: these look like similarities, since the value between a row and itself is "
            "high, where a distance is 0. Convert them, as by 1 - s."
        )
    raise KnnlabError(
        f"{source}: the distance from row {is_off.argmax() + 1} to itself is not 0. Put the "
        "columns in the order of the rows, and name the label's column in data.label."
    )


def _refuse_triangle(values: Floats, source: str) -> None:
    """Raise an error if all the distances on just one side of the diagonal are 0."""
    has_lower = any(row[:position].any() for position, row in enumerate(values))
    has_upper = any(row[position:].any() for position, row in enumerate(values))
    if has_lower != has_upper:
        raise KnnlabError(
            f"{source}: every distance {'above' if has_lower else 'below'} the diagonal is 0, so "
            "this is half a matrix. Fill in the other half, as by adding its transpose."
        )


def _refuse_cells(is_wrong: Matrix, problem: str, source: str) -> None:
    if is_wrong.any():
        row, column = np.argwhere(is_wrong)[0] + 1
        raise KnnlabError(
            f"{source}: the distance from row {row} to training row {column} {problem}"
        )
