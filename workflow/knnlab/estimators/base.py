"""All that `KNNClassifier` and `KNNRegressor` share: reading rows, tuning, and searching."""

import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, is_classifier
from sklearn.model_selection import check_cv
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from knnlab.arrays.duplicates import number_duplicates
from knnlab.arrays.series import is_collection_of_series
from knnlab.arrays.types import Floats, Ints, Matrix, Numbers
from knnlab.backend.choice import Backend
from knnlab.backend.threads import count_cores
from knnlab.config.grid import make_grid, refuse_slow_leave_one_out
from knnlab.config.load import validate
from knnlab.config.model_section import ModelSection
from knnlab.config.presets import DataShape, Keys
from knnlab.config.resolve import name_encoders, resolve, shape_with_encoders
from knnlab.config.schema import Config
from knnlab.config.selection import make_coverage_settings, make_selection_settings
from knnlab.config.values import convert_to_builtins
from knnlab.errors import KnnlabError
from knnlab.estimators import training_rows
from knnlab.estimators.training_rows import TrainingRows
from knnlab.features import in_memory
from knnlab.io.frames import convert_frame, is_records, match_integer_columns
from knnlab.io.readers.memory import fill_masked, unwrap_rows
from knnlab.methods.encoders import list_pretrained
from knnlab.methods.scores import SCORES
from knnlab.methods.selection import SelectionSettings
from knnlab.model import SavedModel
from knnlab.model_file import write_model
from knnlab.model_selection import workload
from knnlab.model_selection.calibration import complete_calibration
from knnlab.model_selection.data import LabelledData
from knnlab.model_selection.fitted_model import fit_final_model
from knnlab.model_selection.race import run_race
from knnlab.model_selection.splits import Splits
from knnlab.model_selection.splitters import make_cv_splits
from knnlab.model_selection.tuning import TuningResult, tune
from knnlab.neighbour_table import tabulate_neighbours
from knnlab.preprocess.zeros import measure_column_use
from knnlab.records.splitting import FoldSettings
from knnlab.records.uncertainty import ConformalRule
from knnlab.schema.columns import Schema
from knnlab.schema.duplicate_rows import has_excess_duplicates
from knnlab.schema.settings import ColumnSettings
from knnlab.store.files import replacing
from knnlab.targets.target import Target, Votes
from knnlab.uncertainty.assessment import Assessment
from knnlab.uncertainty.conformal import count_rows_needed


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


class BaseKNN(BaseEstimator, ABC):  # type: ignore[misc]
    """An estimator whose subclass says how labels are encoded, and how predictions are returned."""

    def _store_parameters(self, arguments: dict[str, Any]) -> None:
        """Store each parameter as it is, under its own name, as scikit-learn requires."""
        self.__dict__.update({name: arguments[name] for name in self._get_param_names()})

    @abstractmethod
    def _encode_labels(self, y: Any) -> tuple[Target, Numbers]:
        """Check the labels, and return their kind and an entry (rows,) for each row."""

    def _get_task_sections(self) -> dict[str, Keys]:
        """Return the config's keys that only this estimator has, by section."""
        return {}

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
        # scikit-learn's splitters then cut the columns of the distances too.
        metrics = self.metric if isinstance(self.metric, list | tuple) else [self.metric]
        tags.input_tags.pairwise = [str(name).strip().lower() for name in metrics] == [
            "precomputed"
        ]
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
        if score == "matthews_corrcoef":  # The classifier refuses it for more than two classes.
            score = "mcc"
        elif score == "neg_mean_squared_error":  # It orders the candidates as its root does.
            score = "rmse"
        select = {"rule": self.rule, "blend": self.blend, "score": score, "by": score}
        select |= {"race": self.race, "coverage": self.coverage}
        cv = {"seed": seed} if self._has_splitter() else {"folds": self.cv, "seed": seed}
        model = {
            key: value for key, value in parameters.items() if key in ModelSection.model_fields
        }
        metrics = self.metric if isinstance(self.metric, list | tuple) else [self.metric]
        has_function = any(map(callable, metrics))
        if has_function:  # A config cannot hold code, so it is checked without.
            model["metric"] = [name for name in metrics if not callable(name)] or None
        sections = {"data": {"series": self.series}, "model": model, "cv": cv, "select": select}
        for name, keys in self._get_task_sections().items():
            sections[name] = sections.get(name, {}) | keys
        config = validate(convert_to_builtins(sections))
        if not has_function:
            return config
        all_metrics = [*(config.model.metric or []), *filter(callable, metrics)]
        with_functions = config.model.model_copy(update={"metric": all_metrics})
        return config.model_copy(update={"model": with_functions})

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
        schema = self.model_.schema
        has_names = hasattr(X, "columns") and hasattr(self, "feature_names_in_")
        if has_names and (schema.n_channels or self.model_.encoder):
            X = self._check_rows(X, reset=False)
        if self.model_.encoder:
            return self.model_.encode_rows(X, self._count_threads())
        if schema.n_channels:
            return in_memory.encode_series_collection(X, schema)
        rows = in_memory.read_rows(self._check_rows(X, reset=False), schema.bit_lengths)
        return in_memory.encode_rows(rows, schema)

    def _read_training_rows(self, X: Any, config: Config, label_name: str) -> TrainingRows:
        """Read X as the kind of rows that it and the parameters show it to be."""
        self.__dict__.pop("feature_names_in_", None)
        settings = ColumnSettings.from_section(config.data, metrics=config.given_metrics)
        if list_pretrained(config.model.encoder):
            rows = training_rows.read_with_encoders(X, config, label_name, self._count_threads())
        elif settings.series or (settings.series is None and is_collection_of_series(X)):
            rows = training_rows.read_series(X, label_name)
        else:
            checked = self._check_rows(X, reset=True)
            return training_rows.read_table(checked, settings, config.model.terms, label_name)
        if hasattr(X, "columns"):
            self._check_rows(X, reset=True)
        else:
            self._column_names = []
            self.n_features_in_ = len(rows.schema.features)
        return rows

    def _make_cv_splits(
        self, config: Config, data: LabelledData, X: Any, y: Any, groups: Any
    ) -> Splits | None:
        """Return the CV splits, or None if there are too few rows or groups to hold any out."""
        if self._has_splitter():
            positions = np.arange(len(data))  # A splitter may give positions or boolean masks.
            pairs = check_cv(self.cv, y, classifier=is_classifier(self)).split(X, y, groups)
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
            class_sizes=tuple(data.target.count_classes(data.y).tolist()),
            min_fold_rows=len(data),
            min_train_rows=len(data),
            kind=schema.kind,
            task=schema.task,
            n_dimensions=min((vectors.shape[1] for vectors in data.embeddings.values()), default=0),
        )
        encoders = name_encoders(config, shape.kind)
        resolved = resolve(config, shape)
        grid = make_grid(resolved.model, shape_with_encoders(shape, encoders)).grid
        tunes_cutoff = isinstance(resolved.select["cutoff"], dict)  # A fixed one is a number.
        coverage = make_coverage_settings(config, len(grid))
        needs_cv = len(grid) > 1 or tunes_cutoff or coverage is not None
        splits = make_splits() if needs_cv else None
        backend = Backend(self._count_threads())
        if splits is not None and splits.train_sizes.min() >= grid.ks[0]:
            # The folds have fewer rows than the whole, so they may allow fewer candidates.
            sizes = splits.measure(data.duplicate_ids)
            shape = replace(shape, min_fold_rows=sizes.smallest_training_set)
            resolved = resolve(config, shape)
            grid = make_grid(resolved.model, shape_with_encoders(shape, encoders)).grid
            if config.cv.folds == "loo":
                refuse_slow_leave_one_out(grid, sizes.n_splits)
            backend = workload.choose_backend_for_tuning(data, sizes, grid, backend.threads)
        else:
            splits = None
        selection = make_selection_settings(config, resolved, schema.classes, shape)
        if splits is not None and selection.races(grid, len(data)):
            grid = run_race(data, splits, grid, selection, backend)
        return tune(data, splits, grid, selection, backend, coverage), selection

    def _record_results(self, result: TuningResult, selection: SelectionSettings) -> None:
        """Set the attributes that describe the cross-validation."""
        mean = result.scores.mean
        se = result.scores.se
        if self.scoring == "neg_mean_squared_error":
            mean, se = np.square(mean), 2 * mean * se
        # Higher is better. Rounding lets scores that differ only by float error share a rank.
        merit = np.nan_to_num(SCORES[selection.by].sign * mean.round(12), nan=-np.inf)
        mean_scores = -mean if str(self.scoring).strip().lower().startswith("neg_") else mean
        params = [candidate.to_keys() for candidate in result.candidates]
        all_keys = dict.fromkeys(key for keys in params for key in keys)
        self.cv_results_ = {
            "params": params,
            **{f"param_{key}": np.array([keys.get(key) for keys in params]) for key in all_keys},
            "mean_test_score": mean_scores,
            "se_test_score": se,
            "rank_test_score": rankdata(-merit, "min").astype(np.int32),
        }
        self.best_index_ = result.candidates.index(result.model.first)
        self.best_params_ = result.model.first.to_keys()
        self.best_score_ = float(mean_scores[self.best_index_])
        self.blend_ = [member.to_keys() for member in result.model.members]

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Select a model by cross-validation, and fit it to all the rows.

        Parameters
        ----------
        X : data frame, list of dicts, matrix of shape (n_rows, n_features), or list of str
            The training rows or documents. Columns may hold categories, dates and missing values.
            Time series are an array (series, channels, time), or a list of any lengths.
        y : array-like of shape (n_rows,) or (n_rows, n_labels)
            The classes or numbers. A classifier also takes a matrix of 0 and 1 for several labels.
        groups : array-like of shape (n_rows,), optional
            Rows with equal groups stay in one fold.

        Returns
        -------
        self : estimator
            The fitted estimator.
        """
        config = self._make_config()
        label_name = str(getattr(y, "name", None) or "label")
        rows = self._read_training_rows(X, config, label_name)
        if y is None:
            raise KnnlabError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        y = fill_masked(convert_frame(y))
        target, labels = self._encode_labels(y)
        check_consistent_length(rows.features, labels, groups)

        features = rows.features
        schema = replace(rows.schema, classes=target.names, task=target.task)
        duplicate_ids = number_duplicates(features, rows.types)
        vectors = {name: embeddings.vectors for name, embeddings in rows.embeddings.items()}
        data = LabelledData(features, rows.types, labels, target, duplicate_ids, embeddings=vectors)
        if groups is not None:
            data = replace(data, groups=_number_groups(groups))
        elif has_excess_duplicates(
            features, labels, duplicate_ids, target.task == "classification"
        ):
            data = replace(data, groups=duplicate_ids)  # Duplicate rows stay in one fold.

        make_splits = partial(self._make_cv_splits, config, data, X, y, groups)
        result, selection = self._tune(config, data, schema, make_splits)
        self._record_results(result, selection)
        backend = workload.choose_backend_for_fitting(data, result.model, self._count_threads())
        fitted, kept = fit_final_model(data, result.model, selection, backend)
        captions = rows.captions and [rows.captions[row] for row in kept]
        row_numbers = kept + 1  # A saved model counts rows from 1.
        encoder = result.model.first.distance.encoder
        identity = None
        if encoder in rows.embeddings:
            identity = rows.embeddings[encoder].result.identity
            schema = replace(schema, terms=[])
        data = data.encoded_by(encoder)
        plain_model = fitted.without_transform(result.plain_distance)
        calibration = complete_calibration(
            result.out_of_fold, plain_model, kept, data, np.arange(len(data)), backend.threads
        )
        self.model_ = SavedModel(
            fitted, schema, row_numbers, {}, captions, identity, calibration=calibration
        )
        self._training_rows = data.features  # Editing may thin the model's.
        self._warn_of_few_rows(calibration.conformal)
        return self

    def _warn_of_few_rows(self, rule: ConformalRule | None) -> None:
        if rule and None in rule.thresholds:
            warnings.warn(
                f"[few_rows_for_coverage] A coverage of {rule.settings.level:g} needs "
                f"{count_rows_needed(rule.settings.level):,} rows or groups, and with "
                "coverage_per_class so many of each class. With fewer, a set admits anything.",
                stacklevel=3,
            )

    def _predict_rows(self, X: Any) -> tuple[Votes, Assessment]:
        features = self._encode(X)
        votes, assessment = self.model_.predict_and_warn(features, self._count_threads())
        assert assessment
        return votes, assessment

    def _decode_label(self, label: float) -> object:
        """Return one entry of the model's `y` as the caller knows it."""
        return label

    def novelty(self, X: Any) -> Floats:
        """Return how unlike the training rows each row is. Reject those near 1.

        Parameters
        ----------
        X : rows, as for `fit`

        Returns
        -------
        novelty : ndarray of shape (n_rows,)
            The share of the training rows that are nearer to the others than this row is, from 0
            to 1. The distance is the mean to the 3 nearest, before any learnt transform.
        """
        features = self._encode(X)
        _, assessment = self.model_.predict_encoded(features, self._count_threads())
        assert assessment
        return assessment.novelty

    def explain(self, X: Any) -> pd.DataFrame:
        """List the training rows that vote on each row.

        Parameters
        ----------
        X : rows, as for `fit`

        Returns
        -------
        neighbours : DataFrame
            A line for each `row` and `neighbour`, which are positions from 0. It has the
            neighbour's `label`, `distance` and `share` of the vote, and then its values. Beyond 21
            neighbours, a line without a `neighbour` sums `n_rows` of them.
        """
        features = self._encode(X)
        explanations = self.model_.explain_encoded(features, self._count_threads())
        return tabulate_neighbours(explanations, self.model_.training_rows, self._decode_label)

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
        queries = self._training_rows if X is None else self._encode(X)
        distances, indices = self.model_.find_neighbours(
            queries, n_neighbors, self._count_threads(), n_extra=1 if X is None else 0
        )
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
