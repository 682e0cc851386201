"""Finding a leaking feature: one that alone predicts the label almost perfectly."""

import numpy as np
from numpy.random import RandomState

from knnlab.arrays.types import Floats, Ints, Numbers, is_sparse
from knnlab.evaluation.predictions import Predictions
from knnlab.evaluation.scoring import score
from knnlab.methods.tasks import LearningTask
from knnlab.model_selection.folds import assign_folds
from knnlab.records.splitting import LeakingFeature

_LEAKING_SCORE = 0.98  # This and the next are the scores of one feature alone.
_USEFUL_SCORE = 0.8
_N_FOLDS = 5
_FEWEST_ROWS_FOR_RANKS = 20
_SAMPLE_ROWS = 3000
_FEWEST_SAMPLE_ROWS_PER_CLASS = 20
_LEAST_ADJACENT_AGREEMENT = 0.4
_MISSING = -1e300  # Missing numbers are given this value, far from all the others.


def find_leaking_feature(
    features: Numbers, y: Numbers, rows: Ints, task: LearningTask = "classification"
) -> LeakingFeature | None:
    """Return the feature that alone predicts those rows' labels almost perfectly, if there is one.

    Sparse rows and several labels are not checked.
    """
    if is_sparse(features) or task == "multilabel":
        return None
    if task == "regression":
        return _find_for_numbers(features, y, rows)
    return _find_for_classes(features, y, rows)


def _find_for_numbers(features: Numbers, y: Floats, rows: Ints) -> LeakingFeature | None:
    """Predict each label's rank by the mean of the two that are beside it in a feature's order.

    Ranks keep a few huge labels from deciding the result.
    """
    rows = RandomState(0).permutation(rows)[:_SAMPLE_ROWS]
    ranks = np.searchsorted(np.sort(y[rows]), y[rows]).astype(float)
    if len(rows) < _FEWEST_ROWS_FOR_RANKS or not ranks.any():
        return None
    scores = []
    for column in features[rows].T:
        ordered = ranks[np.argsort(column, kind="stable")]
        residuals = ordered[1:-1] - (ordered[:-2] + ordered[2:]) / 2
        # The two rows' own noise adds half as much again to the residuals' variance.
        scores.append(1 - np.square(residuals).mean() / 1.5 / ranks.var())
    best = int(np.argmax(scores))
    return LeakingFeature(best, float(scores[best])) if scores[best] >= _LEAKING_SCORE else None


def _find_for_classes(features: Numbers, labels: Ints, rows: Ints) -> LeakingFeature | None:
    """Return a feature only if no other is useful too. Otherwise the task is merely easy."""
    random = RandomState(0)
    rows = _draw_sample(labels, rows, random)
    labels = labels[rows]
    if len(np.unique(labels)) < 2:
        return None
    folds = assign_folds(labels, None, _N_FOLDS, random)
    row_weights = 1 / np.bincount(labels)[labels]  # Each class counts equally.
    leaking = None
    for position, column in enumerate(features[rows].T):
        values = np.nan_to_num(column.astype(np.float64), nan=_MISSING)
        if not _may_be_useful(values, labels, row_weights):
            continue
        balanced_accuracy = _score_alone(values, labels, folds)
        if balanced_accuracy < _USEFUL_SCORE:
            continue
        if balanced_accuracy < _LEAKING_SCORE or leaking is not None:
            return None
        leaking = LeakingFeature(position, balanced_accuracy)
    return leaking


def _draw_sample(labels: Ints, rows: Ints, random: RandomState) -> Ints:
    """Return a few thousand of the rows, from the classes that have a row for each fold."""
    rows = random.permutation(rows)
    rows = rows[np.argsort(labels[rows], kind="stable")]
    _, class_starts, class_sizes = np.unique(labels[rows], return_index=True, return_counts=True)
    rank_in_class = np.arange(len(rows)) - np.repeat(class_starts, class_sizes)
    quota = max(_FEWEST_SAMPLE_ROWS_PER_CLASS, _SAMPLE_ROWS // len(class_sizes))
    is_class_large_enough = np.repeat(class_sizes >= _N_FOLDS, class_sizes)
    return random.permutation(rows[(rank_in_class < quota) & is_class_large_enough])


def _may_be_useful(values: Floats, labels: Ints, row_weights: Floats) -> bool:
    """Screen a feature quickly: sorted by a useful one, many rows follow one of their own class."""
    order = np.argsort(values, kind="stable")
    follows_same_class = labels[order[1:]] == labels[order[:-1]]
    agreement = np.average(follows_same_class, weights=row_weights[order[1:]])
    return bool(agreement >= _LEAST_ADJACENT_AGREEMENT)


def _score_alone(values: Floats, labels: Ints, folds: Ints) -> float:
    """Return the cross-validated balanced accuracy of one feature.

    A row is predicted to have the class that is most typical of the nearest training value.
    """
    class_sizes = np.bincount(labels)
    y_pred = np.empty_like(labels)
    for fold in range(1, _N_FOLDS + 1):
        is_train = folds != fold
        distinct, value_of_row = np.unique(values[is_train], return_inverse=True)
        typical_classes = _find_typical_classes(value_of_row, labels[is_train], class_sizes)
        midpoints = distinct[:-1] / 2 + distinct[1:] / 2
        y_pred[~is_train] = typical_classes[np.searchsorted(midpoints, values[~is_train])]
    return score("balanced_accuracy", Predictions(labels, y_pred))


def _find_typical_classes(value_of_row: Ints, labels: Ints, class_sizes: Ints) -> Ints:
    """Return, for each value from 0, the class that has the largest share of its rows there."""
    n_classes = len(class_sizes)
    cells, counts = np.unique(value_of_row * n_classes + labels, return_counts=True)
    value_of_cell, label_of_cell = np.divmod(cells, n_classes)
    order = np.lexsort((-counts / class_sizes[label_of_cell], value_of_cell))
    first_of_value = np.searchsorted(value_of_cell[order], np.arange(value_of_row.max() + 1))
    return np.asarray(label_of_cell[order[first_of_value]])
