"""Test accuracy in percent on data sets of the UCR archive, with their given splits."""

from collections.abc import Iterator

import numpy as np

from benchmarks.measure import SHARED, format_skipped, join_cells, run_workflow
from knnlab import load_study

COLUMNS = ["data set", "auto", "the archive's tuned DTW"]
# The archive's published test errors of 1-NN under DTW with a learnt window.
PUBLISHED_ERRORS = {
    "GunPoint": 0.0867,
    "Trace": 0.01,
    "ECG200": 0.12,
    "FaceFour": 0.1136,
    "SyntheticControl": 0.0167,
    "Lightning7": 0.2877,
    "MedicalImages": 0.2526,
    "SwedishLeaf": 0.1536,
}
# The archive scores by plain accuracy, even where the classes are imbalanced.
STUDY = {"name": "ucr", "model.preset": "auto", "select.score": "accuracy", "model.priors": "data"}


def _measure_accuracy(name: str) -> float:
    train, test = (str(SHARED / f"ucr/{name}_{role}.tsv.gz") for role in ("TRAIN", "TEST"))
    run_workflow(STUDY | {"data.path": train, "data.test_path": test})
    return load_study("results/ucr").summary["test"]["accuracy"]


def _format_percentages(name: str, accuracies: np.ndarray) -> str:
    return join_cells(name, *(f"{100 * accuracy:.1f}" for accuracy in accuracies))


def make_rows() -> Iterator[str]:
    """Yield a line for each data set, and one for their mean."""
    if not (SHARED / "ucr").is_dir():
        yield format_skipped("UCR", "../shared/data")
        return
    pairs = []
    for name, error in PUBLISHED_ERRORS.items():
        pairs.append(np.array([_measure_accuracy(name), 1 - error]))
        yield _format_percentages(name, pairs[-1])
    yield _format_percentages("**mean**", np.mean(pairs, axis=0))
