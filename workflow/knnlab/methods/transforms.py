"""The values of `model.transform`: distances that are learnt from the training rows."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from knnlab.methods.deferred import defer
from knnlab.methods.tasks import ALL_TASKS, LearningTask


@dataclass(frozen=True)
class Transform:
    """A learnt linear map of the scaled rows.

    `fit` takes a `TrainingSet` and the most axes that are wanted, or None for all, and returns a
    `LinearMap`. `config.dimensions` says how many axes each transform can have. It
    serves only those `tasks`. A transform that is not `is_learnt` has no map.
    """

    description: str
    fit: Callable[..., Any]
    tasks: tuple[LearningTask, ...] = ("classification",)
    is_learnt: bool = True


TRANSFORMS = {
    "none": Transform(
        "no transform",
        defer("knnlab.preprocess.transforms", "fit_identity"),
        ALL_TASKS,
        is_learnt=False,
    ),
    "slope": Transform(
        "taking the slope of each series",
        defer("knnlab.preprocess.transforms", "fit_identity"),
        ALL_TASKS,
        is_learnt=False,
    ),
    "pca": Transform(
        "principal component analysis", defer("knnlab.preprocess.transforms", "fit_pca"), ALL_TASKS
    ),
    "top_features": Transform(
        "keeping the features with the highest ANOVA F",
        defer("knnlab.preprocess.transforms", "fit_top_features"),
        ALL_TASKS,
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
    "gradient_diagonal": Transform(
        "a weight for each feature, from the size of the target's gradient along it",
        defer("knnlab.preprocess.transforms", "fit_gradient_diagonal"),
        ("regression",),
    ),
    "gradient": Transform(
        "stretching by the mean outer product of the target's gradients",
        defer("knnlab.preprocess.transforms", "fit_gradient"),
        ("regression",),
    ),
    "gradient_piecewise": Transform(
        "putting each number's quartiles at equal steps, with a weight from the target's gradient",
        defer("knnlab.preprocess.transforms", "fit_gradient_piecewise"),
        ("regression",),
    ),
    "ridge_regression": Transform(
        "projection onto the predictions of a ridge regression",
        defer("knnlab.preprocess.transforms", "fit_ridge_regression"),
        ("regression", "multilabel"),
    ),
}


def list_learnt(transforms: Iterable[str]) -> list[str]:
    """Return those of the transforms that learn a map from the training rows."""
    return [name for name in transforms if TRANSFORMS[name].is_learnt]
