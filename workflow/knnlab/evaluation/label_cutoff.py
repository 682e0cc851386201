"""Tuning the one cut-off from which each of several labels is predicted."""

import numpy as np

from knnlab.arrays.sparse import find_row_of_entries, to_sparse_rows
from knnlab.arrays.types import Floats, Ints
from knnlab.constants import TOLERANCE
from knnlab.evaluation.predictions import Predictions, ratio

_CUTOFFS = np.arange(1, 100) / 100


def tune_shared_cutoff(predictions: Predictions, score: str) -> float:
    """Return the multiple of 0.01 with the best score, and of equals the nearest to one half."""
    merits = _score_cutoffs(predictions, score)
    best = np.flatnonzero(merits >= merits.max() - TOLERANCE)
    return float(_CUTOFFS[best[np.abs(_CUTOFFS[best] - 0.5).argmin()]])


def _score_cutoffs(predictions: Predictions, score: str) -> Floats:
    """Return a number for each cut-off that rises with how good its score is."""
    y_true = predictions.y_true
    n_rows, n_labels = y_true.shape
    probabilities = to_sparse_rows(predictions.probabilities)
    if not probabilities.nnz:
        return np.zeros(len(_CUTOFFS))
    rows = find_row_of_entries(probabilities)
    labels = probabilities.indices
    is_true = np.asarray(y_true[rows, labels]).ravel() > 0
    # For each pair of a row and a label, the number of cut-offs at which it is predicted.
    n_reached = np.searchsorted(_CUTOFFS, probabilities.data, side="right")

    if score == "subset_accuracy":
        # A row is right from the cut-off that drops its last false label, until one drops a true.
        first = np.zeros(n_rows, dtype=np.int64)
        stop = np.full(n_rows, len(_CUTOFFS))
        np.maximum.at(first, rows[~is_true], n_reached[~is_true])
        np.minimum.at(stop, rows[is_true], n_reached[is_true])
        has_all = np.bincount(rows[is_true], minlength=n_rows) == y_true.sum(axis=1)
        can_be_right = has_all & (first < stop)
        (n_with_all_true,) = _count_above(stop[can_be_right], columns=0, n_columns=1)
        (n_with_some_false,) = _count_above(first[can_be_right], columns=0, n_columns=1)
        return np.asarray(n_with_all_true - n_with_some_false)

    n_correct = _count_above(n_reached[is_true], labels[is_true], n_labels)
    sizes = _count_above(n_reached, labels, n_labels) + np.asarray(y_true.sum(axis=0))[:, None]
    if score == "macro_f1":
        return np.asarray(ratio(2 * n_correct, sizes).mean(axis=0))
    if score == "micro_f1":
        return ratio(2 * n_correct.sum(axis=0), sizes.sum(axis=0))
    return np.asarray(-(sizes - 2 * n_correct).sum(axis=0))  # The Hamming loss.


def _count_above(numbers: Ints, columns: Ints | int, n_columns: int) -> Floats:
    """Count in each column the `numbers` above each cut-off's position, as (columns, cut-offs)."""
    n_bins = len(_CUTOFFS) + 1
    counts = np.bincount(columns * n_bins + numbers, minlength=n_columns * n_bins)
    from_top = counts.reshape(n_columns, n_bins)[:, ::-1].cumsum(axis=1, dtype=np.float64)
    return np.asarray(from_top[:, ::-1][:, 1:])
