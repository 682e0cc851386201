"""The `test` section of a summary."""

from typing import Any

import numpy as np

from knnlab.common.types import Ints
from knnlab.evaluation import curves, intervals
from knnlab.evaluation.outcomes import Outcomes
from knnlab.evaluation.scores import ratio, tally


def _ranking_scores(outcomes: Outcomes, positive: int) -> dict[str, float | None]:
    """Averaged over the splits whose test rows hold both classes."""
    pairs = [
        (outcomes.actual[s] == positive, outcomes.probabilities[s, positive])
        for s in outcomes.spans
    ]
    pairs = [(hits, probability) for hits, probability in pairs if hits.any() and not hits.all()]
    return {
        function.__name__: float(np.mean([function(*pair) for pair in pairs])) if pairs else None
        for function in (curves.roc_auc, curves.average_precision)
    }


def evaluate(
    outcomes: Outcomes, classes: list[str], sizes: Ints, name: str, groups: Ints | None
) -> dict[str, Any]:
    """`sizes` (classes,) counts all labelled rows. `name` is the score that judges the model."""
    names = {"accuracy", "balanced_accuracy", "macro_f1", name}
    means = {key: float(outcomes.scores(key).mean()) for key in names}
    baselines = {key: float(outcomes.scores(key, baseline=True).mean()) for key in names}
    obstacles = {
        key: intervals.obstacle(outcomes, key, groups, sizes) for key in ("accuracy", name)
    }
    ranges = {
        key: None if obstacle else list(intervals.of_score(outcomes, key, groups))
        for key, obstacle in obstacles.items()
    }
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
        "accuracy": means["accuracy"],
        "interval": ranges["accuracy"],
        "error_rate": 1 - means["accuracy"],
        "balanced_accuracy": means["balanced_accuracy"],
        "macro_f1": means["macro_f1"],
        "baseline_accuracy": baselines["accuracy"],
        "tied": int(outcomes.tied.sum()),
        "confusion": confusion.tolist(),
        "score": {
            "name": name,
            "value": means[name],
            "interval": ranges[name],
            "baseline": baselines[name],
            "no_interval": obstacles[name],
        },
        "per_class": {
            label: {key: column[i] for key, column in columns.items()}
            for i, label in enumerate(classes)
        },
    }
    if len(classes) == 2:
        positive = 0 if sizes[0] < sizes[1] else 1
        test |= {"positive_class": classes[positive], **_ranking_scores(outcomes, positive)}
    return test
