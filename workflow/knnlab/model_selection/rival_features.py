"""The features as the rivals see them: standardized numbers, and a 0/1 column for each category."""

import numpy as np

from knnlab.arrays import sparse
from knnlab.arrays.column_types import ColumnTypes
from knnlab.arrays.types import Floats, Matrix, is_sparse, to_dense
from knnlab.preprocess.encoding import encode, encode_compactly
from knnlab.preprocess.scaling import Scaler
from knnlab.preprocess.zeros import count_nonzero, find_used_columns, take_columns

_LARGEST_VALUE = 1e30  # A forest works in float32.
_MOST_DENSE_CELLS = 10**7
_FEWEST_CELLS_PER_ENTRY = 10  # Only a table with so many cells for each non-zero stays sparse.
_METRIC_FOR_ONE_HOT = "chebyshev"  # Under it, a category is encoded as 0 or 1.


def standardize(
    train: Matrix, test: Matrix, types: ColumnTypes, scaler: Scaler
) -> tuple[Matrix, Matrix]:
    """Encode the training and test rows, without the columns that are zero in all training rows.

    Logistic regression's solver stops early, at a point that depends on the centring. So every
    column is centred, except that sparse rows keep their zeros in columns that are mostly zero.
    """
    if _stays_sparse(train, types):
        numeric = types.is_numeric
        is_centred = 2 * count_nonzero(train)[numeric] > train.shape[0]
        offsets = np.where(is_centred, scaler.centre[numeric] / scaler.scale[numeric], 0)
        train = _encode_sparse(train, types, scaler, offsets)
        test = _encode_sparse(test, types, scaler, offsets)
    else:
        train = encode_compactly(to_dense(train), types, scaler, _METRIC_FOR_ONE_HOT)
        test = encode_compactly(to_dense(test), types, scaler, _METRIC_FOR_ONE_HOT)
    used = find_used_columns(train)
    return _clip_to_float32(take_columns(train, used)), _clip_to_float32(take_columns(test, used))


def _stays_sparse(train: Matrix, types: ColumnTypes) -> bool:
    """Return whether the rivals get sparse rows: for text, and for a large table of mostly zeros.

    It goes by the values and not by how they are stored, so that both forms give one model.
    """
    n_cells = train.shape[0] * train.shape[1]
    most_dense = max(_MOST_DENSE_CELLS, _FEWEST_CELLS_PER_ENTRY * count_nonzero(train).sum())
    return types.is_text or n_cells > most_dense


def _encode_sparse(rows: Matrix, types: ColumnTypes, scaler: Scaler, offsets: Floats) -> Matrix:
    """Return scaled sparse rows, with `offsets` subtracted from their numeric columns."""
    if not is_sparse(rows):
        rows = sparse.to_sparse_rows(rows)
        filled = np.where(np.isnan(rows.data), scaler.fill[rows.indices], rows.data)
        rows = sparse.replace_values(rows, filled)
    encoded = encode(rows, types, scaler, _METRIC_FOR_ONE_HOT)
    if not offsets.any():
        return encoded
    offset_row = sparse.to_sparse_rows(np.pad(offsets, (0, encoded.shape[1] - len(offsets)))[None])
    return sparse.to_sparse_rows(encoded - offset_row[np.zeros(len(encoded), dtype=np.intp)])


def _clip_to_float32(rows: Matrix) -> Matrix:
    """Clip the values to float32's range and narrow the indices to 32 bits, as a forest needs."""
    values = rows.data if is_sparse(rows) else rows
    values.clip(-_LARGEST_VALUE, _LARGEST_VALUE, out=values)
    if is_sparse(rows):
        rows.indices = rows.indices.astype(np.int32)
        rows.indptr = rows.indptr.astype(np.int32)
    return rows
