"""Finding a feature that gives the answer away."""

import numpy as np

from knnlab.arrays.types import Floats, Ints, Numbers, is_sparse
from knnlab.evaluation.predictions import Predictions
from knnlab.evaluation.scoring import score
from knnlab.model_selection.folds import assign_folds
from knnlab.records.splitting import LeakingFeature

LEAKY, USEFUL = 0.98, 0.8
_FOLDS = 5


def _sample(labels: Ints, rows: Ints, random: np.random.RandomState) -> Ints:
    """A few thousand of the rows, from the classes that are large enough to cross-validate."""
    rows = random.permutation(rows)
    rows = rows[np.argsort(labels[rows], kind="stable")]
    _, starts, sizes = np.unique(labels[rows], return_index=True, return_counts=True)
    place = np.arange(len(rows)) - np.repeat(starts, sizes)
    most = max(20, 3000 // len(sizes))
    return random.permutation(rows[(place < most) & np.repeat(sizes >= _FOLDS, sizes)])


def _score_alone(values: Floats, labels: Ints, folds: Ints) -> float:
    """The balanced accuracy of answering with the class most typical of the nearest known value."""
    predicted, sizes = np.empty_like(labels), np.bincount(labels)
    for fold in range(1, _FOLDS + 1):
        train = folds != fold
        known, value = np.unique(values[train], return_inverse=True)
        cells, counts = np.unique(value * len(sizes) + labels[train], return_counts=True)
        value, label = np.divmod(cells, len(sizes))
        order = np.lexsort((-counts / sizes[label], value))
        typical = label[order[np.searchsorted(value[order], np.arange(len(known)))]]
        predicted[~train] = typical[np.searchsorted(known[:-1] / 2 + known[1:] / 2, values[~train])]
    return score("balanced_accuracy", Predictions(labels, predicted))


def find_leaking_feature(features: Numbers, labels: Ints, rows: Ints) -> LeakingFeature | None:
    """The feature that alone reaches LEAKY on those rows while no other reaches USEFUL, if any."""
    if is_sparse(features):
        return None
    random = np.random.RandomState(0)
    rows = _sample(labels, rows, random)
    labels = labels[rows]
    if len(np.unique(labels)) < 2:
        return None
    folds = assign_folds(labels, None, _FOLDS, random)
    weights = 1 / np.bincount(labels)[labels]
    useful: dict[int, float] = {}
    for feature, column in enumerate(features[rows].T):
        values = np.nan_to_num(column.astype(np.float64), nan=-1e300)
        # A quick screen: along a useful feature, most rows sit next to one of their own class.
        order = np.argsort(values, kind="stable")
        if np.average(labels[order][1:] == labels[order][:-1], weights=weights[order][1:]) < 0.4:
            continue
        if (result := _score_alone(values, labels, folds)) >= USEFUL:
            useful[feature] = result
            if result < LEAKY or len(useful) > 1:
                return None
    return LeakingFeature(*useful.popitem()) if useful else None
