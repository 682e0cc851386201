"""A new metric, scaling, weighting or score is one definition in one file."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import MaxAbsScaler

from helpers import blobs, copy_of_knnlab, snakemake, summary, write_config, write_table

DEFINITIONS = {
    "search/metrics.py": """
@define("squared Euclidean", norm=2, one_hot=0.5**0.5)
def squared(differences):
    return np.square(differences).sum(axis=-1)
""",
    "preprocess/scaling.py": """
@define("divided by their largest size")
def maxabs(columns):
    return np.zeros_like(columns.low), np.maximum(-columns.low, columns.high)
""",
    "voting/weights.py": """
@define("votes that fall to 0 at the next distance", uses_k=True)
def ramp(distances, k):
    return np.maximum(1 - distances / distances[:, k : k + 1], 0)
""",
    "evaluation/scores.py": """
@define("squared error", greater_is_better=False, needs_probabilities=True)
def squared_error(answers, aim):
    errors = answers.shares - np.eye(answers.shares.shape[1])[answers.actual]
    return mean_of(np.square(errors).sum(axis=1), answers, aim)
""",
}


def test_new_definitions_run_through_the_whole_workflow(tmp_path):
    edit = copy_of_knnlab(tmp_path / "home")
    for file, definition in DEFINITIONS.items():
        edit(f"knnlab/{file}", "\n@define(", f"{definition}\n\n@define(")
    rows, labels = blobs(150, spread=2)
    model = {"metric": "squared", "scaling": "maxabs", "weights": "ramp"}
    path = write_table("t.csv", rows, labels)
    write_config({"data.path": path, "model": model, "select.score": "squared_error"})
    snakemake(home=tmp_path / "home")

    found, table = summary("t"), pd.read_csv("results/t/predictions.csv")
    assert found["cv"]["mean"] == pytest.approx(pd.read_csv("results/t/cv.csv")["mean"].min())
    test = table["row"].to_numpy() - 1
    train = np.setdiff1d(np.arange(150), test)
    scaled = MaxAbsScaler().fit(rows[train]).transform(rows)
    peer = KNeighborsClassifier(
        found["selected"]["k"] + 1, weights=lambda d: 1 - d / d[:, -1:], metric="sqeuclidean"
    ).fit(scaled[train], labels[train])
    errors = peer.predict_proba(scaled[test]) - (labels[test, None] == peer.classes_)
    assert found["test"]["score"]["value"] == pytest.approx(np.square(errors).sum(axis=1).mean())
    assert "squared Euclidean" in Path("results/t/report.html").read_text(encoding="utf-8")
