"""How many axes each transform can give, and how many are tried by default."""

from knnlab.config.presets import Shape
from knnlab.limits import MOST_RAMPS, WIDE_TABLE_COLUMNS

Dimensions = int | float | None


def most(transform: str, shape: Shape) -> int:
    columns, classes, spanned = shape.columns, shape.n_classes, max(1, shape.rows - 1)
    narrowed = min(WIDE_TABLE_COLUMNS, spanned) if columns > WIDE_TABLE_COLUMNS else columns
    return {
        "pca": min(columns, spanned),
        "lda": min(classes - 1, narrowed),
        "logistic": classes if classes > 2 else 1,
        "nca_diagonal": min(columns, WIDE_TABLE_COLUMNS),
        "nca": narrowed,
        "nca_piecewise": min(columns + 3 * shape.numbers, MOST_RAMPS),
    }.get(transform, columns)


def usual(transform: str, shape: Shape) -> list[Dimensions]:
    """None is all."""
    limit = most(transform, shape)
    if transform == "top_features" and limit > WIDE_TABLE_COLUMNS and shape.kind != "text":
        return [10, 30, 100]
    if transform in ("pca", "top_features") and shape.kind == "text":
        sizes = [50, 100, 200] if transform == "pca" else [300, 1000, 3000]
        return list(dict.fromkeys(min(own, limit) for own in sizes))
    steps = {"pca": [2, 5, 10, 20, 50, 100], "top_features": [1, 2, 3, 5, 10, 30, 100]}
    return (
        list(dict.fromkeys(min(own, limit) for own in steps[transform]))
        if transform in steps
        else [None]
    )


def is_possible(dimensions: Dimensions, transform: str, shape: Shape) -> bool:
    if isinstance(dimensions, float):
        return transform == "pca"
    return dimensions is None or dimensions <= most(transform, shape)
