"""The values of `model.scaling`: how numeric columns are centred and scaled."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from knnlab.methods.deferred import defer


@dataclass(frozen=True)
class Scaling:
    """A way to scale numbers.

    `fit` takes the `ColumnStatistics` of the training rows, and returns each column's
    centre and scale. As it sees nothing but those statistics, it serves leave-one-out too. A
    scaling that takes nothing from the training rows is not `is_learnt`.
    """

    description: str
    fit: Callable[..., Any]
    is_learnt: bool = True


SCALINGS = {
    "zscore": Scaling(
        "standardized to zero mean and unit variance",
        defer("knnlab.preprocess.scaling", "fit_zscore"),
    ),
    "minmax": Scaling(
        "rescaled by their minimum and maximum", defer("knnlab.preprocess.scaling", "fit_minmax")
    ),
    "robust": Scaling(
        "centred on the median and divided by the interquartile range",
        defer("knnlab.preprocess.scaling", "fit_robust"),
    ),
    "none": Scaling(
        "not scaled", defer("knnlab.preprocess.scaling", "fit_identity"), is_learnt=False
    ),
    "series": Scaling(
        "z-normalized within each series",
        defer("knnlab.preprocess.scaling", "fit_identity"),
        is_learnt=False,
    ),
}
