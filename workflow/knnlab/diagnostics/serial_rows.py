"""Finding out whether rows depend on their order, so that shuffling them would overstate a score.

They are *serial* if a row's nearest neighbour is often next to it, and if 1-NN does clearly better
under shuffled folds than under contiguous ones. Sparse rows are not checked.
"""

import math

import numpy as np
from numpy.random import RandomState

from knnlab.arrays.types import Bools, Floats, Ints, is_sparse
from knnlab.evaluation.predictions import Predictions
from knnlab.evaluation.scoring import measure_errors
from knnlab.model_selection.data import LabelledData
from knnlab.model_selection.folds import assign_contiguous_folds, assign_folds

_FEWEST_ROWS = 50
_N_RUNS = 5  # A large table is sampled in so many runs of rows, in case it is sorted by class.
_ROWS_IN_RUN = 300
_MOST_COLUMNS = 300
_NEAR_PLACES = 5
_LEAST_NEAR_SHARE = 0.2
_TIMES_CHANCE = 3
_N_FOLDS = 5
_LEAST_GAIN = 0.05  # In accuracy, or for other labels as a share of their typical spread.
_STANDARD_ERRORS = 3


def are_serial(data: LabelledData, rows: Ints, times: Floats) -> bool:
    """Return whether those rows depend on the order of their `times`, which every row has.

    Rows of one group are not neighbours, since the splits keep them together anyway.
    """
    if is_sparse(data.features):
        return False
    rows = _take_sample(rows[np.argsort(times[rows], kind="stable")])
    rows = rows[np.sort(np.unique(data.duplicate_ids[rows], return_index=True)[1])]
    if len(rows) < _FEWEST_ROWS:
        return False
    units = rows if data.groups is None else data.groups[rows]
    distances = _measure_distances(data, rows)
    distances[np.equal.outer(units, units)] = np.inf
    places = np.unique(times[rows], return_inverse=True)[1]  # Equal times have one place.
    strata = data.target.get_strata(data.y[rows])
    return _has_near_neighbours(distances, places, strata) and _gains_by_shuffling(
        data, rows, distances, strata
    )


def _take_sample(ordered: Ints) -> Ints:
    if len(ordered) <= _N_RUNS * _ROWS_IN_RUN:
        return ordered
    starts = np.linspace(0, len(ordered) - _ROWS_IN_RUN, _N_RUNS).astype(int)
    return np.concatenate([ordered[start : start + _ROWS_IN_RUN] for start in starts])


def _measure_distances(data: LabelledData, rows: Ints) -> Floats:
    """Return the squared distances (rows, rows), with numbers standardized."""
    if data.types.holds_distances:
        given = data.features[rows][:, data.features[rows, -1].astype(np.intp)]
        return _break_ties(np.square(given / (given.max() or 1)))
    columns = np.arange(0, len(data.types), math.ceil(len(data.types) / _MOST_COLUMNS))
    values = data.features[rows][:, columns].astype(np.float64)
    is_numeric = data.types.is_numeric[columns]
    numbers = values[:, is_numeric]
    is_present = ~np.isnan(numbers)
    numbers = np.nan_to_num(numbers)
    numbers /= np.abs(numbers).max(axis=0, initial=1e-300)  # So that the squares cannot overflow.
    numbers = (numbers - numbers.sum(axis=0) / is_present.sum(axis=0).clip(1)) * is_present
    numbers /= numbers.std(axis=0).clip(1e-12)
    lengths = np.square(numbers).sum(axis=1)
    distances = lengths[:, None] + lengths - 2 * numbers @ numbers.T
    for codes in values[:, ~is_numeric].T:
        distances += np.not_equal.outer(codes, codes)
    return _break_ties(distances)


def _break_ties(distances: Floats) -> Floats:
    """Ties must not go to the earliest row, nor follow the rounding of one processor."""
    return np.asarray(distances.round(7) + 1e-8 * RandomState(0).rand(len(distances)))


def _has_near_neighbours(distances: Floats, places: Ints, strata: Ints) -> bool:
    """Return whether nearest neighbours are near in the order, beyond a stratum's own chance."""
    share = (np.abs(places[distances.argmin(axis=1)] - places) <= _NEAR_PLACES).mean()
    if share <= _LEAST_NEAR_SHARE:
        return False
    is_peer: Bools = np.equal.outer(strata, strata) & np.isfinite(distances)
    is_near = np.abs(np.subtract.outer(places, places)) <= _NEAR_PLACES
    chance = ((is_peer & is_near).sum(axis=1) / is_peer.sum(axis=1).clip(1)).mean()
    return bool(share >= _TIMES_CHANCE * chance)


def _gains_by_shuffling(data: LabelledData, rows: Ints, distances: Floats, strata: Ints) -> bool:
    labels = data.target.decode(data.y[rows])
    random = RandomState(0)

    def measure_errors_in(folds: Ints) -> Floats:
        nearest = np.where(np.equal.outer(folds, folds), np.inf, distances).argmin(axis=1)
        return measure_errors(Predictions(labels, labels[nearest])).astype(float)

    spread = 1.0
    if data.target.task != "classification":
        spread = measure_errors(Predictions(labels, labels[random.permutation(len(rows))])).mean()
        strata = np.zeros_like(strata)
    shuffled = measure_errors_in(assign_folds(strata, None, _N_FOLDS, random))
    gains = measure_errors_in(assign_contiguous_folds(strata, None, _N_FOLDS)) - shuffled
    standard_error = gains.std(ddof=1) / np.sqrt(len(gains))
    return bool(gains.mean() > max(_LEAST_GAIN * spread, _STANDARD_ERRORS * standard_error))
