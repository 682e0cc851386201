"""The `test` section of a summary."""

import math
from typing import Any

import numpy as np

from knnlab.arrays.types import Ints
from knnlab.evaluation import intervals
from knnlab.evaluation.predictions import ratio
from knnlab.evaluation.scoring import compute_top_accuracy, tally
from knnlab.evaluation.split_predictions import SplitPredictions
from knnlab.methods.selection import ScoringOptions

BINARY_SCORES = (
    *("sensitivity", "specificity", "precision", "npv", "f1", "mcc"),
    *("roc_auc", "average_precision", "brier"),
)
_TOP = 5


def evaluate(
    predictions: SplitPredictions,
    classes: list[str],
    sizes: Ints,
    name: str,
    groups: Ints | None,
    options: ScoringOptions = ScoringOptions(),
    has_costs: bool = False,
) -> dict[str, Any]:
    """`sizes` (classes,) counts all labelled rows. `name` is the score that judges the model."""

    def judged(key: str) -> dict[str, Any]:
        value, baseline = (predictions.mean(key, options, side) for side in (False, True))
        obstacle = intervals.find_obstacle(predictions, key, groups, sizes, options)
        return {
            "name": key,
            "value": None if math.isnan(value) else value,
            "interval": None
            if obstacle
            else list(intervals.compute_interval(predictions, key, groups, options)),
            "baseline": None if math.isnan(baseline) else baseline,
            "no_interval": obstacle,
        }

    binary = () if options.positive is None else BINARY_SCORES + ("cost",) * has_costs
    scores = {key: judged(key) for key in {"accuracy", "balanced_accuracy", name, *binary}}
    correct, actual, predicted = tally(predictions.y_true, predictions.y_pred, len(classes))
    confusion = np.zeros((len(classes), len(classes)), dtype=np.int64)
    np.add.at(confusion, (predictions.y_true, predictions.y_pred), 1)
    columns = {
        "precision": ratio(correct, predicted).tolist(),
        "recall": ratio(correct, actual).tolist(),
        "f1": ratio(2 * correct, actual + predicted).tolist(),
        "support": actual.tolist(),
    }
    test: dict[str, Any] = {
        "rows": len(predictions.row),
        "correct": int(correct.sum()),
        "accuracy": scores["accuracy"]["value"],
        "interval": scores["accuracy"]["interval"],
        "error_rate": 1 - scores["accuracy"]["value"],
        "balanced_accuracy": scores["balanced_accuracy"]["value"],
        "macro_f1": predictions.mean("macro_f1"),
        "baseline_accuracy": scores["accuracy"]["baseline"],
        "tied": int(predictions.tied.sum()),
        "confusion": confusion.tolist(),
        "score": scores[name],
        "balanced": scores["balanced_accuracy"],
        "per_class": {
            label: {key: column[i] for key, column in columns.items()}
            for i, label in enumerate(classes)
        },
    }
    if len(classes) > _TOP:
        splits = (predictions.predictions[span] for span in predictions.spans)
        test[f"top_{_TOP}_accuracy"] = float(
            np.mean([compute_top_accuracy(own, _TOP) for own in splits])
        )
    if options.positive is not None:
        test |= {
            "positive_class": classes[options.positive],
            **{key: scores[key]["value"] for key in ("roc_auc", "average_precision")},
            "binary": {
                key: {field: scores[key][field] for field in ("value", "interval")}
                for key in binary
            },
        }
    return test
