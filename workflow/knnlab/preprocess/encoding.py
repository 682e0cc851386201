"""Encoding features as the points between which distances are measured.

The encoded columns are the scaled numbers, followed by a one-hot column for each category code.
"""

import numpy as np

from knnlab.arrays.column_types import ColumnTypes
from knnlab.arrays.types import Floats, Matrix, Numbers, is_sparse
from knnlab.backend.threads import run_on_threads
from knnlab.methods.metrics import MetricSpec, get_metric
from knnlab.preprocess.scaling import Scaler, has_missing

_CELLS_IN_CACHE = 2**17
# With more one-hot columns than this, sparse rows take less memory and are searched faster.
_MOST_DENSE_CATEGORIES = 400
_MOST_DENSE_CATEGORIES_PER_FEATURE = 30


def encode(
    features: Matrix, types: ColumnTypes, scaler: Scaler, metric: str | MetricSpec, threads: int = 1
) -> Matrix:
    """Scale the numbers and one-hot encode the categories. Sparse rows stay sparse if they can."""
    traits = get_metric(metric)
    one_hot = traits.one_hot
    if one_hot is None:  # The categories' codes stay as they are.
        types = ColumnTypes.for_numbers(len(types))
    has_only_numbers = not (types.n_categories.any() or types.is_text)
    if traits.compares == "values" and has_only_numbers and not has_missing(features):
        return features  # Bits stay bytes, which as floats would take 8 times the memory.
    one_hot = one_hot or 1.0
    if not is_sparse(features):
        return _encode_dense(features, types, scaler, one_hot, threads)
    from knnlab.arrays.sparse import densify
    from knnlab.preprocess import sparse_scaling

    if types.is_text:
        return sparse_scaling.weigh_terms(features, scaler.scale)
    if scaler.centre.any() and not traits.ignores_offsets:
        reason = "Scaling for this metric makes them dense. Set model.scaling: none."
        return encode(densify(features, reason), types, scaler, metric, threads)
    return sparse_scaling.encode_uncentred(features, types, scaler.scale, one_hot)


def encode_compactly(
    features: Matrix, types: ColumnTypes, scaler: Scaler, metric: str | MetricSpec, threads: int = 1
) -> Matrix:
    """Encode as `encode` does, but as sparse rows if the categories take very many columns."""
    traits = get_metric(metric)
    if is_sparse(features) or not (traits.is_norm and has_many_categories(types)):
        return encode(features, types, scaler, metric, threads)
    from knnlab.preprocess.sparse_scaling import append_one_hot

    numeric = types.is_numeric
    numbers = np.empty((len(features), 0))
    if numeric.any():
        numeric_types = ColumnTypes.for_numbers(int(numeric.sum()))
        numbers = encode(features[:, numeric], numeric_types, scaler.take(numeric), metric, threads)
    n_categories = types.n_categories[~numeric]
    return append_one_hot(numbers, features[:, ~numeric], n_categories, traits.one_hot or 1.0)


def has_many_categories(types: ColumnTypes) -> bool:
    """Return whether the one-hot columns are so many that they are better kept sparse."""
    most_dense = _MOST_DENSE_CATEGORIES + _MOST_DENSE_CATEGORIES_PER_FEATURE * len(types)
    return bool(types.n_categories.sum() > most_dense)


def _encode_dense(
    features: Numbers, types: ColumnTypes, scaler: Scaler, one_hot: float, threads: int
) -> Floats:
    has_categories = bool(types.n_categories.any())
    numeric = np.flatnonzero(types.is_numeric) if has_categories else slice(None)
    fill, centre, scale = scaler.fill[numeric], scaler.centre[numeric], scaler.scale[numeric]
    n_numeric = len(fill)
    if has_categories:
        encoded = np.zeros((len(features), types.n_encoded))
    else:
        encoded = np.empty((len(features), n_numeric))
    step = max(1, _CELLS_IN_CACHE // features.shape[1])

    def scale_rows(start: int) -> None:
        numbers = encoded[start : start + step, :n_numeric]
        numbers[:] = features[start : start + step, numeric]
        if features.dtype.kind == "f":
            is_missing = np.isnan(numbers)
            if is_missing.any():
                np.copyto(numbers, fill, where=is_missing)
        with np.errstate(over="ignore"):  # The search refuses any value that overflows.
            numbers -= centre
            numbers /= scale

    run_on_threads(range(0, len(encoded), step), scale_rows, threads)
    first_column = n_numeric
    for feature in np.flatnonzero(types.n_categories):
        codes = features[:, feature].astype(np.intp)
        encoded[np.arange(len(encoded)), first_column + codes] = one_hot
        first_column += types.n_categories[feature]
    return encoded
