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

from knnlab.common.cores import available_cores
from knnlab.common.errors import KnnlabError
from knnlab.common.frames import convert_frame, is_records
from knnlab.common.limits import enforce
from knnlab.common.twins import distinct_rows
from knnlab.common.types import Floats, Ints, Matrix, dense
from knnlab.config.grid import grid_of
from knnlab.config.load import validate
from knnlab.config.presets import TEXTBOOK, Shape
from knnlab.config.resolve import criteria, resolve
from knnlab.config.schema import Config
from knnlab.config.values import plain
from knnlab.data import in_memory
from knnlab.data.copies import has_copies
from knnlab.data.readers.memory import fill_masked, unwrap_rows
from knnlab.data.schema import Schema
from knnlab.data.table import number_text
from knnlab.data.vocabulary import in_order
from knnlab.evaluation.scores import SCORES
from knnlab.model import Model
from knnlab.preprocess.zeros import measure_column_use
from knnlab.search.engine import SearchOptions
from knnlab.store.files import replacing
from knnlab.tuning import classifier, splits
from knnlab.tuning.candidates import KEYS, grid
from knnlab.tuning.criteria import Criteria
from knnlab.tuning.part_scalers import LabelledRows
from knnlab.tuning.parts import Listed, Parts
from knnlab.tuning.tune import Tuned, tune

# scikit-learn's names for knnlab's scores.
_ALIASES = {
    "f1_macro": "macro_f1",
    "recall": "sensitivity",
    "matthews_corrcoef": "mcc",
    "roc_auc_ovr": "roc_auc",
    "neg_log_loss": "log_loss",
    "neg_brier_score": "brier",
}


def _name(label: Any) -> str:
    return label if isinstance(label, str) else number_text(label)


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
        raise KnnlabError("y has infinite values, which are no classes.")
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


def _groups(data: LabelledRows, groups: Any) -> Ints | None:
    """Those that were given, numbered; or else copied rows."""
    if groups is None:
        return data.twins if has_copies(data.features, data.labels, data.twins) else None
    codes = pd.factorize(column_or_1d(fill_masked(groups), dtype=object))[0]
    return np.where(codes < 0, len(codes) + np.arange(len(codes)), codes)


class KNNClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Exact k-nearest neighbours, which scales inside each fold and tunes itself.

    Parameters
    ----------
    k, weights, scaling, metric, transform, dimensions and the config's other `model` keys
        None is the default. A list or a range is tuned by cross-validation, with one search in
        each fold for all its k and voting rules.
    preset : "textbook" or "auto"
        What the keys that are None stand for. "auto" learns the distance.
    cv : int, "loo" or a scikit-learn splitter
        Folds that knnlab deals are stratified, and keep `groups`, or else copied rows, together.
    scoring : str or None
        What cross-validation chooses by, as `select.by`. By default accuracy, or the preset's.
        scikit-learn's "neg_log_loss" and "neg_brier_score" give negated losses, as they do there.
    rule, blend, cutoff, costs
        The config's `select` keys.
    positive
        Of two classes, the one that `cutoff`, `costs` and the scores mean. By default it is the
        second of 0/1, -1/1, False/True, no/yes or negative/positive, and otherwise the rarer.
    random_state : int
        The seed of the folds, as `cv.seed`.
    n_jobs : int or None
        Threads. None or -1 is all cores. It changes no result.

    Attributes
    ----------
    best_params_ : dict
        The chosen value of each `model` key; of a blend, its first pick's.
    blend_ : list of dict
        The same for every pick.
    cutoff_ : float or None
    positive_class_ : label or None
        Of two classes, the positive one.
    best_score_, cv_results_
        Its score on all out-of-fold predictions together, and every candidate's. Without
        cross-validation the scores are NaN.
    classes_ : array of shape (classes,)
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
        self.k = k
        self.weights = weights
        self.scaling = scaling
        self.metric = metric
        self.editing = editing
        self.editing_k = editing_k
        self.priors = priors
        self.max_distance = max_distance
        self.distance_ties = distance_ties
        self.vote_ties = vote_ties
        self.transform = transform
        self.dimensions = dimensions
        self.temperature = temperature
        self.transform_metric = transform_metric
        self.terms = terms
        self.preset = preset
        self.blend = blend
        self.cutoff = cutoff
        self.costs = costs
        self.positive = positive
        self.cv = cv
        self.scoring = scoring
        self.rule = rule
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def transform(self) -> Any:
        """scikit-learn takes whatever has this attribute for a transformer, so it is hidden."""
        raise AttributeError("transform is a parameter here: use get_params()['transform'].")

    @transform.setter
    def transform(self, value: Any) -> None:
        self.__dict__["transform"] = value

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: vars(self)[name] for name in self._get_param_names()}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    @property
    def _options(self) -> SearchOptions:
        jobs = -1 if self.n_jobs is None else self.n_jobs
        if not isinstance(jobs, Integral) or jobs == 0:
            raise KnnlabError(f"n_jobs is {jobs!r}, but must be None or a whole number, not 0.")
        return SearchOptions(int(jobs if jobs > 0 else max(1, available_cores() + 1 + jobs)))

    @property
    def _deals_folds(self) -> bool:
        return isinstance(self.cv, str | Integral)

    def _config(self) -> Config:
        """The parameters, checked as a config's keys are."""
        seed = self.random_state
        if seed is None or isinstance(seed, np.random.RandomState):
            seed = int((seed or np.random).randint(2**31))
        own, score = self.get_params(), self.scoring and str(self.scoring)
        score = _ALIASES.get(score or "", score)
        select = {key: own[key] for key in ("rule", "blend", "cutoff", "costs")}
        sections = {
            "data": {"positive": None if self.positive is None else _name(plain(self.positive))},
            "model": {key: own[key] for key in TEXTBOOK | {"preset": None}},
            "cv": {"folds": self.cv if self._deals_folds else 5, "seed": seed},
            "select": select | {"score": score, "by": score},
        }
        return validate(plain(sections))

    def _check_rows(self, X: Any, reset: bool) -> Any:
        """Return X as a pandas DataFrame, whose types say what its columns are, or a 2-D array."""
        has_unordered_columns = is_records(X)
        X = unwrap_rows(X)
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
        """Return new rows as the matrix (rows, features) that the classifier takes."""
        check_is_fitted(self)
        rows = in_memory.read_rows(self._check_rows(X, reset=False))
        return in_memory.encode_rows(rows, self.model_.schema)

    def _parts(
        self, config: Config, data: LabelledRows, X: Any, y: Any, groups: Any
    ) -> Parts | None:
        """None if there are too few rows or groups to hold any out."""
        if not self._deals_folds:
            # A splitter may give its rows as positions or as boolean masks.
            positions = np.arange(len(y))
            cv_splits = check_cv(self.cv, y, classifier=True).split(X, y, groups)
            return Listed(
                (positions[np.asarray(train)], positions[np.asarray(test)])
                for train, test in cv_splits
            )
        folds, units = (
            config.cv.folds,
            len(data.labels if data.groups is None else np.unique(data.groups)),
        )
        if units < 2 or folds == "none":
            return None
        folds = folds if isinstance(folds, str) else min(folds, units)
        everything = splits.outer_parts(data.labels, data.groups, "none")
        return splits.inner_parts(everything, data.labels, data.groups, folds, seed=config.cv.seed)

    def _record(self, tuned: Tuned) -> None:
        """Set the attributes that describe the search."""
        candidates = tuned.candidates
        choice = tuned.choice
        merit = np.nan_to_num(SCORES[tuned.criteria.by].sign * tuned.mean.round(12), nan=-np.inf)
        mean_scores = -tuned.mean if str(self.scoring).startswith("neg_") else tuned.mean
        self.cv_results_ = {
            "params": [dict(vars(candidate)) for candidate in candidates],
            **{f"param_{key}": np.array([getattr(c, key) for c in candidates]) for key in KEYS},
            "mean_test_score": mean_scores,
            "se_test_score": tuned.se,
            "rank_test_score": rankdata(-merit, "min").astype(np.int32),
        }
        self.best_index_ = candidates.index(choice.first)
        self.best_params_ = dict(vars(choice.first))
        self.best_score_ = float(mean_scores[self.best_index_])
        self.blend_ = [dict(vars(member)) for member in choice.picks]
        self.cutoff_ = choice.cutoff

    def _tune(
        self,
        config: Config,
        data: LabelledRows,
        schema: Schema,
        parts: Callable[[], Parts | None],
    ) -> Tuned:
        n_rows = len(data.labels)
        column_use = measure_column_use(data.features, data.levels, np.ones(n_rows, dtype=bool))
        shape = Shape(
            numbers=column_use.n_numeric,
            columns=column_use.n_columns,
            class_sizes=tuple(np.bincount(data.labels).tolist()),
            rows=n_rows,
            outer_rows=n_rows,
            kind=schema.kind,
            mostly_zero=column_use.mostly_zero,
        )
        resolved = resolve(config, shape)
        own, dealt = grid_of(resolved.model, shape), None
        if len(grid(own.axes)) > 1 or isinstance(resolved.select["cutoff"], dict):
            dealt = parts()
        if dealt and (smallest := dealt.sizes(data.twins)["smallest"]) >= own.ks[0]:
            resolved = resolve(config, shape := replace(shape, rows=smallest))
            own = grid_of(resolved.model, shape)
            if config.cv.folds == "loo":
                own.refuse_leaving_out(len(dealt))
        else:
            dealt = None
        wanted = Criteria.of(criteria(config, resolved, schema.classes, shape))
        return tune(data, dealt, grid(own.axes), wanted, self._options.threads)

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Choose a candidate by cross-validation, and fit it to all the rows.

        `X` is a data frame (pandas, polars or Arrow), a list of dicts or an array (rows, features),
        which may hold categories, dates and missing values; or sparse rows; or documents. Rows
        with equal `groups` (rows,) stay in one fold.
        """
        config = self._config()
        label = str(getattr(y, "name", None) or "label")
        X = self._check_rows(X, reset=True)
        y = _check_labels(y)
        check_consistent_length(X, y, groups)

        self.classes_, codes = np.unique(y, return_inverse=True)
        class_names = [_name(value) for value in self.classes_.tolist()]
        enforce("classes", len(class_names), "y")
        rows = in_memory.read_rows(X)
        schema = in_memory.infer_schema(rows, label, list(config.model.terms or ["words"]))
        # Inside, the classes have the workflow's order, by which the last tie is broken.
        schema = replace(schema, classes=in_order(class_names))
        place = {name: number for number, name in enumerate(schema.classes)}
        self._places = np.array([place[name] for name in class_names], dtype=np.int32)

        values = in_memory.encode_rows(rows, schema)
        if isinstance(X, np.ndarray) and not schema.is_sparse and np.may_share_memory(values, X):
            values = values.copy()  # The caller may change X later.
        duplicates = distinct_rows(values)[1]
        labels = self._places[codes]
        data = LabelledRows(values, schema.levels, labels, len(class_names), duplicates)
        data = replace(data, groups=_groups(data, groups))

        tuned = self._tune(config, data, schema, partial(self._parts, config, data, X, y, groups))
        self._record(tuned)
        positive = tuned.criteria.aim.positive
        self.positive_class_ = (
            None if positive is None else self.classes_[self._places == positive][0]
        )
        fitted, kept = classifier.fit(data, tuned.choice, positive, self._options)
        captions = in_memory.make_captions(rows, kept) if schema.cuts else []
        self.model_ = Model(fitted, schema, kept + 1, {}, captions)
        self._training_rows = values  # The model lacks those that editing removed.
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """(rows,): the classes, in the labels' own type. A tied vote follows `vote_ties`."""
        rows = self._encode(X)
        predicted = self.model_.classifier.vote(rows, self._options).predicted
        return np.asarray(self.classes_[np.argsort(self._places)[predicted]])

    def predict_proba(self, X: Any) -> Floats:
        """(rows, classes): each class's share of the vote, in the order of `classes_`."""
        rows = self._encode(X)
        return dense(self.model_.classifier.vote(rows, self._options).probabilities)[
            :, self._places
        ]

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> tuple[Floats, Ints] | Ints:
        """Find the nearest training rows of each row. A blend uses its first member's distance.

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
        fitted = self.model_.classifier
        queries = self._training_rows if X is None else self._encode(X)
        if n_neighbors is None:
            n_neighbors = fitted.choice.first.k
        n_dropped = 1 if X is None else 0
        most = len(fitted.members[0].kept) - n_dropped
        if not isinstance(n_neighbors, Integral) or not 1 <= n_neighbors <= most:
            raise KnnlabError(f"n_neighbors is {n_neighbors!r}, but must be from 1 to {most}.")
        neighbours = fitted.neighbours(queries, int(n_neighbors) + n_dropped, self._options)
        distances = neighbours.distances
        indices: Ints = self.model_.row_numbers[neighbours.rows] - 1
        if X is None:
            distances, indices = _drop_self(distances, indices)
        return (distances, indices) if return_distance else indices

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model that `knnlab predict` and `knnlab.load_model` read. It holds the rows."""
        check_is_fitted(self)
        with replacing(Path(path)) as temporary, temporary.open("wb") as file:
            self.model_.save(file)
