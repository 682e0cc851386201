"""The classes worth showing when there are too many to show."""

import numpy as np

from knnlab.report.results import Results


def class_rows(results: Results, most: int) -> list[list[str]]:
    """Class, precision, recall, F1 and rows: all classes, or those with the lowest F1."""
    assert results.test
    classes = list(results.test["per_class"].items())
    if len(classes) > most:
        classes = sorted(
            (item for item in classes if item[1]["support"]), key=lambda item: item[1]["f1"]
        )[:most]
    return [
        [name, *(f"{own[key]:.4f}" for key in ("precision", "recall", "f1")), f"{own['support']:,}"]
        for name, own in classes
    ]


def most_confused(results: Results, most: int) -> list[int]:
    """All classes, or those of the commonest mistakes."""
    count, own = len(results.classes), results.outcomes
    if count <= most:
        return list(range(count))
    wrong = own.y_true != own.y_pred
    pairs, times = np.unique(
        own.y_true[wrong].astype(np.int64) * count + own.y_pred[wrong], return_counts=True
    )
    classes = np.column_stack(np.divmod(pairs[np.argsort(-times, kind="stable")[: most**2]], count))
    return sorted(list(dict.fromkeys([*classes.ravel().tolist(), *range(most)]))[:most])
