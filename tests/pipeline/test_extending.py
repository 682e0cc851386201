"""A new method takes one file, and then works in the estimator and in the workflow."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import MaxAbsScaler

from helpers import (
    Run,
    add_to_path,
    blobs,
    copy_of_knnlab,
    quick,
    snakemake,
    summary,
    write_config,
    write_table,
)
from knnlab.model_selection.splits import Splits

# The Canberra distance is no norm of differences: it also depends on the sizes of the values.
CANBERRA = """
def compute_canberra(queries, rows):
    from scipy.spatial.distance import cdist

    return cdist(queries, rows, "canberra")


METRICS["canberra"] = Metric("Canberra", compute_canberra)
"""
RECIPROCAL = """
WEIGHTINGS["reciprocal"] = Weighting("votes weighted by 1/(1 + d)", lambda d: 1 / (1 + d))
"""
MAXABS = """
def fit_maxabs(columns):
    import numpy as np

    return np.zeros_like(columns.low), np.maximum(-columns.low, columns.high)


SCALINGS["maxabs"] = Scaling("divided by their largest size", fit_maxabs)
"""
PREDICT_WITH_ESTIMATOR = """
import json, sys
import pandas as pd
import knnlab

table = pd.read_csv("t.csv")
labels = table.pop("label")
train, test, parameters = json.loads(sys.argv[1])
estimator = knnlab.KNNClassifier(**parameters).fit(table.iloc[train], labels.iloc[train])
print(json.dumps(estimator.predict_proba(table.iloc[test]).tolist()))
"""


@pytest.mark.parametrize(
    ("file", "definition", "change", "peer_parameters", "words"),
    [
        ("metrics.py", CANBERRA, {"metric": "canberra"}, {"metric": "canberra"}, "Canberra"),
        (
            "weightings.py",
            RECIPROCAL,
            {"weights": "reciprocal"},
            {"weights": lambda distances: 1 / (1 + distances)},
            "1/(1 + d)",
        ),
        ("scalings.py", MAXABS, {"scaling": "maxabs"}, {}, "divided by their largest size"),
    ],
    ids=["metric", "weighting", "scaling"],
)
@pytest.mark.slow
def test_a_method_added_in_one_file_runs_in_the_workflow_and_the_estimator(
    tmp_path, file, definition, change, peer_parameters, words
):
    home = tmp_path / "home"
    copy_of_knnlab(home)
    with (home / "workflow/knnlab/methods" / file).open("a", encoding="utf-8") as source:
        source.write(definition)
    rows, labels = blobs(150, spread=2)
    rows *= [1, 10, 100]
    model = {"k": [3, 9], "weights": "uniform", "scaling": "none"} | change
    write_config({"data.path": write_table("t.csv", rows, labels), "model": model})

    snakemake(home=home)

    predictions = pd.read_csv("results/t/predictions.csv")
    test = predictions["row"].to_numpy() - 1
    train = np.setdiff1d(np.arange(len(rows)), test)
    k = summary("t")["selected"]["k"]
    if model["scaling"] == "maxabs":
        rows = MaxAbsScaler().fit(rows[train]).transform(rows)
    peer = KNeighborsClassifier(k, **peer_parameters).fit(rows[train], labels[train])
    expected = peer.predict_proba(rows[test])
    np.testing.assert_allclose(predictions.filter(like="p_"), expected, atol=1e-9)
    assert words in Path("results/t/report.html").read_text(encoding="utf-8")

    arguments = json.dumps([train.tolist(), test.tolist(), model | {"k": k}])
    command = [sys.executable, "-c", PREDICT_WITH_ESTIMATOR, arguments]
    probabilities = json.loads(Run(command, env=add_to_path(home / "workflow")).stdout)
    np.testing.assert_allclose(probabilities, expected, atol=1e-9)


def test_the_workflow_takes_any_lists_of_training_and_validation_rows(monkeypatch):
    rows, labels = blobs(200, classes=2, spread=2)
    n_train = 140
    # Each fold trains on earlier rows only, and the first rows are never validated.
    pairs = list(TimeSeriesSplit(4, gap=5).split(rows[:n_train]))
    monkeypatch.setattr(
        "knnlab.pipeline.steps.folds.make_cv_splits", lambda *arguments: Splits.build([pairs])
    )
    ks = [1, 5, 15]
    study = quick(
        {
            "data.path": write_table("t.csv", rows, labels),
            "split.method": "last",
            "model": {"k": ks, "weights": "uniform", "scaling": "none"},
        }
    )
    peer = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": ks}, cv=pairs)
    peer.fit(rows[:n_train], labels[:n_train])
    np.testing.assert_allclose(study.cv["mean"], peer.cv_results_["mean_test_score"])
