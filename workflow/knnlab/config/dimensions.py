"""How many axes each transform can give, and which numbers of them are tried by default."""

from knnlab.config.presets import DataShape
from knnlab.limits import MOST_GRADIENT_COLUMNS, MOST_RAMPS, WIDE_TABLE_COLUMNS
from knnlab.methods.candidates import Dimensions

# The numbers of axes to try for each transform. The other transforms keep all their axes.
_DEFAULTS = {"pca": [2, 5, 10, 20, 50, 100], "top_features": [1, 2, 3, 5, 10, 30, 100]}
_DEFAULTS_FOR_TEXT = {"pca": [50, 100, 200], "top_features": [300, 1000, 3000]}
_TOP_FEATURES_OF_WIDE_TABLE: list[Dimensions] = [10, 30, 100]


def count_most_axes(transform: str, shape: DataShape) -> int:
    """Return the largest number of axes that a transform can give in every CV fold."""
    n_columns = shape.columns.n_columns
    rank = max(1, shape.min_fold_rows - 1)
    # A wide table is reduced to its principal components before `lda` and `nca`.
    n_reduced = min(WIDE_TABLE_COLUMNS, rank) if n_columns > WIDE_TABLE_COLUMNS else n_columns
    is_narrowed = n_columns > MOST_GRADIENT_COLUMNS
    limits = {
        "pca": min(n_columns, rank),
        "lda": min(shape.n_classes - 1, n_reduced),
        "logistic": shape.n_classes if shape.n_classes > 2 else 1,
        "nca_diagonal": min(n_columns, WIDE_TABLE_COLUMNS),
        "nca": n_reduced,
        "gradient_diagonal": min(n_columns, MOST_GRADIENT_COLUMNS),
        "gradient_piecewise": min(n_columns, MOST_GRADIENT_COLUMNS),
        "gradient": min(n_columns, MOST_GRADIENT_COLUMNS, rank if is_narrowed else n_columns),
        "ridge_regression": min(max(1, len(shape.class_sizes)), WIDE_TABLE_COLUMNS),
        # This transform first expands each numeric column into piecewise-linear terms, or ramps.
        "nca_piecewise": min(shape.n_ramps, MOST_RAMPS),
    }
    return limits.get(transform, n_columns)


def list_defaults(transform: str, shape: DataShape) -> list[Dimensions]:
    """Return the values of `model.dimensions` to try where it is unset. None stands for all."""
    if transform not in _DEFAULTS:
        return [None]
    most_axes = count_most_axes(transform, shape)
    if shape.kind != "text" and transform == "top_features" and most_axes > WIDE_TABLE_COLUMNS:
        return list(_TOP_FEATURES_OF_WIDE_TABLE)
    sizes = _DEFAULTS_FOR_TEXT[transform] if shape.kind == "text" else _DEFAULTS[transform]
    return list(dict.fromkeys(min(size, most_axes) for size in sizes))


def is_possible(dimensions: Dimensions, transform: str, shape: DataShape) -> bool:
    """Return whether a transform can give that many axes. Only `pca` takes a share of variance."""
    if isinstance(dimensions, float):
        return transform == "pca"
    return dimensions is None or dimensions <= count_most_axes(transform, shape)
