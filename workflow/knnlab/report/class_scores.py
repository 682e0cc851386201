"""Counts and scores of single classes on the test rows."""

from dataclasses import dataclass

import numpy as np

from knnlab.evaluation.scoring import tally
from knnlab.evaluation.split_predictions import SplitPredictions
from knnlab.records.evaluation import ClassScores
from knnlab.report.formatting import format_number
from knnlab.report.text_table import ColumnHeader, TextTable


@dataclass(frozen=True)
class PositiveCounts:
    """How many test predictions there are in all, and how many concern the positive class."""

    n_rows: int
    n_positives: int
    n_predicted_positive: int
    n_true_positives: int

    @property
    def predicted_share(self) -> float:
        """The share of the rows that are predicted positive."""
        return self.n_predicted_positive / self.n_rows

    @property
    def precision(self) -> float:
        """The share of the positive predictions that are right."""
        return self.n_true_positives / self.n_predicted_positive

    @property
    def recall(self) -> float:
        """The share of the positives that are predicted positive."""
        return self.n_true_positives / self.n_positives

    @property
    def false_positive_rate(self) -> float:
        """The share of the negatives that are predicted positive."""
        n_false_positives = self.n_predicted_positive - self.n_true_positives
        return n_false_positives / (self.n_rows - self.n_positives)

    @property
    def lift(self) -> float:
        """The precision, as a multiple of the positives' share of all rows."""
        return self.n_true_positives * self.n_rows / self.n_predicted_positive / self.n_positives


def count_positives(predictions: SplitPredictions, positive: int) -> PositiveCounts:
    """Count the predictions of all splits, for one of two classes."""
    counts = tally(predictions.y_true, predictions.y_pred, 2)
    n_correct, n_true, n_predicted = counts[:, positive].tolist()
    return PositiveCounts(len(predictions.row), n_true, n_predicted, n_correct)


def select_weakest_classes(per_class: dict[str, ClassScores], most: int) -> dict[str, ClassScores]:
    """Return all the classes' scores, or if there are too many, the tested with the lowest F1."""
    if len(per_class) <= most:
        return per_class
    tested = [name for name, scores in per_class.items() if scores.support]
    tested.sort(key=lambda name: per_class[name].f1)
    return {name: per_class[name] for name in tested[:most]}


def format_class_scores(scores: ClassScores) -> list[str]:
    """Return the cells of a class's precision, recall and F1."""
    return [format_number("f1", value) for value in (scores.precision, scores.recall, scores.f1)]


def tabulate_classes(
    per_class: dict[str, ClassScores], header: ColumnHeader, most: int
) -> TextTable:
    """Return the scores of all the classes, or of the `most` with the lowest F1."""
    columns = [
        header,
        ColumnHeader("Precision"),
        ColumnHeader("Recall"),
        ColumnHeader("F1"),
        ColumnHeader("Rows"),
    ]
    rows = [
        [name, *format_class_scores(scores), f"{scores.support:,}"]
        for name, scores in select_weakest_classes(per_class, most).items()
    ]
    return TextTable(columns, rows)


def select_most_confused(predictions: SplitPredictions, n_classes: int, most: int) -> list[int]:
    """Return all the classes, or if there are too many, those of the most frequent mistakes.

    Of too many classes, one that takes part in no mistake is never returned.
    """
    if n_classes <= most:
        return list(range(n_classes))
    is_wrong = predictions.y_true != predictions.y_pred
    y_true = predictions.y_true[is_wrong].astype(np.int64)
    pairs, counts = np.unique(y_true * n_classes + predictions.y_pred[is_wrong], return_counts=True)
    frequent_pairs = pairs[np.argsort(-counts, kind="stable")[: most**2]]
    confused = np.column_stack(np.divmod(frequent_pairs, n_classes)).ravel().tolist()
    return sorted(list(dict.fromkeys(confused))[:most])
