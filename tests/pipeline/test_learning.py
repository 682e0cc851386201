"""Learnt distances, blends, the preset and rivals, through the workflow."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from helpers import (
    SMALL,
    blobs,
    codes,
    comparable,
    full,
    knnlab,
    performed,
    quick,
    shared,
    write_table,
)
from knnlab import KNNClassifier, KnnlabError, load_model, load_study
from knnlab.archive import agreement
from knnlab.backend.choice import Backend
from knnlab.config.load import read_file
from knnlab.methods.transforms import TRANSFORMS

pytestmark = pytest.mark.usefixtures("blank_figures")
AUTO = {"model.preset": "auto"}


def table(rows=150):
    """Two features matter, and four do not."""
    points, labels = blobs(rows, 2, spread=1.3)
    points = np.hstack([points, np.random.RandomState(1).randn(rows, 4)])
    return {"data.path": write_table("t.csv", points, labels)}, points, labels


@pytest.mark.parametrize("name", [name for name in TRANSFORMS if name not in ("none", "slope")])
def test_shuffled_labels_stay_at_chance_among_5000_features(name):
    random = np.random.RandomState(0)
    np.savez("t.npz", X=random.randn(60, 5000).astype(np.float32), y=np.arange(60) % 2)
    model = {
        "transform": name,
        "k": 5,
        "weights": "uniform",
        "dimensions": 10 if name == "top_features" else None,
    }
    settings = {"data.path": "t.npz", "split.method": "kfold", "cv.folds": 3, "model": model}
    if "classification" in TRANSFORMS[name].tasks:
        summary = quick(settings).summary
        assert max(summary["cv"]["mean"], summary["test"]["accuracy"]) < 0.68  # A leak gives 0.85.
    else:
        summary = quick(settings | {"data.task": "regression", "select.score": "r2"}).summary
        assert max(summary["cv"]["mean"], summary["test"]["r2"]) < 0.1


def test_changing_the_votes_refits_no_map_and_dimensions_share_one():
    settings = SMALL | {
        "generate.features": 4,
        "model.transform": ["pca", "nca"],
        "model.dimensions": [1, 3, 9],
    }
    assert performed(settings)["transform"] == 4
    assert "dimensions_dropped" in codes(load_study("results/demo"))
    again = performed(
        settings | {"model.k": [2, 40], "model.weights": "softmax", "select.by": "log_loss"}
    )
    assert "transform" not in again


def test_auto_is_the_estimators_and_its_model_is_a_vote_of_training_rows():
    settings, rows, labels = table()
    study = full(settings | AUTO)
    train, test = (study.splits.role == "train").to_numpy(), study.predictions.row - 1
    peer = KNNClassifier(preset="auto").fit(rows[train], labels[train])
    assert study.summary["blend"] == peer.blend_
    assert (len(peer.blend_), peer.blend_[0]) == (4, study.summary["selected"])
    assert len({member["transform"] for member in peer.blend_}) > 1
    np.testing.assert_allclose(
        study.predictions.filter(like="p_"), peer.predict_proba(rows[test]), atol=1e-9
    )
    assert study.summary["cv"]["mean"] <= study.cv["mean"].min() + 1e-3
    assert set(study.importance.feature[:2]) == {"f0", "f1"}
    assert study.importance.importance.sum() == pytest.approx(1)
    assert {"spaces", "importance"} <= study.figures.keys()

    peer.save("m.npz")
    model = load_model("m.npz")
    assert np.array_equal(model.predict_proba(rows), peer.predict_proba(rows))
    (shares,) = model.fitted.explain(rows[test][:1], 100, Backend()).iter_queries(1)
    votes = np.bincount(
        [int(share.label) for share in shares], [share.share for share in shares], 3
    )
    np.testing.assert_allclose(votes, model.predict_proba(rows[test][:1])[0])
    assert len({share.row for share in shares}) == len(shares)


def test_the_published_config_needs_no_preset_and_the_users_keys_win():
    study = full(table(60)[0] | AUTO | {"model.k": [3, 5], "model.scaling": "zscore"})
    assert re.search(r"model\.k.*preset", study.summary["notes"][0])
    assert set(study.cv.k) == {3, 5}
    assert (study.config["model"]["preset"], study.config["select"]["blend"]) == ("textbook", 4)
    assert "nca" in study.config["model"]["transform"]
    again = performed(read_file(Path("results/t/config.yaml")))
    assert set(again) <= {"report", "publish"}


def test_a_variants_preset_survives_in_the_published_config():
    settings = table(60)[0] | {"ablation.vary": {"model.preset": "auto"}}
    full(settings)
    assert set(performed(read_file(Path("results/t/config.yaml")))) <= {"report", "publish"}


@pytest.mark.slow
def test_the_flag_and_its_archive_on_any_cores_and_another_processor():
    table(90)
    assert "logistic regression" in knnlab("run", "t.csv", "--auto", "-c", 2).stdout
    assert "training row" in knnlab("predict", "results/t", "t.csv", "--explain").stdout
    first = comparable("results/t")
    knnlab("archive")
    (archive,) = Path("results/archive").glob("*.zip")
    other = {"OPENBLAS_CORETYPE": "Nehalem"}
    assert "OK: the results are" in knnlab("verify", archive, "--rerun", env=other).stdout
    Path("results").rename("earlier")
    performed({"data.path": "t.csv", "rivals": ["logistic", "forest"]} | AUTO)
    assert comparable("results/t") == first


@pytest.mark.parametrize(("changed", "is_confirmed"), [(2, True), (3, False)])
def test_after_a_transform_one_prediction_in_a_hundred_may_drift(changed, is_confirmed):
    old = b"row,predicted\n" + b"1,a\n" * 200
    table = agreement.compare_predictions("p.csv", old, old.replace(b"1,a", b"1,b", changed))
    assert table.is_within_drift == is_confirmed


@pytest.mark.parametrize("priors", ["data", "uniform"])
def test_rivals_are_scikit_learns_on_the_same_splits_with_the_same_priors(priors):
    rows, labels = blobs(200, 3, 5, spread=2)
    labels = np.where(labels > "c1", "many", labels)
    settings = {"data.path": write_table("t.csv", rows, labels), "model.priors": priors}
    study = full(settings | {"rivals": ["logistic", "forest"]})
    train = (study.splits.role == "train").to_numpy()
    sizes = np.unique(labels[train], return_counts=True)[1] if priors == "uniform" else 1
    for name, model in {
        "logistic": LogisticRegression(),
        "forest": RandomForestClassifier(random_state=0),
    }.items():
        model = make_pipeline(StandardScaler(), model).fit(rows[train], labels[train])
        y_pred = model.classes_[
            (model.predict_proba(rows[~train]) / sizes).round(12).argmax(axis=1)
        ]
        rival = study.summary["rivals"][name]
        assert rival["score"] == pytest.approx(np.mean(y_pred == labels[~train]))
        assert rival["difference"] == pytest.approx(
            rival["score"] - study.summary["test"]["accuracy"]
        )
        assert rival["low"] < rival["difference"] < rival["high"]
    assert study.ablation is None


def test_a_rival_that_wins_is_named_and_ranked():
    sets = {
        name: {"generate": {"features": 60, "per_class": 100, "seed": i}}
        for i, name in enumerate("ab")
    }
    study = full({"datasets": sets, "model.k": 1, "rivals": "logistic"})
    assert "it loses to logistic regression" in study.datasets["a"].provenance["answer"]
    assert study.ranks.set_index("variant").mean_rank.to_dict() == {"base": 2, "logistic": 1}


def test_madelons_top_ten_features_are_among_the_twenty_that_matter():
    useful = "29 49 65 106 129 154 242 282 319 337 339 379 434 443 452 454 456 473 476 494"
    model = {"transform": "top_features", "dimensions": 10, "k": 7}
    study = quick({"data.path": shared("madelon.mat"), "model": model})
    assert set(study.importance.feature[:10]) <= {f"column_{n}" for n in useful.split()}
    assert study.summary["test"]["accuracy"] > 0.8


@pytest.mark.parametrize("name", ["genes.csv", "genes.xlsx", "genes.tsv"])
def test_a_table_with_samples_in_columns_is_the_same_table(name):
    rows, labels = blobs(30, 40)
    frame = (
        pd.DataFrame(rows.round(3), [f"s{i}" for i in range(30)])
        .add_prefix("g")
        .assign(label=labels)
    )
    frame.to_csv("plain.csv")
    if name.endswith("xlsx"):
        frame.T.to_excel(name)
    else:  # R leaves out the corner.
        frame.T.to_csv(
            name, **({"sep": "\t", "index_label": False} if name.endswith("tsv") else {})
        )
    turned = quick({"data.path": name, "data.transpose": True})
    pd.testing.assert_frame_equal(turned.predictions, quick({"data.path": "plain.csv"}).predictions)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model.transform": "pca", "model.max_distance": 2}, "cannot go with model.transform"),
        ({"model.transform": "lda", "model.dimensions": 3}, "lda takes a whole number up to 2"),
        ({"model.transform": "nca", "model.dimensions": 0.5}, "nca takes a whole number"),
        ({"model.dimensions": 2.5}, "a fraction between 0 and 1"),
        (
            {"model.transform": "pca", "cv.folds": "loo", "generate.per_class": 500},
            "limit of 1,000",
        ),
        ({"rivals": "svm"}, "use one of logistic, linear, forest"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, message):
    with pytest.raises(KnnlabError, match=message):
        performed(settings)
