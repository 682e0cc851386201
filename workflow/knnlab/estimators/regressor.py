"""`knnlab.KNNRegressor`, for a number in each row."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.utils import column_or_1d
from sklearn.utils.validation import check_array, check_is_fitted

from knnlab.arrays.types import Floats, Numbers
from knnlab.errors import KnnlabError
from knnlab.estimators.base import BaseKNN
from knnlab.limits import LARGEST_TARGET
from knnlab.targets.make import make_target
from knnlab.targets.target import Target


class KNNRegressor(RegressorMixin, BaseKNN):  # type: ignore[misc]
    """Exact k-nearest-neighbour regression, which scales inside each fold and tunes itself.

    The parameters from `k` to `encoder` are the config's `model` keys, and None stands for
    a key's default. Each takes one value or a list. Cross-validation selects among all the
    combinations, with one search in each fold for all the values of k and all the estimates.
    MATLAB's and scikit-learn's names for values, such as "cityblock" and "distance", are accepted.
    `fit`, `kneighbors`, `explain`, `novelty` and `save` are those of `KNNClassifier`.

    Parameters
    ----------
    k : int, list, range, "first:step:last" or "sqrt", default: the odd numbers up to 21
        The number of neighbours.
    weights : {"uniform", "inverse", "inverse_square", "triangular", "softmax"}
        How a neighbour's vote depends on its distance. By default "uniform" and "inverse_square".
    scaling : {"zscore", "minmax", "robust", "none", "series"}
        How numbers are scaled. By default "zscore", and "none" too if most values are 0.
        Series are not scaled by default, and "series" z-normalizes each.
    metric : str or callable
        The distance: "euclidean", "manhattan", "chebyshev", "cosine", "minkowski", "mahalanobis",
        "correlation", "spearman", "hamming", "jaccard", "dtw" or "precomputed". By default it is
        "euclidean", but "cosine" for documents, "dtw" for series and "jaccard" for bit strings.
        A function gets two rows after `scaling`, and returns their distance.
    max_distance : float
        Neighbours beyond this distance, in scaled units, have no vote unless they are the nearest.
    distance_ties : {"share", "first"}
        Whether the rows at the k-th distance share the remaining votes, or the earliest take them.
    estimate : {"mean", "median", "linear"}, default="mean"
        How the neighbours' numbers are combined. "linear" fits a plane to them.
    ridge : float, default=0.1
        How far "linear" shrinks the plane's slope, relative to the neighbours' mean variance.
    linear_weights : str
        The weights of "linear", if they are not `weights`.
    transform : {"none", "pca", "top_features", "gradient", "gradient_diagonal", ...}
        A distance to learn in each fold; also "gradient_piecewise" and "ridge_regression". Read it
        back with `get_params`, as it is not an attribute.
    dimensions : int, float or "all"
        How many axes a transform keeps. For "pca" it may be a share of the variance.
    temperature : float, default=1
        What "softmax" divides the distances by.
    terms : {"words", "word_pairs", "characters"}
        The terms that are counted in documents. If it is set, columns of text are documents
        however short or repetitive they are.
    transform_metric : str
        The metric after a transform, if it is not `metric`.
    p : float, default=2
        The exponent of "minkowski".
    window : float
        How far "dtw" may warp, as a share of the length, where 1 is no limit. By default eight
        windows from 0 to 0.25 are tried.
    encoder : str or path
        A pretrained model that turns documents or images into vectors: "default", a Hugging Face
        model's name, or a folder. It needs the extra `encoders`. The metric is then "cosine".
    series : bool
        Whether each row is a time series. It is implied by "dtw", and by a 3-D array. The
        `transform` "slope" then takes each one's derivative.
    preset : {"textbook", "auto"}
        What the keys that are None stand for. "auto" learns the distance.
    cv : int, "loo", a scikit-learn splitter, or a list of (train, test), default=5
        A number gives folds stratified on quantiles of y. They keep `groups`, or else duplicate
        rows, together.
    scoring : {"rmse", "mae", "r2"}, default="rmse"
        The score that cross-validation selects by. "neg_root_mean_squared_error",
        "neg_mean_squared_error" and "neg_mean_absolute_error" are negated, as in scikit-learn.
    rule : {"best", "one_se"}, default="best"
        "one_se" takes the largest k within one standard error of the best.
    blend : int
        How many ensemble members to select and average.
    race : bool
        Whether, from 3,000 rows, the distances are first tried on one fold. "auto" sets it, and
        `cv_results_` then has only the candidates that went on.
    coverage : float
        The share of rows whose `predict_interval` is to hold their number, such as 0.9.
    random_state : int, default=7
        The seed of the folds.
    n_jobs : int
        The number of threads, which changes no result. None or -1 uses all the cores.

    Attributes
    ----------
    best_params_ : dict
        The selected value of each `model` key; of an ensemble, those of its first member.
    best_score_ : float
        That candidate's score on all the out-of-fold predictions, or NaN without cross-validation.
    cv_results_ : dict
        Every candidate's `params`, `mean_test_score`, `se_test_score` and `rank_test_score`.
    blend_ : list of dict
        The keys of every ensemble member.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from knnlab import KNNRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = KNNRegressor(k=[10, 20, 40], estimate=["mean", "linear"]).fit(X[:400], y[:400])
    >>> model.score(X[400:], y[400:]) > 0.5
    True
    """

    def __init__(
        self,
        k: Any = None,
        *,
        weights: Any = None,
        scaling: Any = None,
        metric: Any = None,
        max_distance: Any = None,
        distance_ties: Any = None,
        estimate: Any = None,
        ridge: Any = None,
        linear_weights: Any = None,
        transform: Any = None,
        dimensions: Any = None,
        temperature: Any = None,
        terms: Any = None,
        transform_metric: Any = None,
        p: Any = None,
        window: Any = None,
        encoder: Any = None,
        series: bool | None = None,
        preset: str | None = None,
        cv: Any = 5,
        scoring: str | None = None,
        rule: str = "best",
        blend: int | None = None,
        race: bool | None = None,
        coverage: float | None = None,
        random_state: int | None = 7,
        n_jobs: int | None = None,
    ) -> None:
        self._store_parameters(locals())

    def _encode_labels(self, y: Any) -> tuple[Target, Numbers]:
        column = column_or_1d(y, warn=True)
        if pd.isna(column).any():
            raise KnnlabError("y has missing labels (NaN). Leave those rows out.")
        if column.dtype.kind in "mM":
            raise KnnlabError("y holds dates or durations. Convert them to numbers, such as days.")
        numbers = check_array(column, ensure_2d=False, dtype=np.float64, copy=True, input_name="y")
        if np.abs(numbers).max() > LARGEST_TARGET:
            raise KnnlabError(f"y has values over {LARGEST_TARGET:g}. Use a larger unit.")
        return make_target("regression", []), numbers

    def predict(self, X: Any) -> Floats:
        """Predict the number of each row.

        Parameters
        ----------
        X : rows, as for `fit`

        Returns
        -------
        y_pred : ndarray of shape (n_rows,)
            The estimates.
        """
        return np.asarray(self._predict_rows(X)[0].y_pred)

    def predict_interval(self, X: Any) -> Floats:
        """Return each row's conformal interval. The estimator needs a `coverage`.

        Parameters
        ----------
        X : rows, as for `fit`

        Returns
        -------
        bounds : ndarray of shape (n_rows, 2)
            The lower and the upper end. They are farther apart where the neighbours disagree.
        """
        check_is_fitted(self)
        self.model_.require_coverage("predict_interval", "regression")
        return self._predict_rows(X)[1].bounds
