"""Computing any named score: of some rows, of each fold, or pooled with its standard error."""

import math
from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.evaluation.label_scores import count_errors
from knnlab.evaluation.predictions import Estimate, Predictions, ratio
from knnlab.evaluation.scores import Terms
from knnlab.methods.scores import SCORES
from knnlab.methods.selection import ScoringOptions

_DENSE_ROWS_AT_ONCE = 2000


def tally(y_true: Ints, y_pred: Ints, n_classes: int = 0) -> Ints:
    """Count each class's correct, true and predicted rows, as (3, classes).

    The result has at least `n_classes` columns.
    """
    n_classes = max(n_classes, int(y_true.max()) + 1, int(y_pred.max()) + 1)
    correct = y_true[y_true == y_pred]
    return np.array([np.bincount(y, minlength=n_classes) for y in (correct, y_true, y_pred)])


def measure_errors(predictions: Predictions) -> Floats:
    """Return each row's error: 1 for a wrong class, a distance, or the number of wrong labels."""
    if predictions.task == "multilabel":
        return count_errors(predictions)
    if predictions.task == "regression":
        return np.asarray(np.abs(predictions.y_pred - predictions.y_true))
    return np.asarray(predictions.y_pred != predictions.y_true, dtype=np.float64)


def list_spans(numbers: Ints) -> list[slice]:
    """Return the slice that each value from 0 to the largest takes up in the sorted `numbers`."""
    starts = np.searchsorted(numbers, np.arange(numbers[-1] + 2)).tolist()
    return list(map(slice, starts[:-1], starts[1:]))


def _is_of_counts(name: str, predictions: Predictions) -> bool:
    """Return whether a score is computed from each class's counts, and not from the rows."""
    return SCORES[name].of == "classes" and predictions.task == "classification"


def score(name: str, predictions: Predictions, options: ScoringOptions = ScoringOptions()) -> float:
    """Return a score of the predictions, or NaN if their rows do not define it."""
    if not _is_of_counts(name, predictions):
        return estimate_score(name, predictions, options).value
    counts = tally(predictions.y_true, predictions.y_pred)
    numerator, denominator = _sum_terms(SCORES[name].function(*counts))
    return numerator / denominator


def _sum_terms(terms: Terms) -> tuple[float, float]:
    """Sum exactly, so that neither the classes' order nor an absent class changes a digit."""
    numerators, denominators = terms
    return math.fsum(numerators.tolist()), math.fsum(denominators.tolist())


def score_tables(name: str, tables: Floats, options: ScoringOptions) -> Floats:
    """Return a score of each of some two-class confusion `tables` (4, ...).

    The four are the true positives, false negatives, false positives and true negatives.
    """
    tp, fn, fp, tn = tables
    if SCORES[name].of == "table":
        return np.asarray(SCORES[name].function(tp, fn, fp, tn, options))
    counts = np.array([[tp, tn], [tp + fn, tn + fp], [tp + fp, tn + fn]])  # As `tally` has them.
    numerators, denominators = SCORES[name].function(*counts)
    return ratio(numerators.sum(axis=0), denominators.sum(axis=0))


def estimate_score(name: str, predictions: Predictions, options: ScoringOptions) -> Estimate:
    """Return a score with each row's influence on it. It must not be one of class counts."""
    if SCORES[name].of == "table":
        return _estimate_table_score(name, predictions, options)
    for_labels = SCORES[name].for_labels if predictions.task == "multilabel" else None
    estimate: Estimate = (for_labels or SCORES[name].function)(predictions, options)
    return estimate


def _estimate_table_score(name: str, predictions: Predictions, options: ScoringOptions) -> Estimate:
    """Estimate a score of the positive class's confusion table, or its mean over the classes.

    A row's influence is how much the score would fall without that row.
    """
    y_true = predictions.y_true
    y_pred = predictions.y_pred
    tp, n_true, n_predicted = tally(y_true, y_pred, n_classes=2).astype(float)
    tn = len(y_true) - n_true - n_predicted + tp
    tables = np.array([tp, n_true - tp, n_predicted - tp, tn])  # Each class against the rest.
    if options.positive is None:
        is_averaged = n_true + n_predicted > 0
    else:
        is_averaged = np.arange(2) == options.positive
    class_weights = is_averaged / is_averaged.sum()
    class_scores = score_tables(name, tables, options)

    def measure_fall(change: Floats) -> Floats:
        """Return how much each class's term of the score falls if its table changes so."""
        changed_scores = score_tables(name, np.maximum(tables + change, 0), options)
        return np.asarray((class_scores - changed_scores) * class_weights)

    one_tp, one_fn, one_fp, one_tn = np.eye(4)[:, :, None]
    as_tp = measure_fall(-one_tp)
    as_fn = measure_fall(-one_fn)
    as_fp = measure_fall(-one_fp)
    as_tn = measure_fall(-one_tn)
    # A row is a true negative of every class but its true class and its predicted class.
    if_wrong = as_fn[y_true] + as_fp[y_pred] - as_tn[y_pred]
    influence = np.where(y_true == y_pred, as_tp[y_true], if_wrong) - as_tn[y_true] + as_tn.sum()
    mistake_size = float(np.abs([measure_fall(one_fn), measure_fall(one_fp)]).max())
    return Estimate(float(class_scores @ class_weights), influence - influence.mean(), mistake_size)


def compute_top_accuracy(predictions: Predictions, n_places: int) -> float:
    """Return the share of rows whose true class is among the `n_places` most probable.

    Tied classes share their places, and a class with no vote never has one.
    """
    credits = []
    for start in range(0, len(predictions.y_true), _DENSE_ROWS_AT_ONCE):
        chunk = predictions[start : start + _DENSE_ROWS_AT_ONCE]
        of_true_class = chunk.true_class_probability
        n_ahead = (chunk.dense_probabilities > of_true_class[:, None]).sum(axis=1)
        n_tied = (chunk.dense_probabilities == of_true_class[:, None]).sum(axis=1)
        credit = np.clip((n_places - n_ahead) / n_tied, 0, 1)
        credits.append(np.where(of_true_class > 0, credit, 0))
    return float(np.concatenate(credits).mean())


@dataclass(frozen=True)
class _FoldCounts:
    """The `tally` (3, cells) of each cell, which is a pair of a `fold` and a class's `label`."""

    fold: Ints
    label: Ints
    counts: Ints


def _tally_folds(fold_of_row: Ints, predictions: Predictions) -> _FoldCounts:
    """Count each class's rows in each fold. If the cells are many, the empty ones are left out."""
    n_rows = len(fold_of_row)
    n_classes = int(max(predictions.y_true.max(), predictions.y_pred.max())) + 1
    n_cells = (int(fold_of_row.max()) + 1) * n_classes
    first_cell = fold_of_row.astype(np.int64) * n_classes
    positions = np.concatenate([first_cell + predictions.y_true, first_cell + predictions.y_pred])
    if n_cells <= len(positions):
        cells = np.arange(n_cells)
    else:
        cells, positions = np.unique(positions, return_inverse=True)
    fold, label = np.divmod(cells, n_classes)
    return _FoldCounts(fold, label, tally(positions[:n_rows], positions[n_rows:], len(cells)))


def score_folds(
    name: str,
    fold_of_row: Ints,
    predictions: Predictions,
    options: ScoringOptions = ScoringOptions(),
) -> Floats:
    """Return a score in each fold. `fold_of_row` is sorted, and counts from 0."""
    if not _is_of_counts(name, predictions):
        spans = list_spans(fold_of_row)
        return np.array([score(name, predictions[span], options) for span in spans])
    cells = _tally_folds(fold_of_row, predictions)
    numerators, denominators = SCORES[name].function(*cells.counts)
    return ratio(np.bincount(cells.fold, numerators), np.bincount(cells.fold, denominators))


def score_pooled(
    names: list[str],
    fold_of_row: Ints,
    predictions: Predictions,
    options: ScoringOptions = ScoringOptions(),
) -> Floats:
    """Return each score of all the predictions, and its standard error, as (scores, 2).

    The error is the jackknife's, which leaves out one fold at a time. A score that the rows do not
    define, such as the ROC AUC of a single class, is given as 0.
    """
    results = np.empty((len(names), 2))
    if any(_is_of_counts(name, predictions) for name in names):
        totals = tally(predictions.y_true, predictions.y_pred)
        cells = _tally_folds(fold_of_row, predictions)
    for position, name in enumerate(names):
        if _is_of_counts(name, predictions):
            value, replicates = _jackknife_counts(name, totals, cells)
        else:
            value, replicates = _jackknife_influence(name, fold_of_row, predictions, options)
        # Shifting the replicates makes the variance exactly 0 if they are all equal.
        standard_error = math.sqrt((len(replicates) - 1) * np.var(replicates - replicates[0]))
        results[position] = (0 if math.isnan(value) else value, standard_error)
    return results


def _jackknife_counts(name: str, totals: Ints, cells: _FoldCounts) -> tuple[float, Floats]:
    """Return a score of the `totals` (3, classes), and its value without each fold."""
    compute_terms = SCORES[name].function
    numerator, denominator = _sum_terms(compute_terms(*totals))
    class_totals = totals[:, cells.label]
    numerators, denominators = compute_terms(*class_totals)
    numerators_without, denominators_without = compute_terms(*(class_totals - cells.counts))
    without_fold = ratio(
        numerator - np.bincount(cells.fold, numerators - numerators_without),
        denominator - np.bincount(cells.fold, denominators - denominators_without),
    )
    return numerator / denominator, without_fold


def _jackknife_influence(
    name: str, fold_of_row: Ints, predictions: Predictions, options: ScoringOptions
) -> tuple[float, Floats]:
    """Return a score, and to first order how much it falls without each fold."""
    estimate = estimate_score(name, predictions, options)
    share_left = 1 - np.bincount(fold_of_row) / len(fold_of_row)
    return estimate.value, ratio(np.bincount(fold_of_row, estimate.influence), share_left)
