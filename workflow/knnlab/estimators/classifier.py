"""`knnlab.KNNClassifier`, for one class or several labels in each row."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from knnlab.arrays.label_sets import find_distinct_sets
from knnlab.arrays.types import Bools, Floats, Matrix, Numbers, is_sparse, to_dense
from knnlab.config.presets import Keys
from knnlab.config.values import convert_to_builtins
from knnlab.errors import KnnlabError
from knnlab.estimators.base import BaseKNN
from knnlab.io.table import format_stored_number
from knnlab.limits import check_limit
from knnlab.methods.selection import SelectionSettings
from knnlab.model_selection.tuning import TuningResult
from knnlab.schema.vocabulary import sort_names
from knnlab.targets.make import make_target
from knnlab.targets.target import Target


def _format_label(label: Any) -> str:
    """Return a label as the text that a file would hold."""
    return label if isinstance(label, str) else format_stored_number(label)


def _check_classes(y: Any) -> NDArray[Any]:
    """Return the labels as a 1-D array, and refuse those that are not classes."""
    # scikit-learn would turn pandas' own integers and booleans into floats.
    if isinstance(y, pd.Series | pd.api.extensions.ExtensionArray):
        y = y.to_numpy()
    labels: NDArray[Any] = column_or_1d(y, warn=True)
    if pd.isna(labels).any():
        raise KnnlabError("y has missing labels (NaN). Leave those rows out.")
    if labels.dtype.kind == "f" and np.isinf(labels).any():
        raise KnnlabError("y has infinite values, which cannot be classes.")
    check_classification_targets(labels)
    return labels


def _check_indicators(y: Any) -> Matrix | None:
    """Return y as a matrix of 0 and 1 if it has several columns, and otherwise None."""
    if isinstance(y, pd.DataFrame):
        y = y.to_numpy()
    elif not is_sparse(y):
        try:
            y = np.asarray(y)
        except ValueError:
            raise KnnlabError(
                "y holds lists of different lengths. For several labels in each row, give a matrix "
                "of 0 and 1, as scikit-learn's MultiLabelBinarizer makes."
            ) from None
    if y.ndim != 2 or y.shape[1] < 2:
        return None
    y = y.tocsr() if is_sparse(y) else y
    values = y.data if is_sparse(y) else y
    if pd.isna(values).any() or not np.isin(values, (0, 1)).all():
        raise KnnlabError(
            "y has several columns, so it must hold 0 or 1 for each row and label. For one class "
            "in each row, y should be a 1d array."
        )
    return y


class KNNClassifier(ClassifierMixin, BaseKNN):  # type: ignore[misc]
    """Exact k-nearest neighbours, which scales inside each fold and tunes itself.

    The parameters from `k` to `encoder` are the config's `model` keys, and None stands for
    a key's default. Each takes one value or a list. Cross-validation selects among all the
    combinations, with one search in each fold for all the values of k and all the voting rules.
    MATLAB's and scikit-learn's names for values, such as "cityblock" and "distance", are accepted.

    Given a matrix of 0 and 1 with a column for each label, it predicts such a matrix. With only
    two columns, scikit-learn's scorers of probabilities mistake them for two classes, so call the
    score's function on `predict_proba` yourself.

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
    editing : {"none", "wilson", "repeated", "multiedit", "condense"}
        A rule that removes training rows.
    editing_k : int, default=3
        The number of neighbours that "wilson" and "repeated" consult.
    priors : {"data", "uniform"}
        With "uniform", each class's votes are divided by its number of training rows.
    max_distance : float
        Neighbours beyond this distance, in scaled units, have no vote unless they are the nearest.
    distance_ties : {"share", "first"}
        Whether the rows at the k-th distance share the remaining votes, or the earliest take them.
    vote_ties : {"nearest", "smallest"}
        Whether a tied vote goes to the class with the nearest neighbour, or to the first class.
    transform : {"none", "pca", "top_features", "lda", "logistic", "nca", ...}
        A distance to learn in each fold; also "nca_diagonal" and "nca_piecewise", or for several
        labels "ridge_regression". Read it back with `get_params`, as it is not an attribute.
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
        A number gives stratified folds that keep `groups`, or else duplicate rows, together.
    scoring : str
        The score that cross-validation selects by: accuracy, or for several labels the micro F1,
        unless the preset has another.
        "neg_log_loss" and "neg_brier_score" give negated losses, as in scikit-learn.
    rule : {"best", "one_se"}, default="best"
        "one_se" takes the largest k within one standard error of the best.
    blend : int
        How many ensemble members to select and average.
    race : bool
        Whether, from 3,000 rows, the distances are first tried on one fold. "auto" sets it, and
        `cv_results_` then has only the candidates that went on.
    cutoff : float, "tuned", or a constraint such as {"sensitivity": 0.9}
        For two classes, the probability from which a row is predicted positive. For several
        labels, that from which any label is predicted.
    costs : dict
        For two classes, the costs of a "false_negative" and a "false_positive".
    positive : label
        Of two classes, the one that `cutoff`, `costs` and the scores mean. By default it is the
        second of 0/1, -1/1, False/True, no/yes or negative/positive, and otherwise the rarer.
    coverage : float
        The share of rows whose `predict_set` is to hold their class, such as 0.9.
    coverage_per_class : bool, default=False
        Whether that is to hold within each class.
    random_state : int, default=7
        The seed of the folds.
    n_jobs : int
        The number of threads, which changes no result. None or -1 uses all the cores.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted, or the numbers of an indicator matrix's columns.
    best_params_ : dict
        The selected value of each `model` key; of an ensemble, those of its first member.
    best_score_ : float
        That candidate's score on all the out-of-fold predictions, or NaN without cross-validation.
    cv_results_ : dict
        Every candidate's `params`, `mean_test_score`, `se_test_score` and `rank_test_score`.
    blend_ : list of dict
        The keys of every ensemble member.
    cutoff_ : float or None
        The cut-off, or None if the vote decides.
    positive_class_ : label or None
        Of two classes, the positive one.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from knnlab import KNNClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = KNNClassifier(k=range(1, 22, 2), metric=["euclidean", "manhattan"]).fit(X, y)
    >>> model.predict(X[[0, 50, 100]]).tolist()
    [0, 1, 2]
    """

    def __init__(
        self,
        k: Any = None,
        *,
        weights: Any = None,
        scaling: Any = None,
        metric: Any = None,
        editing: Any = None,
        editing_k: Any = None,
        priors: Any = None,
        max_distance: Any = None,
        distance_ties: Any = None,
        vote_ties: Any = None,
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
        cutoff: Any = None,
        costs: dict[str, float] | None = None,
        positive: Any = None,
        coverage: float | None = None,
        coverage_per_class: bool = False,
        random_state: int | None = 7,
        n_jobs: int | None = None,
    ) -> None:
        self._store_parameters(locals())

    def _get_task_sections(self) -> dict[str, Keys]:
        positive = (
            None if self.positive is None else _format_label(convert_to_builtins(self.positive))
        )
        return {
            "data": {"positive": positive},
            "select": {
                "cutoff": self.cutoff,
                "costs": self.costs,
                "coverage_per_class": self.coverage_per_class,
            },
        }

    def _encode_labels(self, y: Any) -> tuple[Target, Numbers]:
        indicators = _check_indicators(y)
        if indicators is None:
            return self._encode_classes(_check_classes(y))
        self.classes_ = np.arange(indicators.shape[1])
        check_limit("classes", len(self.classes_), "y")
        self._code_of_class = self.classes_
        self._indicator_dtype = int if indicators.dtype == object else indicators.dtype
        names = [str(name) for name in getattr(y, "columns", self.classes_)]
        sets, set_of_row = find_distinct_sets(indicators)
        return make_target("multilabel", names, sets), set_of_row

    def _encode_classes(self, y: NDArray[Any]) -> tuple[Target, Numbers]:
        self.classes_, class_of_row = np.unique(y, return_inverse=True)
        class_names = [_format_label(label) for label in self.classes_.tolist()]
        check_limit("classes", len(class_names), "y")
        if self.scoring == "matthews_corrcoef" and len(class_names) > 2:
            raise KnnlabError(
                'scoring="matthews_corrcoef" needs two classes here. With more, scoring="mcc" '
                "gives the mean of each class against the rest, which is not scikit-learn's score."
            )
        # Class codes follow the workflow's order, which may differ from that of `classes_`. A tied
        # vote can go to the lowest code, so both must use the same order to predict alike.
        classes = sort_names(class_names)
        code_of_name = {name: code for code, name in enumerate(classes)}
        self._code_of_class = np.array([code_of_name[name] for name in class_names], dtype=np.int32)
        self._label_of_code = self.classes_[np.argsort(self._code_of_class)]
        return make_target("classification", classes), self._code_of_class[class_of_row]

    def _decode_label(self, label: float) -> object:
        if self.model_.task == "multilabel":
            return self.model_.fitted.target.describe_label(label)
        return self._label_of_code[int(label)]

    def _record_results(self, result: TuningResult, selection: SelectionSettings) -> None:
        super()._record_results(result, selection)
        self.cutoff_ = result.model.cutoff
        positive = selection.options.positive
        self.positive_class_ = None if positive is None else self._label_of_code[positive]

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict the class of each row. A tied vote follows `vote_ties`.

        Parameters
        ----------
        X : rows, as for `fit`

        Returns
        -------
        y_pred : ndarray of shape (n_rows,) or (n_rows, n_labels)
            The classes or the matrix of 0 and 1, of the same type as the labels given to `fit`.
        """
        y_pred = self._predict_rows(X)[0].y_pred
        if self.model_.task == "multilabel":
            return to_dense(y_pred).astype(self._indicator_dtype)
        return np.asarray(self._label_of_code[y_pred])

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's or label's share of the vote for each row.

        Parameters
        ----------
        X : rows, as for `fit`

        Returns
        -------
        probabilities : ndarray of shape (n_rows, n_classes)
            The columns are in the order of `classes_`.
        """
        probabilities = to_dense(self._predict_rows(X)[0].probabilities)
        return probabilities[:, self._code_of_class]

    def predict_set(self, X: Any) -> Bools:
        """Return each row's conformal set of classes. The estimator needs a `coverage`.

        Parameters
        ----------
        X : rows, as for `fit`

        Returns
        -------
        sets : ndarray of bool, of shape (n_rows, n_classes)
            Whether each of `classes_` is in the set. The predicted class always is.
        """
        check_is_fitted(self)
        self.model_.require_coverage("predict_set", "classification")
        return self._predict_rows(X)[1].sets[:, self._code_of_class]
