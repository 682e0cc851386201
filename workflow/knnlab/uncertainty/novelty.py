"""How far a row is from the training rows, compared with how far those are from each other."""

from dataclasses import dataclass

import numpy as np

from knnlab.arrays.column_types import ColumnTypes
from knnlab.arrays.types import Bools, Floats, Ints, Matrix, is_sparse
from knnlab.constants import TOLERANCE
from knnlab.search.neighbours import Neighbours

N_NEAREST = 3  # A row's distance is the mean distance to this many nearest training rows.


@dataclass(frozen=True)
class NoveltyReference:
    """The sorted `distances` of training rows, each from rows outside its own fold or group.

    `rows_per_group` is the mean number of those rows in a group, and 1 without groups.
    """

    distances: Floats
    rows_per_group: float = 1.0

    @classmethod
    def from_rows(cls, distances: Floats, groups: Ints | None) -> "NoveltyReference":
        """Return the reference of some rows, without any that had no neighbour."""
        rows_per_group = 1.0 if groups is None else len(groups) / max(1, len(np.unique(groups)))
        return cls(np.sort(distances[np.isfinite(distances)]), rows_per_group)

    def rank(self, distances: Floats) -> Floats:
        """Return each distance's novelty: the share of the reference distances that are smaller.

        An infinite distance gets 1. If the reference is empty, any other gets NaN.
        """
        if not len(self.distances):
            return np.where(np.isinf(distances), 1.0, np.nan)
        n_nearer = np.searchsorted(self.distances, distances * (1 - TOLERANCE))
        return np.asarray(n_nearer / len(self.distances))


def average_nearest(distances: Floats) -> Floats:
    """Return each row's mean of its first few sorted distances (rows, depth). Padding is inf."""
    nearest = distances[:, :N_NEAREST]
    is_listed = np.isfinite(nearest)
    n_listed = is_listed.sum(axis=1)
    totals = np.where(is_listed, nearest, 0).sum(axis=1)
    return np.asarray(np.where(n_listed > 0, totals / np.maximum(n_listed, 1), np.inf))


def measure_distances(neighbours: Neighbours) -> Floats:
    """Return each query's mean distance to its nearest few rows."""
    chunks = [average_nearest(chunk.distances) for chunk in neighbours.iter_chunks()]
    return np.concatenate([np.empty(0), *chunks])


def find_blank_rows(rows: Matrix, types: ColumnTypes) -> Bools:
    """Return a mask of the rows that have no known number, category or term.

    Such a row is filled in with typical values, so its distance would wrongly be small.
    """
    if is_sparse(rows):
        return np.asarray((np.diff(rows.indptr) == 0) & types.is_text)
    if not types.has_own_features:
        return np.zeros(len(rows), dtype=bool)
    unknown_codes = np.where(types.is_categorical, types.n_categories - 1, np.nan)
    is_blank = np.isnan(rows[:, 0]) | (rows[:, 0] == unknown_codes[0])
    candidates = rows[is_blank]  # The first column settles it for most rows.
    is_blank[is_blank] = (np.isnan(candidates) | (candidates == unknown_codes)).all(axis=1)
    return np.asarray(is_blank)


def find_rejected(novelty: Floats, reject: float) -> Bools:
    """Return a mask of the rows that are stranger than all but that share of the training rows."""
    return novelty >= 1 - reject - TOLERANCE
