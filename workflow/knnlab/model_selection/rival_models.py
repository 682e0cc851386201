"""Fitting one of scikit-learn's models, at its default settings, to one split."""

from typing import Any

import numpy as np
from sklearn import ensemble, linear_model

from knnlab.arrays import sparse
from knnlab.arrays.types import Floats, Ints, Matrix, Numbers, is_sparse, to_dense
from knnlab.targets.labels import LabelSetTarget
from knnlab.targets.target import Target

_MOST_CELLS_IN_ONE_FOREST = 2 * 10**5  # Each node of such a forest holds a count for every label.


def fit_and_predict(
    name: str, target: Target, train: Matrix, y: Numbers, test: Matrix, threads: int
) -> Matrix:
    """Return the probabilities (test rows, classes or labels), or a regression's numbers."""
    if name == "boosting" and is_sparse(train):
        reason = "The rival boosting needs them dense. Remove it from rivals."
        train = sparse.densify(train, reason)
        test = sparse.densify(test, reason)
    if target.task == "regression":
        return _fit(_make_regressor(name, threads), train, y).predict(test)
    if isinstance(target, LabelSetTarget):
        probabilities = _predict_labels(name, train, target.decode(y), test, threads)
        return target.round_probabilities(probabilities)
    return _predict_classes(name, train, y, test, len(target.names), threads)


def _make_regressor(name: str, threads: int) -> Any:
    if name == "forest":
        return ensemble.RandomForestRegressor(random_state=0, n_jobs=threads)
    if name == "boosting":
        return ensemble.HistGradientBoostingRegressor(random_state=0)
    return linear_model.Ridge()


def _make_classifier(name: str, y: Ints, threads: int) -> Any:
    if name == "forest":
        return ensemble.RandomForestClassifier(random_state=0, n_jobs=threads)
    if name == "boosting":
        # Stopping early needs a stratified split, which a class of one row does not allow.
        can_split = np.unique(y, return_counts=True)[1].min() > 1
        early_stopping = "auto" if can_split else False
        return ensemble.HistGradientBoostingClassifier(
            random_state=0, early_stopping=early_stopping
        )
    return linear_model.LogisticRegression()


def _fit(model: Any, train: Matrix, y: Numbers) -> Any:
    model.fit(train, y)
    model.n_jobs = None  # Threads would add up the trees' predictions in any order.
    return model


def _predict_classes(
    name: str, train: Matrix, y: Ints, test: Matrix, n_classes: int, threads: int
) -> Floats:
    probabilities = np.zeros((test.shape[0], n_classes))
    if (y == y[0]).all():
        probabilities[:, y[0]] = 1
    else:
        model = _fit(_make_classifier(name, y, threads), train, y)
        probabilities[:, model.classes_] = model.predict_proba(test)
    return probabilities


def _predict_labels(
    name: str, train: Matrix, indicators: Matrix, test: Matrix, threads: int
) -> Floats:
    """Fit one forest to all the labels if they are few, and otherwise a model to each label."""
    n_rows, n_labels = indicators.shape
    if name == "forest" and n_labels > 1 and n_rows * n_labels <= _MOST_CELLS_IN_ONE_FOREST:
        y = to_dense(indicators).astype(np.int8)
        forest = _fit(_make_classifier(name, y, threads), train, y)
        pairs = zip(forest.predict_proba(test), forest.classes_, strict=True)
        return np.column_stack([shares @ classes for shares, classes in pairs])
    columns = []
    for label in range(n_labels):
        y = to_dense(indicators[:, [label]]).ravel().astype(np.int8)
        columns.append(_predict_classes(name, train, y, test, 2, threads)[:, 1])
    return np.column_stack(columns)
