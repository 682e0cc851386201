"""The `test` section of a summary: the scores with their intervals, and the confusion matrix."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np

from knnlab.arrays.types import Ints
from knnlab.evaluation import intervals
from knnlab.evaluation.predictions import ratio
from knnlab.evaluation.scoring import compute_top_accuracy, tally
from knnlab.evaluation.split_predictions import SplitPredictions
from knnlab.methods.selection import ScoringOptions

# The scores that are always reported for two classes.
BINARY_SCORES = (
    "sensitivity",
    "specificity",
    "precision",
    "npv",
    "f1",
    "mcc",
    "roc_auc",
    "average_precision",
    "brier",
)
_N_TOP_PLACES = 5


def evaluate(
    predictions: SplitPredictions,
    classes: list[str],
    class_sizes: Ints,
    main_score: str,
    groups: Ints | None,
    options: ScoringOptions = ScoringOptions(),
    has_costs: bool = False,
) -> dict[str, Any]:
    """Return the `test` section of a summary, whose verdict is given in `main_score`.

    `class_sizes` counts all the labelled rows, and `groups` has an entry for each prediction.
    """
    binary_scores: list[str] = []
    if options.positive is not None:
        binary_scores = [*BINARY_SCORES, "cost"] if has_costs else [*BINARY_SCORES]
    scores = {
        name: _describe_score(predictions, name, groups, class_sizes, options)
        for name in {"accuracy", "balanced_accuracy", main_score, *binary_scores}
    }
    confusion = np.zeros((len(classes), len(classes)), dtype=np.int64)
    np.add.at(confusion, (predictions.y_true, predictions.y_pred), 1)
    section: dict[str, Any] = {
        "rows": len(predictions.row),
        "correct": int(confusion.trace()),
        "accuracy": scores["accuracy"]["value"],
        "interval": scores["accuracy"]["interval"],
        "error_rate": 1 - scores["accuracy"]["value"],
        "balanced_accuracy": scores["balanced_accuracy"]["value"],
        "macro_f1": predictions.mean("macro_f1"),
        "baseline_accuracy": scores["accuracy"]["baseline"],
        "tied": int(predictions.tied.sum()),
        "confusion": confusion.tolist(),
        "score": scores[main_score],
        "balanced": scores["balanced_accuracy"],
        "per_class": _describe_classes(predictions, classes),
    }
    if len(classes) > _N_TOP_PLACES:
        top_accuracies = [
            compute_top_accuracy(predictions.predictions[span], _N_TOP_PLACES)
            for span in predictions.spans
        ]
        section[f"top_{_N_TOP_PLACES}_accuracy"] = float(np.mean(top_accuracies))
    if options.positive is not None:
        section["positive_class"] = classes[options.positive]
        section["roc_auc"] = scores["roc_auc"]["value"]
        section["average_precision"] = scores["average_precision"]["value"]
        section["binary"] = {
            name: {"value": scores[name]["value"], "interval": scores[name]["interval"]}
            for name in binary_scores
        }
    return section


def _describe_score(
    predictions: SplitPredictions,
    name: str,
    groups: Ints | None,
    class_sizes: Ints,
    options: ScoringOptions,
) -> dict[str, Any]:
    """Return a score, the baseline's, and its interval or the reason why it has none."""
    value = predictions.mean(name, options)
    baseline = predictions.mean(name, options, baseline=True)
    obstacle = intervals.find_obstacle(predictions, name, groups, class_sizes, options)
    interval = None
    if not obstacle:
        interval = list(intervals.compute_interval(predictions, name, groups, options))
    return {
        "name": name,
        "value": None if math.isnan(value) else value,
        "interval": interval,
        "baseline": None if math.isnan(baseline) else baseline,
        "no_interval": str(obstacle) if obstacle else None,
        "obstacle": asdict(obstacle) if obstacle else None,
    }


def _describe_classes(predictions: SplitPredictions, classes: list[str]) -> dict[str, Any]:
    """Return each class's precision, recall, F1 and number of predictions, over all the splits."""
    n_correct, n_true, n_predicted = tally(predictions.y_true, predictions.y_pred, len(classes))
    columns = {
        "precision": ratio(n_correct, n_predicted).tolist(),
        "recall": ratio(n_correct, n_true).tolist(),
        "f1": ratio(2 * n_correct, n_true + n_predicted).tolist(),
        "support": n_true.tolist(),
    }
    return {
        name: {key: column[label] for key, column in columns.items()}
        for label, name in enumerate(classes)
    }
