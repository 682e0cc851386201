"""The values of `model.transform`: distances that are learnt from the training rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from knnlab.methods.deferred import defer


@dataclass(frozen=True)
class Transform:
    """A learnt linear map of the scaled rows.

    `fit` takes a `TrainingSet` and the most axes that are wanted, or None for all, and returns a
    `LinearMap`. `config.dimensions` says how many axes each transform can have.
    """

    description: str
    fit: Callable[..., Any]


TRANSFORMS = {
    "none": Transform("no transform", defer("knnlab.preprocess.transforms", "fit_identity")),
    "pca": Transform(
        "principal component analysis", defer("knnlab.preprocess.transforms", "fit_pca")
    ),
    "top_features": Transform(
        "keeping the features with the highest ANOVA F",
        defer("knnlab.preprocess.transforms", "fit_top_features"),
    ),
    "lda": Transform(
        "linear discriminant analysis with Ledoit-Wolf shrinkage",
        defer("knnlab.preprocess.transforms", "fit_lda"),
    ),
    "logistic": Transform(
        "projection onto the coefficients of a logistic regression",
        defer("knnlab.preprocess.transforms", "fit_logistic"),
    ),
    "nca_diagonal": Transform(
        "a weight for each feature, learnt by neighbourhood components analysis",
        defer("knnlab.preprocess.transforms", "fit_nca_diagonal"),
    ),
    "nca": Transform(
        "neighbourhood components analysis", defer("knnlab.preprocess.transforms", "fit_nca")
    ),
    "nca_piecewise": Transform(
        "neighbourhood components analysis of a piecewise-linear encoding of each number",
        defer("knnlab.preprocess.transforms", "fit_nca_piecewise"),
    ),
}
