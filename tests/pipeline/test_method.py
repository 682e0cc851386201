"""The method, from a config to its tables."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics, preprocessing
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from helpers import SMALL, blobs, codes, full, quick, write_table
from knnlab import KnnlabError, load_model

SCALERS = {
    "zscore": preprocessing.StandardScaler,
    "minmax": preprocessing.MinMaxScaler,
    "robust": preprocessing.RobustScaler,
    "none": preprocessing.FunctionTransformer,
}
WEIGHTS = {"uniform": "uniform", "inverse": "distance", "inverse_square": lambda d: d**-2.0}


def pipeline(k=1, weights="uniform", scaling="zscore", metric="euclidean", **_):
    return make_pipeline(
        SCALERS[scaling](),
        KNeighborsClassifier(k, weights=WEIGHTS[weights], metric=metric, algorithm="brute"),
    )


def rows_of(study, split=1):
    rows = study.splits[study.splits.split == split]
    train = rows[rows.role == "train"]
    return (
        train.row.to_numpy() - 1,
        rows[rows.role == "test"].row.to_numpy() - 1,
        PredefinedSplit(train.fold),
    )


@pytest.mark.parametrize("score", ["accuracy", "balanced_accuracy", "macro_f1"])
def test_cv_scores_and_predictions_equal_a_scikit_learn_pipeline(score):
    rows, labels = blobs(101, spread=1.8)
    model = {
        "k": [1, 4],
        "weights": list(WEIGHTS),
        "scaling": list(SCALERS),
        "metric": ["euclidean", "cosine", "manhattan", "chebyshev"],
        "vote_ties": "smallest",
    }
    study = quick(
        {
            "data.path": write_table("t.csv", rows * [1, 50, 0.1], labels),
            "model": model,
            "select.score": score,
        }
    )
    rows, (train, test, folds) = rows * [1, 50, 0.1], rows_of(study)
    peer = metrics.get_scorer({"macro_f1": "f1_macro"}.get(score, score))
    assert len(study.cv) == 96
    for candidate in study.cv.sample(40, random_state=len(score)).to_dict("records"):
        predicted = cross_val_predict(pipeline(**candidate), rows[train], labels[train], cv=folds)
        assert candidate["mean"] == pytest.approx(
            peer._score_func(labels[train], predicted, **peer._kwargs)
        )
    best = study.cv.loc[study.cv["mean"].round(12).idxmax()]
    assert all(best[key] == study.summary["selected"][key] for key in model)
    fitted = pipeline(**best).fit(rows[train], labels[train])
    assert study.predictions.predicted.tolist() == fitted.predict(rows[test]).tolist()
    assert study.predictions.filter(like="p_").to_numpy() == pytest.approx(
        fitted.predict_proba(rows[test])
    )
    tested = study.summary["test"]
    assert (
        tested["confusion"]
        == metrics.confusion_matrix(labels[test], fitted.predict(rows[test])).tolist()
    )
    assert (
        tested[score]
        == tested["score"]["value"]
        == pytest.approx(peer(fitted, rows[test], labels[test]))
    )
    report = metrics.classification_report(
        labels[test], fitted.predict(rows[test]), output_dict=True
    )
    assert list(tested["per_class"]["c1"].values()) == pytest.approx(list(report["c1"].values()))


def test_nested_cv_equals_scikit_learns():
    rows, labels = blobs(150, classes=2, spread=2.5)
    model = {"k": [1, 3, 9], "weights": "uniform"}
    study = quick(
        {"data.path": write_table("t.csv", rows, labels), "split.method": "kfold", "model": model}
    )
    areas = []
    for split, of_split in enumerate(study.summary["splits"], 1):
        train, test, folds = rows_of(study, split)
        grid = {"kneighborsclassifier__n_neighbors": model["k"]}
        peer = GridSearchCV(
            pipeline(), grid, cv=folds, scoring=lambda m, x, y: (m.predict(x) == y).sum()
        )
        peer.fit(rows[train], labels[train])
        assert of_split["selected"]["k"] == peer.best_estimator_[-1].n_neighbors
        assert of_split["accuracy"] == pytest.approx(
            peer.best_estimator_.score(rows[test], labels[test])
        )
        areas.append(metrics.roc_auc_score(labels[test], peer.predict_proba(rows[test])[:, 1]))
    test = study.summary["test"]
    assert (test["rows"], sorted(study.predictions.row)) == (150, list(range(1, 151)))
    assert test["accuracy"] == pytest.approx(
        np.mean([of_split["accuracy"] for of_split in study.summary["splits"]])
    )
    assert (test["positive_class"], test["roc_auc"]) == ("c1", pytest.approx(np.mean(areas)))
    assert study.summary["cv"]["mean"] == pytest.approx(study.cv.groupby("k")["mean"].mean().max())


def test_cv_repeats_average_and_keep_the_first_folds():
    once, twice = quick(SMALL), quick(SMALL | {"cv.repeats": 2})
    assert twice.splits.fold.equals(once.splits.fold)
    assert not twice.splits.fold_2.equals(twice.splits.fold)
    assert 0 < (twice.cv["mean"] - once.cv["mean"]).abs().max() < 0.06


@pytest.mark.parametrize("has_test_file", [False, True])
def test_no_change_to_a_test_row_reaches_the_selection(has_test_file):
    (rows, labels), studies = blobs(100, spread=2), []
    for changed in (False, True):
        if changed:
            rows[70:], labels[70:] = (
                rows[70:] * 1e6,
                np.where(np.arange(30) % 2, "a", labels[70:][::-1]),
            )
            rows[99, 0] = np.nan
        data = {"data.path": write_table("all.csv", rows, labels), "split.method": "last"}
        if has_test_file:
            data = {
                "data.path": write_table("a.csv", rows[:70], labels[:70]),
                "data.test_path": write_table("b.csv", rows[70:], labels[70:]),
            }
        studies.append(
            quick(
                data
                | {
                    "model.scaling": list(SCALERS),
                    "model.editing": ["none", "wilson"],
                    "select.score": "macro_f1",
                }
            )
        )
    pd.testing.assert_frame_equal(studies[0].cv, studies[1].cv, check_exact=True)
    assert studies[0].summary["selected"] == studies[1].summary["selected"]


def test_duplicate_rows_make_leave_one_out_optimistic_unless_they_are_grouped():
    path = write_table("t.csv", [0, 0, 10, 10, 20, 20, 30, 30], "AABBAABB")
    settings = {"data.path": path, "split.method": "none", "cv.folds": "loo", "model.k": 1}
    assert quick(settings | {"data.group": "none"}).summary["cv"]["mean"] == 1
    assert quick(settings | {"data.group": "duplicates"}).summary["cv"]["mean"] == 0


def test_a_k_too_large_is_dropped_and_never_clipped():
    settings = {
        "data.path": write_table("t.csv", np.arange(10) ** 2, "AB" * 5),
        "split.method": "none",
    }
    with pytest.raises(KnnlabError, match="the largest possible k is 8"):
        quick(settings | {"model.k": 9})
    study = quick(settings | {"model.k": [1, 8, 9]})
    assert (set(study.cv.k), study.summary["test"]) == ({1, 8}, None)
    assert "optimistic" in study.summary["notes"][0]


def test_sqrt_tries_odd_k_up_to_the_root_of_the_training_rows():
    assert sorted(set(quick(SMALL | {"model.k": "sqrt"}).cv.k)) == [1, 3, 5, 7, 9]


def test_without_folds_there_is_no_cv():
    study = quick({"cv.folds": "none", "model.k": 3, "model.weights": "uniform"})
    assert (study.summary["cv"], study.cv, study.summary["test"]["rows"]) == (None, None, 270)


def test_one_se_chooses_a_larger_k():
    best, simple = (quick(SMALL | {"select.rule": rule}).summary for rule in ("best", "one_se"))
    assert simple["selected"]["k"] > best["selected"]["k"]
    assert simple["cv"]["mean"] >= best["cv"]["mean"] - best["cv"]["se"]


@pytest.mark.slow
def test_shuffled_labels_stay_at_chance_whatever_the_grid():
    tested, tuned = [], []
    for seed in range(16):
        rows, labels = blobs(60, classes=2, seed=seed)
        path = write_table("t.csv", rows, np.random.RandomState(seed + 99).permutation(labels))
        model = {
            "k": [1, 3, 5],
            "scaling": ["zscore", "minmax"],
            "editing": ["none", "wilson", "repeated", "multiedit", "condense"],
        }
        summary = quick(
            {
                "data.path": path,
                "split": {"method": "kfold", "folds": 3},
                "cv.folds": 3,
                "model": model,
            }
        ).summary
        tested.append(summary["test"]["accuracy"])
        tuned.append(summary["cv"]["mean"])
    assert np.mean(tested) == pytest.approx(0.5, abs=0.05)
    assert np.mean(tuned) > np.mean(tested) + 0.03  # The optimism that nesting removes.


def test_a_rare_class_is_judged_by_the_score_that_chose_the_model():
    rare = np.arange(6000) % 200 == 0
    rows = np.random.RandomState(0).randn(6000, 2) + 2 * rare[:, None]
    settings = {
        "model.priors": ["data", "uniform"],
        "model.k": [5, 31],
        "select.score": "balanced_accuracy",
    }
    study = quick({"data.path": write_table("t.csv", rows, np.where(rare, "yes", "no"))} | settings)
    test = study.summary["test"]
    assert study.summary["selected"]["priors"] == "uniform"
    assert test["accuracy"] < test["baseline_accuracy"]
    assert test["score"]["interval"][0] > test["score"]["baseline"] == 0.5
    assert "no_better_than_baseline" not in codes(study)


def test_groups_stay_together_and_widen_the_interval():
    rows, labels = blobs(30, spread=2)
    patients = np.repeat(np.arange(30), 8)
    path = write_table(
        "t.csv",
        rows[patients] + np.random.RandomState(0).randn(240, 3) / 99,
        labels[patients],
        patient=patients * 2,
    )
    study = quick({"data.path": path, "data.group": "patient"})
    assert study.splits.fillna(0).groupby(patients)[["role", "fold"]].nunique().max().max() == 1
    assert "patient" not in study.summary["data"]["features"]
    assert np.ptp(study.summary["test"]["interval"]) > 0.35  # Wilson's would be 0.22 wide at most.


def test_wilson_repairs_noisy_labels_and_the_results_say_what_it_removed():
    noisy = {"generate.label_noise": 0.2, "model.k": 1, "model.weights": "uniform"}
    plain, edited = quick(noisy), full(noisy | {"model.editing": "wilson"})
    assert edited.summary["test"]["accuracy"] > plain.summary["test"]["accuracy"] + 0.08
    assert edited.removed["class"].value_counts().to_dict() == edited.summary["editing"]["removed"]
    assert set(edited.removed.row) < set(rows_of(edited)[0] + 1)
    assert 600 < len(load_model("results/demo").row_numbers) < 750


def test_condense_keeps_few_rows_and_still_gets_all_of_them_right():
    rows, labels = blobs(300, 2, spread=0.4)
    study = full(
        {
            "data.path": write_table("t.csv", rows, labels),
            "model.editing": "condense",
            "model.k": [1, 99],
        }
    )
    model = load_model("results/t")
    assert len(model.row_numbers) < 60
    assert model.predict(rows).tolist() == labels.tolist()
    assert set(study.cv.k) == {1}
    assert "k_dropped" in codes(study)
    assert sum(quick({"model.editing": "condense"}).summary["editing"]["removed"].values()) > 600
    with pytest.raises(KnnlabError, match="too few for any k"):
        quick({"model.editing": "condense", "model.k": 99})


def test_leave_one_out_with_editing_is_limited():
    settings = {"cv.folds": "loo", "model.editing": "wilson"}
    assert quick(settings | {"generate.per_class": 10}).summary["cv"]["mean"] > 0.9
    with pytest.raises(KnnlabError, match=r"2,100 splits.*10 folds"):
        quick(settings | {"generate.per_class": 1000})


def test_the_generator_follows_its_keys():
    generate = {
        "per_class": 200,
        "classes": 4,
        "features": 3,
        "noise": 0.1,
        "scales": [1, 10, 100],
        "label_noise": 0.1,
    }
    full({"generate": generate})
    saved = np.load("results/demo/model.npz")
    clusters = saved["rows"].reshape(4, 200, 3) / [1, 10, 100]
    assert clusters.mean(axis=1) == pytest.approx(
        np.array([[4, 0, 0], [0, 4, 0], [-4, 0, 0], [0, -4, 0]]), abs=0.03
    )
    assert clusters.std(axis=1) == pytest.approx(0.1, abs=0.02)
    assert (saved["labels"] != np.repeat(range(4), 200)).sum() == 80
