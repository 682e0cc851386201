"""Two classes: the positive one, its ranking, and the cut-off."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from helpers import codes, full, performed, quick, shared, write_table
from knnlab import KNNClassifier, KnnlabError, load_model

pytestmark = pytest.mark.usefixtures("blank_figures")
LARGE_K = {"model.k": [15, 31], "model.weights": "inverse"}


def rare(rows=600):
    random = np.random.RandomState(0)
    labels = np.where(np.arange(rows) % 10 == 0, "fraud", "ok")
    points = random.randn(rows, 2) + 1.4 * (labels == "fraud")[:, None]
    account = 1000 + 7 * random.permutation(rows)
    path = write_table("t.csv", points, labels, account=account)
    return {"data.path": path, "data.id": "account"} | LARGE_K, points, labels


def test_every_figure_is_scikit_learns_and_the_headline_counts_flags():
    settings = {"select.cutoff": "tuned", "select.costs": {"false_negative": 20}}
    study = full(rare()[0] | settings)
    table, cutoff = study.predictions, study.summary["cutoff"]
    actual, said, share = table.actual == "fraud", table.predicted == "fraud", table.p_fraud
    assert (said == (share >= cutoff)).all()
    expected = {
        "sensitivity": metrics.recall_score(actual, said),
        "specificity": metrics.recall_score(~actual, ~said),
        "precision": metrics.precision_score(actual, said),
        "npv": metrics.precision_score(~actual, ~said),
        "f1": metrics.f1_score(actual, said),
        "mcc": metrics.matthews_corrcoef(actual, said),
        "roc_auc": metrics.roc_auc_score(actual, share),
        "average_precision": metrics.average_precision_score(actual, share),
        "brier": metrics.brier_score_loss(actual, share),
        "cost": np.mean(20 * (actual & ~said) + (said & ~actual)),
    }
    binary = study.summary["test"]["binary"]
    assert {name: score["value"] for name, score in binary.items()} == pytest.approx(expected)
    assert all(
        score["interval"][0] <= score["value"] <= score["interval"][1] for score in binary.values()
    )
    assert f"finds {(actual & said).sum()} of the 18 “fraud”" in study.provenance["answer"]
    assert "few_positives" in codes(study)
    assert (list(table.columns[:3]), study.summary["data"]["features"]) == (
        ["split", "row", "account"],
        ["f0", "f1"],
    )

    options = study.cutoffs
    assert options.flagged.iloc[-1] == 420
    costs = 20 * options.false_negatives + options.false_positives
    assert costs[np.isclose(options.cutoff, cutoff, 1e-12, 0)].item() == costs[:-1].min()
    assert {"roc", "lift", "calibration", "precision_recall"} <= study.figures.keys()


def test_a_cut_off_is_each_splits_own_and_never_sees_the_test_rows():
    settings, rows, labels = rare()
    settings |= {"select.cutoff": {"sensitivity": 0.8}}
    study = full(settings | {"split.repeats": 2})
    assert study.summary["cv"]["score"] == "specificity"
    for number, split in enumerate(study.summary["splits"], 1):
        train = (study.splits.query(f"split == {number}").role == "train").to_numpy()
        peer = KNNClassifier([15, 31], weights="inverse", cutoff={"sensitivity": 0.8})
        assert peer.fit(rows[train], labels[train]).cutoff_ == pytest.approx(split["cutoff"])
        tested = study.predictions.query(f"split == {number}")
        assert peer.predict(rows[~train]).tolist() == tested.predicted.tolist()
    model = load_model("results/t")
    assert model.cutoff == study.summary["cutoff"]
    assert (
        (model.predict(rows + 0.5) == "fraud")
        == (model.predict_proba(rows + 0.5)[:, 0] >= model.cutoff)
    ).all()
    assert (
        "set for a sensitivity of 0.8000 in cross-validation; on the test rows"
        in study.provenance["answer"]
    )


def test_the_cut_off_the_costs_and_the_positive_class_repeat_no_search():
    settings = rare()[0]
    performed(settings)
    changes = {
        "select.cutoff": 0.9,
        "data.positive": "OK",
        "select.score": "cost",
        "select.costs": {"false_positive": 5},
    }
    assert not {"ingest", "neighbours", "test_neighbours"} & set(performed(settings | changes))
    table = pd.read_csv("results/t/predictions.csv")
    assert ((table.predicted == "ok") == (table.p_ok >= 0.9)).all()


def test_by_default_uneven_classes_are_judged_by_a_score_that_suits_them():
    study = full({"data.path": shared("Default.xlsx"), "data.label": "default"})
    assert study.summary["test"]["score"]["name"] == "accuracy"
    assert "no_better_than_baseline" not in codes(study)
    assert "judged by its" in study.provenance["answer"]
    assert "times the base rate" in study.provenance["answer"]


def test_a_rival_gets_the_cut_off_rule():
    settings = rare(2000)[0] | {"rivals": "logistic", "select.score": "balanced_accuracy"}
    plain, tuned = (
        full(settings | change).summary["rivals"]["logistic"]
        for change in ({}, {"select.cutoff": "tuned"})
    )
    assert tuned["score"] > plain["score"] + 0.08
    assert abs(tuned["difference"]) < 0.1


@pytest.mark.parametrize("score", ["roc_auc", "average_precision", "f1", "mcc"])
def test_variants_are_compared_on_any_score(score):
    variants = {"blind": {"data.features": "account", "data.id": None}}
    study = full(rare(1500)[0] | {"select.score": score, "ablation.variants": variants})
    assert study.ablation.score[0] == study.summary["test"]["binary"][score]["value"]
    assert study.ablation.high[1] < 0


def test_auto_suits_uneven_classes():
    settings = {"model.preset": "auto", "model.transform": "none"}
    tried = quick({key: rare()[0][key] for key in ("data.path", "data.id")} | settings).summary[
        "tried"
    ]
    assert tried["model"]["k"][-1] == 255
    assert [tried["select"][key] for key in ("by", "score", "cutoff")] == [
        "roc_auc",
        "balanced_accuracy",
        {"tuned": "balanced_accuracy"},
    ]
    write_table(
        "three.csv", np.random.RandomState(0).randn(160), list("a" * 120 + "b" * 20 + "c" * 20)
    )
    tried = quick({"data.path": "three.csv"} | settings).summary["tried"]
    assert (tried["select"]["score"], tried["model"]["priors"]) == (
        "balanced_accuracy",
        ["data", "uniform"],
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            {"select.cutoff": {"sensitivity": 0.99}, "model.k": 1},
            r"reaches at most 0\.\d+\. .*larger k",
        ),
        ({"data.positive": "frod"}, "Did you mean fraud"),
        ({"select.score": "cost"}, "needs select.costs"),
        ({"select.cutoff": 90}, "a number from 0 to 1"),
        (
            {"select.cutoff": "tuned", "cv.folds": "none", "model.k": 1},
            "learnt from cross-validation",
        ),
        (
            {"select.cutoff": 0.2, "data.path": None, "data.id": None},
            "select.cutoff needs two classes",
        ),
        ({"data.features": ["f0", "account"]}, "account is an identifier"),
    ],
)
def test_faults(settings, message):
    with pytest.raises(KnnlabError, match=message):
        performed(rare()[0] | settings)
    assert not Path("results/t").exists()
