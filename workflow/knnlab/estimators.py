"""`knnlab.KNNClassifier`: the workflow's method as a scikit-learn estimator."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import check_cv
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from knnlab.arrays.duplicates import factorize_rows
from knnlab.arrays.types import Floats, Ints, Matrix, to_dense
from knnlab.backend.choice import Backend
from knnlab.backend.threads import count_cores
from knnlab.config.grid import make_grid, refuse_slow_leave_one_out
from knnlab.config.load import validate
from knnlab.config.presets import TEXTBOOK, DataShape
from knnlab.config.resolve import resolve
from knnlab.config.schema import Config
from knnlab.config.selection import make_selection_settings
from knnlab.config.values import convert_to_builtins
from knnlab.errors import KnnlabError
from knnlab.features import in_memory
from knnlab.io.frames import convert_frame, is_records, match_integer_columns
from knnlab.io.readers.memory import fill_masked, unwrap_rows
from knnlab.io.table import format_stored_number
from knnlab.limits import check_limit
from knnlab.methods.candidates import MODEL_KEYS
from knnlab.methods.scores import SCORES
from knnlab.methods.selection import SelectionSettings
from knnlab.model import SavedModel
from knnlab.model_file import write_model
from knnlab.model_selection import workload
from knnlab.model_selection.data import LabelledData
from knnlab.model_selection.fitted_model import fit_final_model
from knnlab.model_selection.splits import Splits
from knnlab.model_selection.splitters import make_cv_splits
from knnlab.model_selection.tuning import TuningResult, tune
from knnlab.preprocess.zeros import measure_column_use
from knnlab.records.splitting import FoldSettings
from knnlab.schema.columns import Schema
from knnlab.schema.duplicate_rows import has_excess_duplicates
from knnlab.schema.vocabulary import sort_names
from knnlab.store.files import replacing
from knnlab.targets.classes import ClassTarget
from knnlab.targets.target import Votes


def _format_label(label: Any) -> str:
    """Return a label as the text that a file would hold."""
    return label if isinstance(label, str) else format_stored_number(label)


def _check_labels(y: Any) -> NDArray[Any]:
    """Return the labels as a 1-D array, and refuse those that are not classes."""
    if y is None:
        raise KnnlabError("KNNClassifier requires y to be passed, but the target y is None.")
    y = fill_masked(convert_frame(y))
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


def _drop_self(distances: Floats, indices: Ints) -> tuple[Floats, Ints]:
    """Drop one neighbour of each training row: the row itself, or else the farthest.

    A row is not among its own neighbours if editing removed it, or if duplicates fill the list.
    """
    is_dropped = indices == np.arange(len(indices))[:, None]
    is_dropped[~is_dropped.any(axis=1), -1] = True
    shape = (len(indices), -1)
    return distances[~is_dropped].reshape(shape), indices[~is_dropped].reshape(shape)


def _name_descending_columns(X: Any) -> Any:
    """Turn a frame's descending `RangeIndex` of columns, such as 2, 1, 0, into real names.

    A `RangeIndex` is read as no header, so a saved model would otherwise forget the columns' order.
    """
    if isinstance(X, pd.DataFrame) and isinstance(X.columns, pd.RangeIndex) and X.columns.step < 0:
        return X.set_axis(pd.Index(X.columns.to_numpy()), axis=1)
    return X


def _number_groups(groups: Any) -> Ints:
    """Return a code for each row's group. A row whose group is missing is a group of its own."""
    codes, _ = pd.factorize(column_or_1d(fill_masked(groups), dtype=object))
    return np.where(codes < 0, len(codes) + np.arange(len(codes)), codes)


class KNNClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Exact k-nearest neighbours, which scales inside each fold and tunes itself.

    The parameters from `k` to `transform_metric` are the config's `model` keys, and None stands for
    a key's default. Each takes one value or a list. Cross-validation selects among all the
    combinations, with one search in each fold for all the values of k and all the voting rules.
    MATLAB's and scikit-learn's names for values, such as "cityblock" and "distance", are accepted.

    Parameters
    ----------
    k : int, list, range, "first:step:last" or "sqrt", default: the odd numbers up to 21
        The number of neighbours.
    weights : {"uniform", "inverse", "inverse_square", "triangular", "softmax"}
        How a neighbour's vote depends on its distance. By default "uniform" and "inverse_square".
    scaling : {"zscore", "minmax", "robust", "none"}
        How numbers are scaled. By default "zscore", and "none" too if most values are 0.
    metric : {"euclidean", "manhattan", "chebyshev", "cosine"}
        The distance. By default "euclidean", or "cosine" for documents.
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
        A distance to learn in each fold; also "nca_diagonal" and "nca_piecewise". Read it back with
        `get_params`, as it is not an attribute.
    dimensions : int, float or "all"
        How many axes a transform keeps. For "pca" it may be a share of the variance.
    temperature : float, default=1
        What "softmax" divides the distances by.
    terms : {"words", "word_pairs", "characters"}
        The terms that are counted in documents. If it is set, columns of text are documents
        however short or repetitive they are.
    transform_metric : str
        The metric after a transform, if it is not `metric`.
    preset : {"textbook", "auto"}
        What the keys that are None stand for. "auto" learns the distance.
    cv : int, "loo", a scikit-learn splitter, or a list of (train, test), default=5
        A number gives stratified folds that keep `groups`, or else duplicate rows, together.
    scoring : str
        The score that cross-validation selects by: accuracy, unless the preset has another.
        "neg_log_loss" and "neg_brier_score" give negated losses, as in scikit-learn.
    rule : {"best", "one_se"}, default="best"
        "one_se" takes the largest k within one standard error of the best.
    blend : int
        How many ensemble members to select and average.
    cutoff : float, "tuned", or a constraint such as {"sensitivity": 0.9}
        For two classes, the probability from which a row is predicted positive.
    costs : dict
        For two classes, the costs of a "false_negative" and a "false_positive".
    positive : label
        Of two classes, the one that `cutoff`, `costs` and the scores mean. By default it is the
        second of 0/1, -1/1, False/True, no/yes or negative/positive, and otherwise the rarer.
    random_state : int, default=7
        The seed of the folds.
    n_jobs : int
        The number of threads, which changes no result. None or -1 uses all the cores.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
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
        preset: str | None = None,
        cv: Any = 5,
        scoring: str | None = None,
        rule: str = "best",
        blend: int | None = None,
        cutoff: Any = None,
        costs: dict[str, float] | None = None,
        positive: Any = None,
        random_state: int | None = 7,
        n_jobs: int | None = None,
    ) -> None:
        # Each parameter is stored as it is, under its own name, as scikit-learn requires.
        parameters = {name: value for name, value in locals().items() if name != "self"}
        self.__dict__.update(parameters)

    @property
    def transform(self) -> Any:
        """Hide this parameter, since scikit-learn takes whatever has it for a transformer."""
        raise AttributeError("transform is a parameter here: use get_params()['transform'].")

    @transform.setter
    def transform(self, value: Any) -> None:
        self.__dict__["transform"] = value

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters by name, `transform` among them."""
        return {name: vars(self)[name] for name in self._get_param_names()}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _count_threads(self) -> int:
        n_jobs = -1 if self.n_jobs is None else self.n_jobs
        if not isinstance(n_jobs, Integral) or n_jobs == 0:
            raise KnnlabError(f"n_jobs is {n_jobs!r}, but must be None or a whole number, not 0.")
        n_threads = int(n_jobs)
        return n_threads if n_threads > 0 else max(1, count_cores() + 1 + n_threads)

    def _has_splitter(self) -> bool:
        """Return whether `cv` is a scikit-learn splitter or a list of (train, test)."""
        return not isinstance(self.cv, str | Integral)

    def _make_config(self) -> Config:
        """Return the parameters as a config, which checks them."""
        seed = self.random_state
        if seed is None:
            seed = int(np.random.randint(2**31))
        elif isinstance(seed, np.random.RandomState):
            seed = int(seed.randint(2**31))
        parameters = self.get_params()
        score = str(self.scoring) if self.scoring else None
        if score == "matthews_corrcoef":  # `fit` refuses it for more than two classes.
            score = "mcc"
        select = {key: parameters[key] for key in ("rule", "blend", "cutoff", "costs")}
        positive = (
            None if self.positive is None else _format_label(convert_to_builtins(self.positive))
        )
        cv = {"seed": seed} if self._has_splitter() else {"folds": self.cv, "seed": seed}
        model_keys = ("preset", *TEXTBOOK)  # The default preset has an entry for every other key.
        sections = {
            "data": {"positive": positive},
            "model": {key: parameters[key] for key in model_keys},
            "cv": cv,
            "select": select | {"score": score, "by": score},
        }
        return validate(convert_to_builtins(sections))

    def _check_rows(self, X: Any, reset: bool) -> Any:
        """Return X as a pandas DataFrame, whose types say what its columns are, or a 2-D array."""
        has_unordered_columns = is_records(X)  # That is, X is a list of dicts.
        X = unwrap_rows(X)
        if reset:
            X = _name_descending_columns(X)
            # scikit-learn's `feature_names_in_` has the names only if they are text.
            self._column_names = [str(name) for name in getattr(X, "columns", ())]
        else:
            X = match_integer_columns(X, self._column_names)
        if has_unordered_columns and not reset:
            training_names = list(getattr(self, "feature_names_in_", ()))
            if set(training_names) == set(X.columns):
                X = X[training_names]
        if isinstance(X, pd.DataFrame) and X.size:
            return validate_data(self, X, reset=reset, skip_check_array=True)
        # A list of lists with some text would otherwise have its numbers made text too.
        has_text = isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "US"
        return validate_data(
            self,
            X,
            reset=reset,
            dtype=object if has_text else None,
            ensure_all_finite="allow-nan",
            accept_sparse="csr",
        )

    def _encode(self, X: Any) -> Matrix:
        """Return new rows as the matrix (rows, features) that the model takes."""
        check_is_fitted(self)
        rows = in_memory.read_rows(self._check_rows(X, reset=False))
        return in_memory.encode_rows(rows, self.model_.schema)

    def _make_cv_splits(
        self, config: Config, data: LabelledData, X: Any, y: Any, groups: Any
    ) -> Splits | None:
        """Return the CV splits, or None if there are too few rows or groups to hold any out."""
        if self._has_splitter():
            positions = np.arange(len(y))  # A splitter may give positions or boolean masks.
            pairs = check_cv(self.cv, y, classifier=True).split(X, y, groups)
            lists = [
                (positions[np.asarray(train)], positions[np.asarray(test)]) for train, test in pairs
            ]
            return Splits.build([lists])
        folds = config.cv.folds
        n_units = len(data) if data.groups is None else len(np.unique(data.groups))
        if n_units < 2 or folds == "none":
            return None
        if isinstance(folds, int):
            folds = min(folds, n_units)
        settings = FoldSettings(folds, seed=config.cv.seed)
        all_rows = Splits.train_on_all(len(data))
        return make_cv_splits(all_rows, data.y, data.target.get_strata, data.groups, settings)

    def _tune(
        self,
        config: Config,
        data: LabelledData,
        schema: Schema,
        make_splits: Callable[[], Splits | None],
    ) -> tuple[TuningResult, SelectionSettings]:
        """Fill the defaults for this data, and select a model. Splits are made only if needed."""
        shape = DataShape(
            columns=measure_column_use(data.features, data.types, np.ones(len(data), dtype=bool)),
            class_sizes=tuple(np.bincount(data.y).tolist()),
            min_fold_rows=len(data),
            min_train_rows=len(data),
            kind=schema.kind,
        )
        resolved = resolve(config, shape)
        grid = make_grid(resolved.model, shape).grid
        tunes_cutoff = isinstance(resolved.select["cutoff"], dict)  # A fixed one is a number.
        needs_cv = len(grid) > 1 or tunes_cutoff
        splits = make_splits() if needs_cv else None
        backend = Backend(self._count_threads())
        if splits is not None and splits.train_sizes.min() >= grid.ks[0]:
            # The folds have fewer rows than the whole, so they may allow fewer candidates.
            sizes = splits.measure(data.duplicate_ids)
            shape = replace(shape, min_fold_rows=sizes.smallest_training_set)
            resolved = resolve(config, shape)
            grid = make_grid(resolved.model, shape).grid
            if config.cv.folds == "loo":
                refuse_slow_leave_one_out(grid, sizes.n_splits)
            backend = workload.choose_backend_for_tuning(data, sizes, grid, backend.threads)
        else:
            splits = None
        selection = make_selection_settings(config, resolved, schema.classes, shape)
        return tune(data, splits, grid, selection, backend), selection

    def _record_results(self, result: TuningResult, selection: SelectionSettings) -> None:
        """Set the attributes that describe the cross-validation."""
        mean = result.scores.mean
        # Higher is better. Rounding lets scores that differ only by float error share a rank.
        merit = np.nan_to_num(SCORES[selection.by].sign * mean.round(12), nan=-np.inf)
        mean_scores = -mean if str(self.scoring).strip().lower().startswith("neg_") else mean
        params = [candidate.to_keys() for candidate in result.candidates]
        self.cv_results_ = {
            "params": params,
            **{f"param_{key}": np.array([keys[key] for keys in params]) for key in MODEL_KEYS},
            "mean_test_score": mean_scores,
            "se_test_score": result.scores.se,
            "rank_test_score": rankdata(-merit, "min").astype(np.int32),
        }
        self.best_index_ = result.candidates.index(result.model.first)
        self.best_params_ = result.model.first.to_keys()
        self.best_score_ = float(mean_scores[self.best_index_])
        self.blend_ = [member.to_keys() for member in result.model.members]
        self.cutoff_ = result.model.cutoff
        positive = selection.options.positive
        self.positive_class_ = None if positive is None else self._label_of_code[positive]

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Select a model by cross-validation, and fit it to all the rows.

        Parameters
        ----------
        X : data frame, list of dicts, matrix of shape (n_rows, n_features), or list of str
            The training rows or documents. Columns may hold categories, dates and missing values.
        y : array-like of shape (n_rows,)
            The labels.
        groups : array-like of shape (n_rows,), optional
            Rows with equal groups stay in one fold.

        Returns
        -------
        self : KNNClassifier
            The fitted estimator.
        """
        config = self._make_config()
        label_name = str(getattr(y, "name", None) or "label")
        X = self._check_rows(X, reset=True)
        y = _check_labels(y)
        check_consistent_length(X, y, groups)

        self.classes_, class_of_row = np.unique(y, return_inverse=True)
        class_names = [_format_label(label) for label in self.classes_.tolist()]
        check_limit("classes", len(class_names), "y")
        if self.scoring == "matthews_corrcoef" and len(class_names) > 2:
            raise KnnlabError(
                'scoring="matthews_corrcoef" needs two classes here. With more, scoring="mcc" '
                "gives the mean of each class against the rest, which is not scikit-learn's score."
            )
        rows = in_memory.read_rows(X)
        schema = in_memory.infer_schema(rows, label_name, config.model.terms)
        # Class codes follow the workflow's order, which may differ from that of `classes_`. A tied
        # vote can go to the lowest code, so both must use the same order to predict alike.
        schema = replace(schema, classes=sort_names(class_names))
        code_of_name = {name: code for code, name in enumerate(schema.classes)}
        self._code_of_class = np.array([code_of_name[name] for name in class_names], dtype=np.int32)
        self._label_of_code = self.classes_[np.argsort(self._code_of_class)]

        features = in_memory.encode_rows(rows, schema)
        if isinstance(X, np.ndarray) and not schema.is_sparse and np.may_share_memory(features, X):
            features = features.copy()  # The caller may change X later.
        codes = self._code_of_class[class_of_row]
        _, duplicate_ids = factorize_rows(features)
        data = LabelledData(
            features, schema.column_types, codes, ClassTarget(schema.classes), duplicate_ids
        )
        if groups is not None:
            data = replace(data, groups=_number_groups(groups))
        elif has_excess_duplicates(features, codes, duplicate_ids):
            data = replace(data, groups=duplicate_ids)  # Duplicate rows stay in one fold.

        make_splits = partial(self._make_cv_splits, config, data, X, y, groups)
        result, selection = self._tune(config, data, schema, make_splits)
        self._record_results(result, selection)
        backend = workload.choose_backend_for_fitting(data, result.model, self._count_threads())
        fitted, kept = fit_final_model(data, result.model, selection.options.positive, backend)
        is_text = schema.kind == "text"
        captions = in_memory.make_captions(rows, kept) if is_text else []
        row_numbers = kept + 1  # A saved model counts rows from 1.
        self.model_ = SavedModel(fitted, schema, row_numbers, {}, captions)
        self._training_rows = features  # The model lacks those that editing removed.
        return self

    def _predict_votes(self, X: Any) -> Votes:
        features = self._encode(X)
        return self.model_.predict_encoded(features, self._count_threads())

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict the class of each row. A tied vote follows `vote_ties`.

        Parameters
        ----------
        X : rows, as for `fit`

        Returns
        -------
        y_pred : ndarray of shape (n_rows,)
            The classes, of the same type as the labels given to `fit`.
        """
        codes = self._predict_votes(X).y_pred
        return np.asarray(self._label_of_code[codes])

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's share of the vote for each row.

        Parameters
        ----------
        X : rows, as for `fit`

        Returns
        -------
        probabilities : ndarray of shape (n_rows, n_classes)
            The columns are in the order of `classes_`.
        """
        probabilities = to_dense(self._predict_votes(X).probabilities)
        return probabilities[:, self._code_of_class]

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> tuple[Floats, Ints] | Ints:
        """Find the nearest training rows of each row. An ensemble uses its first member's distance.

        Parameters
        ----------
        X : rows as in `fit`, or None
            None stands for the training rows, and then no row is its own neighbour.
        n_neighbors : int or None
            By default the chosen k.
        return_distance : bool
            Whether to return the distances too.

        Returns
        -------
        distances : array of shape (rows, n_neighbors)
            In scaled units, nearest first.
        indices : array of shape (rows, n_neighbors)
            The neighbours' positions in the X that was given to `fit`.
        """
        check_is_fitted(self)
        fitted = self.model_.fitted
        queries = self._training_rows if X is None else self._encode(X)
        if n_neighbors is None:
            n_neighbors = fitted.selected.first.k
        n_dropped = 1 if X is None else 0
        n_available = len(fitted.members[0].kept) - n_dropped
        if not isinstance(n_neighbors, Integral) or not 1 <= n_neighbors <= n_available:
            raise KnnlabError(
                f"n_neighbors is {n_neighbors!r}, but must be from 1 to {n_available}."
            )
        backend = workload.choose_backend_for_queries(fitted, queries, self._count_threads())
        neighbours = fitted.find_neighbours(queries, int(n_neighbors) + n_dropped, backend)
        distances = neighbours.distances
        indices: Ints = self.model_.row_numbers[neighbours.indices] - 1
        if X is None:
            distances, indices = _drop_self(distances, indices)
        return (distances, indices) if return_distance else indices

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model for `knnlab predict` and `knnlab.load_model`. It holds the training rows.

        Parameters
        ----------
        path : str or path
            The file to write, usually ending in ".npz".
        """
        check_is_fitted(self)
        with replacing(Path(path)) as temporary, temporary.open("wb") as file:
            write_model(self.model_, file)
