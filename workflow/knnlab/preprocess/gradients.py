"""Learning a distance for regression from the gradients of the target.

The distance stretches the directions in which the target changes. It is the root of the gradients'
mean outer product (Trivedi and others, 2014), or of its diagonal (Kpotufe and Boularias, 2012).
"""

import math

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.backend.choice import choose_backend
from knnlab.preprocess.linear_map import ParallelMap
from knnlab.search.index import estimate_numpy_seconds, find_neighbours
from knnlab.targets.planes import fit_planes

_N_ROUNDS = 3
_RIDGE = 0.1
_FEWEST_NEIGHBOURS = 32
_NEIGHBOURS_PER_COLUMN = 4
_MOST_GRADIENTS = 2000  # More would hardly change their mean outer product.
_COORDINATES_AT_ONCE = 2**18


def learn_stretch(rows: Floats, y: Floats, is_diagonal: bool, parallel_map: ParallelMap) -> Floats:
    """Return the matrix (columns, columns) that maps scaled rows onto the learnt distance.

    Unless it `is_diagonal`, its columns are the principal directions, the steepest first.
    """
    order = _order_by_content(rows, y)
    rows = rows[order]
    y = y[order]
    n_rows, n_columns = rows.shape
    # Without an overall plane, a 0/1 column on which all neighbours agree would get no gradient.
    (overall_slope,) = _fit_slopes(rows, y, np.arange(n_rows)[None], map)
    residuals = y - (rows * overall_slope).sum(axis=1)

    sample = np.arange(0, n_rows, math.ceil(n_rows / _MOST_GRADIENTS))
    stretch = np.eye(n_columns)
    for _ in range(_N_ROUNDS):
        # Unlike BLAS, einsum rounds equal rows alike, and so keeps their ties.
        neighbours = _find_other_rows(np.einsum("ij,jk->ik", rows, stretch), sample)
        gradients = overall_slope + _fit_slopes(rows, residuals, neighbours, parallel_map)
        outer_product = gradients.T @ gradients
        if not outer_product.any():
            break
        if is_diagonal:
            stretch = np.diag(np.sqrt(outer_product.diagonal()))
        else:
            variances, axes = np.linalg.eigh(outer_product)
            stretch = (axes * np.sqrt(variances.clip(0)))[:, ::-1]
        stretch *= math.sqrt(n_columns / np.square(stretch).sum())
    return stretch


def _order_by_content(rows: Floats, y: Floats) -> Ints:
    """Sort the rows by their target and features, so that the file's order changes nothing."""
    return np.lexsort((*rows.T.round(9), y))


def _find_other_rows(points: Floats, queries: Ints) -> Ints:
    """Return the nearest other points of those points, as (queries, neighbours)."""
    n_rows, n_columns = points.shape
    depth = min(n_rows, 1 + max(_FEWEST_NEIGHBOURS, _NEIGHBOURS_PER_COLUMN * n_columns))
    seconds = estimate_numpy_seconds(n_rows, len(queries), n_columns, "euclidean")
    backend = choose_backend(1, seconds)
    indices = find_neighbours(points, points[queries], depth, "euclidean", backend).indices
    is_self = indices == queries[:, None]
    is_self[~is_self.any(axis=1), -1] = True  # Duplicates may have filled the list.
    return np.asarray(indices[~is_self].reshape(len(queries), depth - 1))


def _fit_slopes(rows: Floats, y: Floats, neighbours: Ints, parallel_map: ParallelMap) -> Floats:
    """Return the slope of a plane through each set of neighbours, as (sets, columns)."""
    n_neighbours = neighbours.shape[1]
    n_columns = rows.shape[1]
    step = max(1, _COORDINATES_AT_ONCE // (n_neighbours * n_columns))

    def fit_range(start: int) -> Floats:
        indices = neighbours[start : start + step]
        weights = np.full(indices.shape, 1 / n_neighbours)
        planes = fit_planes(rows, y, indices, weights, [_RIDGE], n_columns)
        return np.asarray(planes.slopes[0])

    return np.concatenate(list(parallel_map(fit_range, range(0, len(neighbours), step))))
