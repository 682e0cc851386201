"""The `test` section of a summary."""

import math
from typing import Any

import numpy as np

from knnlab.arrays.types import Ints
from knnlab.evaluation import intervals
from knnlab.evaluation.answers import Aim, ratio
from knnlab.evaluation.outcomes import Outcomes
from knnlab.evaluation.scoring import tally, top_accuracy

BINARY = (
    *("sensitivity", "specificity", "precision", "npv", "f1", "mcc"),
    *("roc_auc", "average_precision", "brier"),
)
_TOP = 5


def evaluate(
    outcomes: Outcomes,
    classes: list[str],
    sizes: Ints,
    name: str,
    groups: Ints | None,
    aim: Aim = Aim(),
    has_costs: bool = False,
) -> dict[str, Any]:
    """`sizes` (classes,) counts all labelled rows. `name` is the score that judges the model."""

    def judged(key: str) -> dict[str, Any]:
        value, baseline = (outcomes.mean(key, aim, side) for side in (False, True))
        obstacle = intervals.obstacle(outcomes, key, groups, sizes, aim)
        return {
            "name": key,
            "value": None if math.isnan(value) else value,
            "interval": None if obstacle else list(intervals.of_score(outcomes, key, groups, aim)),
            "baseline": None if math.isnan(baseline) else baseline,
            "no_interval": obstacle,
        }

    binary = () if aim.positive is None else BINARY + ("cost",) * has_costs
    scores = {key: judged(key) for key in {"accuracy", "balanced_accuracy", name, *binary}}
    correct, actual, predicted = tally(outcomes.actual, outcomes.predicted, len(classes))
    confusion = np.zeros((len(classes), len(classes)), dtype=np.int64)
    np.add.at(confusion, (outcomes.actual, outcomes.predicted), 1)
    columns = {
        "precision": ratio(correct, predicted).tolist(),
        "recall": ratio(correct, actual).tolist(),
        "f1": ratio(2 * correct, actual + predicted).tolist(),
        "support": actual.tolist(),
    }
    test: dict[str, Any] = {
        "rows": len(outcomes.row),
        "correct": int(correct.sum()),
        "accuracy": scores["accuracy"]["value"],
        "interval": scores["accuracy"]["interval"],
        "error_rate": 1 - scores["accuracy"]["value"],
        "balanced_accuracy": scores["balanced_accuracy"]["value"],
        "macro_f1": outcomes.mean("macro_f1"),
        "baseline_accuracy": scores["accuracy"]["baseline"],
        "tied": int(outcomes.tied.sum()),
        "confusion": confusion.tolist(),
        "score": scores[name],
        "balanced": scores["balanced_accuracy"],
        "per_class": {
            label: {key: column[i] for key, column in columns.items()}
            for i, label in enumerate(classes)
        },
    }
    if len(classes) > _TOP:
        splits = (outcomes.answers[span] for span in outcomes.spans)
        test[f"top_{_TOP}_accuracy"] = float(np.mean([top_accuracy(own, _TOP) for own in splits]))
    if aim.positive is not None:
        test |= {
            "positive_class": classes[aim.positive],
            **{key: scores[key]["value"] for key in ("roc_auc", "average_precision")},
            "binary": {
                key: {field: scores[key][field] for field in ("value", "interval")}
                for key in binary
            },
        }
    return test
