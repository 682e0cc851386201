"""The scores of several labels for each row, as scikit-learn defines them.

Each comes with every row's influence on it. The matrices (rows, labels) may be dense or sparse. An
F1 of labels that are neither true nor predicted is 0.
"""

import math
from typing import Any

import numpy as np

from knnlab.arrays.types import Floats, Matrix, is_sparse
from knnlab.evaluation.predictions import Estimate, Predictions, ratio
from knnlab.methods.selection import ScoringOptions


def _sum(matrix: Matrix, axis: int) -> Floats:
    """Return the sums of a matrix's rows (axis 1) or columns (axis 0)."""
    if is_sparse(matrix):
        return np.asarray(matrix.sum(axis=axis), dtype=np.float64)
    # With few columns, a product is several times as quick as NumPy's sum.
    ones = np.ones(matrix.shape[axis], dtype=np.result_type(matrix, np.float32))
    return np.asarray(matrix @ ones if axis else ones @ matrix, dtype=np.float64)


def _count(predictions: Predictions, axis: int) -> tuple[Floats, Floats, Floats]:
    """Count the correct, the true and the predicted labels of each row or each label."""
    y_true = predictions.y_true
    y_pred = predictions.y_pred
    return _sum(y_true * y_pred, axis), _sum(y_true, axis), _sum(y_pred, axis)


def count_errors(predictions: Predictions) -> Floats:
    """Return each row's number of labels that were missed or wrongly predicted."""
    n_correct, n_true, n_predicted = _count(predictions, axis=1)
    return n_true + n_predicted - 2 * n_correct


def _estimate_mean(values: Floats, largest_change: float) -> Estimate:
    mean = float(values.mean())
    return Estimate(mean, (values - mean) / len(values), largest_change / len(values))


def hamming_loss(predictions: Predictions, options: ScoringOptions) -> Estimate:
    """Estimate the share of the cells (rows, labels) that are wrong."""
    n_labels = predictions.y_true.shape[1]
    return _estimate_mean(count_errors(predictions) / n_labels, 1 / n_labels)


def subset_accuracy(predictions: Predictions, options: ScoringOptions) -> Estimate:
    """Estimate the share of the rows in which every label is right."""
    return _estimate_mean((count_errors(predictions) == 0).astype(float), 1)


def micro_f1(predictions: Predictions, options: ScoringOptions) -> Estimate:
    """Estimate the F1 of all the cells together."""
    n_correct, n_true, n_predicted = _count(predictions, axis=1)
    sizes = n_true + n_predicted
    total = max(1.0, float(sizes.sum()))
    f1 = 2 * float(n_correct.sum()) / total
    return Estimate(f1, (2 * n_correct - f1 * sizes) / total, 2 / total)


def macro_f1(predictions: Predictions, options: ScoringOptions) -> Estimate:
    """Estimate the mean of the labels' F1 scores."""
    y_true = predictions.y_true
    y_pred = predictions.y_pred
    n_correct, n_true, n_predicted = _count(predictions, axis=0)
    sizes = n_true + n_predicted
    f1 = ratio(2 * n_correct, sizes)
    weights = 1 / (len(f1) * np.maximum(sizes, 1))
    influence = (
        2 * ((y_true * y_pred) @ weights) - y_true @ (f1 * weights) - y_pred @ (f1 * weights)
    )
    # A rare label that was never found shows no variance, so each label counts one more mistake.
    mistake_size = math.sqrt(np.square(2 / (len(f1) * (sizes + 2)))[sizes > 0].sum())
    return Estimate(float(f1.mean()), np.asarray(influence), mistake_size)


def brier(predictions: Predictions, options: ScoringOptions) -> Estimate:
    """Estimate the mean squared error of the probabilities, over all the cells."""
    errors = predictions.probabilities - predictions.y_true
    n_labels = errors.shape[1]
    return _estimate_mean(_sum(errors * errors, axis=1) / n_labels, 1 / n_labels)


def label_ranking_average_precision(predictions: Predictions, options: ScoringOptions) -> Estimate:
    """Estimate how many of the labels that are at least as probable as a true one are true.

    A row with no label scores 1.
    """
    from knnlab.arrays.sparse import find_row_of_entries, to_sparse_rows

    n_rows, n_labels = predictions.y_true.shape
    n_true = _sum(predictions.y_true, axis=1)
    probabilities = to_sparse_rows(predictions.probabilities)
    rows = find_row_of_entries(probabilities)
    is_true = np.zeros(len(rows), dtype=bool)
    if len(rows):
        is_true = np.asarray(predictions.y_true[rows, probabilities.indices]).ravel() > 0

    # The entries stay in their rows, and are put in the order of falling probability.
    order = np.lexsort((-probabilities.data, rows))
    values = probabilities.data[order]
    is_true = is_true[order]
    ends_tie = np.append((values[1:] != values[:-1]) | (rows[1:] != rows[:-1]), True)[: len(rows)]
    tie_stops = np.flatnonzero(ends_tie)[np.cumsum(ends_tie) - ends_tie] + 1
    row_starts = probabilities.indptr[rows]
    n_true_before = np.concatenate([[0], np.cumsum(is_true)])
    precisions = (n_true_before[tie_stops] - n_true_before[row_starts]) / (tie_stops - row_starts)
    sums = np.bincount(rows[is_true], precisions[is_true], n_rows)
    # A true label with a probability of 0 ties for the last place.
    n_unranked = n_true - np.bincount(rows[is_true], minlength=n_rows)
    sums = sums + n_unranked * n_true / n_labels
    return _estimate_mean(np.where(n_true > 0, sums / np.maximum(n_true, 1), 1), 1)


def describe_labels(predictions: Predictions, labels: list[str]) -> dict[str, Any]:
    """Return each label's precision, recall, F1 and number of rows."""
    n_correct, n_true, n_predicted = _count(predictions, axis=0)
    columns = {
        "precision": ratio(n_correct, n_predicted).tolist(),
        "recall": ratio(n_correct, n_true).tolist(),
        "f1": ratio(2 * n_correct, n_true + n_predicted).tolist(),
        "support": n_true.astype(int).tolist(),
    }
    return {
        name: {key: column[label] for key, column in columns.items()}
        for label, name in enumerate(labels)
    }


def score_best_constant(name: str, y_true: Matrix) -> float:
    """Return a score of giving every row the same answer: the one that is best for that score.

    Predicting no label at all would be too weak a baseline, since it has an F1 of 0.
    """
    from knnlab.arrays.duplicates import factorize_rows

    n_rows, n_labels = y_true.shape
    counts = _sum(y_true, axis=0)
    shares = counts / n_rows
    if name == "hamming_loss":
        return float(np.minimum(shares, 1 - shares).mean())
    if name == "brier":
        return float((shares * (1 - shares)).mean())
    if name == "macro_f1":
        return float((2 * shares / (1 + shares)).mean())
    if name == "micro_f1":
        n_correct = np.sort(counts)[::-1].cumsum()
        return float((2 * n_correct / (counts.sum() + n_rows * np.arange(1, n_labels + 1))).max())
    if name == "subset_accuracy":
        return float(np.bincount(factorize_rows(y_true)[1]).max() / n_rows)
    return _rank_by_frequency(y_true, counts)


def _rank_by_frequency(y_true: Matrix, counts: Floats) -> float:
    """Return the ranking precision of putting the labels in the order of their `counts`."""
    from knnlab.arrays.sparse import find_row_of_entries, to_sparse_rows

    # With the columns in that order, a true label's rank is its column, counted from 1.
    ranked = to_sparse_rows(y_true[:, np.argsort(-counts, kind="stable")])
    rows = find_row_of_entries(ranked)
    precisions = (np.arange(len(rows)) - ranked.indptr[rows] + 1) / (ranked.indices + 1)
    n_true = np.diff(ranked.indptr)
    sums = np.bincount(rows, precisions, len(n_true))
    return float(np.where(n_true > 0, sums / np.maximum(n_true, 1), 1).mean())
