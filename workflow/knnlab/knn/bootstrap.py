"""The bootstrap of a test set's rows, or of its groups."""

import numpy as np
from scipy import sparse

from knnlab.knn.scores import SCORES
from knnlab.knn.twins import by_first_appearance, distinct_rows
from knnlab.knn.types import Floats, Ints

DRAWS = 10_000


def _kinds(outcomes: Ints, groups: Ints | None) -> tuple[Ints, Ints]:
    """For each row its kind of unit, and for each kind its units. A larger group is its own kind.

    Single rows with the same outcome are interchangeable. Drawing how many of each kind are taken
    is the same as drawing the rows, and does not slow down as the rows grow.
    """
    if groups is None:
        groups = np.arange(len(outcomes))
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    first, outcome = distinct_rows(outcomes)
    keys = np.where(sizes[group] > 1, len(first) + group, outcome)
    first, kind = by_first_appearance(keys)
    return kind, np.bincount(kind) // sizes[group[first]]


def resampled_scores(
    name: str, actual: Ints, predictions: list[Ints], groups: Ints | None, seed: int
) -> Floats:
    """(len(predictions), DRAWS): the score of each set of predictions on the same draws."""
    kind, units = _kinds(np.column_stack([actual, *predictions]), groups)
    classes = max(int(labels.max()) for labels in (actual, *predictions)) + 1

    def per_unit(labels: Ints, counted: Floats) -> sparse.csr_array:
        rows = sparse.csr_array((counted, (labels, kind)), shape=(classes, len(units)))
        rows.data /= units[rows.indices]
        return rows

    ones = np.ones(len(actual))
    tallies = [
        (per_unit(actual, ones * (actual == p)), per_unit(actual, ones), per_unit(p, ones))
        for p in predictions
    ]
    random, scores = np.random.RandomState(seed), np.empty((len(predictions), DRAWS))
    step = max(1, 2**20 // max(classes, len(units)))
    for start in range(0, DRAWS, step):
        taken = random.multinomial(units.sum(), units / units.sum(), min(step, DRAWS - start)).T
        for row, matrices in zip(scores, tallies, strict=True):
            top, bottom = SCORES[name](*(matrix @ taken for matrix in matrices))
            row[start : start + step] = top.sum(axis=0) / bottom.sum(axis=0)
    return scores
