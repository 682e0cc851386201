"""The further metrics in the workflow, the estimators and the saved model."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.model_selection import cross_val_score

from helpers import blobs, codes, full, knnlab, quick, write_table
from knnlab import KNNClassifier, KnnlabError, KNNRegressor, load_model, load_study

pytestmark = pytest.mark.usefixtures("blank_figures")
X, Y = blobs(rows=80, features=5, spread=2)
N_TRAIN = 56
FIXED = {"model.k": 3, "model.weights": "inverse", "split.method": "last"}


def vote(distances, labels):
    """The probabilities of 3 neighbours, weighted by 1/d."""
    nearest = np.argsort(distances)[:, :3]
    weights = 1 / np.take_along_axis(distances, nearest, 1)
    votes = (weights[..., None] * (labels[nearest][..., None] == np.unique(labels))).sum(axis=1)
    return votes / votes.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("metric", "options"),
    [("minkowski", {"p": 3}), ("correlation", {}), ("mahalanobis", {})],
)
def test_the_workflow_and_the_model_measure_as_scipy_does(metric, options):
    """The test rows are far more spread out, which a leaking covariance would show."""
    rows = np.vstack([X[:N_TRAIN], X[N_TRAIN:] * [9, 1, 1, 1, 1]])
    keys = {f"model.{key}": value for key, value in options.items()}
    settings = {"data.path": write_table("a.csv", rows, Y), "model.metric": metric}
    study = full(settings | FIXED | keys | {"model.scaling": "none"})

    def measure(queries, train):
        inverse = {"VI": np.linalg.inv(np.cov(train.T))} if metric == "mahalanobis" else {}
        return cdist(queries, train, metric, **options, **inverse)

    expected = vote(measure(rows[N_TRAIN:], rows[:N_TRAIN]), Y[:N_TRAIN])
    np.testing.assert_allclose(study.predictions.filter(like="p_"), expected, atol=1e-6)
    new = X[:9] + X[9:18]
    probabilities = load_model("results/a").predict_proba(new)
    np.testing.assert_allclose(probabilities, vote(measure(new, rows), Y), atol=1e-6)


def test_each_fold_has_its_own_covariance():
    options = {"k": [3, 5], "weights": "uniform", "metric": "mahalanobis", "scoring": "brier"}
    folds = [(np.arange(20), np.arange(20, 80))]
    tuned = KNNClassifier(**options, cv=folds).fit(X, Y)
    alone = KNNClassifier(**options | {"k": 3}).fit(X[:20], Y[:20]).predict_proba(X[20:])
    brier = np.square(alone - (Y[20:, None] == np.unique(Y))).sum(axis=1).mean()
    assert tuned.cv_results_["mean_test_score"][0] == pytest.approx(brier, abs=1e-6)


def test_a_singular_covariance_is_reported():
    path = write_table("a.csv", np.column_stack([X, X[:, 0] + X[:, 1]]), Y)
    assert "singular_covariance" in codes(quick({"data.path": path, "model.metric": "mahalanobis"}))
    path = write_table("b.csv", X, Y, colour=np.tile(["red", "blue"], 40))
    study = quick({"data.path": path, "model.metric": "mahalanobis"})
    assert "singular_covariance" not in codes(study)


def test_only_its_own_metric_takes_p_and_the_unscaled_ones_no_scaling():
    settings = {"model.metric": "minkowski,cosine,hamming", "model.p": "1.5,3", "model.k": 1}
    cv = full({"data.path": write_table("a.csv", X, Y), "model.weights": "uniform"} | settings).cv
    assert cv[["metric", "p", "scaling"]].fillna(0).to_numpy().tolist() == [
        ["minkowski", 1.5, "zscore"],
        ["minkowski", 3, "zscore"],
        ["cosine", 0, "zscore"],
        ["hamming", 0, "none"],
    ]
    assert KNNClassifier(p=1).fit(X, Y).best_params_["metric"] == "minkowski"
    unused = quick({"data.path": "a.csv", "model.metric": "cosine", "model.p": 3})
    assert "unused_parameter" in codes(unused)


def test_hamming_counts_a_category_once():
    table = pd.DataFrame({"a": list("xxyz"), "b": [1.5, 2, 2, np.nan], "c": list("uvvv")})
    model = KNNClassifier(k=1, metric="hamming").fit(table, [0, 0, 1, 1])
    assert (3 * model.kneighbors(table[:1], 4)[0]).round(9).tolist() == [[0, 2, 3, 3]]


@pytest.mark.parametrize("n_bits", [8, 166, 400])
@pytest.mark.parametrize("columns", [["name", "fp", "active"], ["active", "name", "fp"]])
def test_bit_strings_are_their_columns(n_bits, columns):
    random = np.random.RandomState(0)
    active = np.arange(80) % 2
    bits = random.rand(80, n_bits) < 0.3 + 0.2 * (np.arange(n_bits) % 2 == active[:, None])
    strings = ["".join(map(str, row)) for row in bits.astype(int)]
    table = pd.DataFrame({"name": [f"m{i}" for i in range(80)], "fp": strings, "active": active})
    table[columns].to_csv("a.csv", index=False)
    table[["fp"]][:5].to_csv("new.csv", index=False)
    metric = {"model.metric": "tanimoto"} if n_bits < 16 else {}
    study = full(FIXED | metric | {"data.path": "a.csv", "data.label": "active"})
    assert study.summary["selected"]["metric"] == "jaccard"

    options = {"k": 3, "weights": "inverse", "metric": "jaccard"}
    for rows in (bits, pd.DataFrame(bits), strings):
        model = KNNClassifier(**options).fit(rows[:N_TRAIN], active[:N_TRAIN])
        expected = model.predict_proba(rows[N_TRAIN:])
        np.testing.assert_allclose(study.predictions.filter(like="p_"), expected, atol=1e-6)
        distances = np.sort(cdist(bits[N_TRAIN:], bits[:N_TRAIN], "jaccard"))[:, :3]
        np.testing.assert_allclose(model.kneighbors(rows[N_TRAIN:])[0], distances)
    final = KNNClassifier(**options).fit(bits, active).predict(bits[:5]).tolist()
    assert load_model("results/a").predict(table[:5]).astype(int).tolist() == final
    if n_bits == 400:
        knnlab("predict", "results/a", "new.csv", "-o", "out.csv")
        assert pd.read_csv("out.csv").predicted.tolist() == final


def test_a_missing_bit_string_is_named():
    Path("a.csv").write_text("fp,label\n" + f"{'10' * 10},a\n{'01' * 10},b\n" * 9 + ",b\n")
    with pytest.raises(KnnlabError, match=r"row 19.*is empty, but needs 20 bits"):
        quick({"data.path": "a.csv"})


def test_a_bit_string_that_lost_its_zeros_is_named():
    Path("a.csv").write_text("fp,label\n" + f"{'10' * 10},a\n{'01' * 10},b\n" * 9 + "101,b\n")
    with pytest.raises(KnnlabError, match=r"row 19.*dropped its leading zeros"):
        quick({"data.path": "a.csv"})


@pytest.mark.parametrize(
    "settings",
    [{}, {"cv.folds": "loo"}, {"model.editing": "wilson,condense"}, {"split.method": "kfold"}],
)
def test_precomputed_distances_give_what_their_features_do(settings):
    labels = np.where(np.arange(80) == 2, "?", Y)  # A row without a label still has its column.
    of_features = {"data.path": write_table("a.csv", X, labels), "model.scaling": "none"}
    of_matrix = {"data.path": write_table("b.csv", cdist(X, X), labels)}
    expected = quick(of_features | settings)
    study = quick(of_matrix | settings | {"model.metric": "precomputed"})
    pd.testing.assert_frame_equal(study.predictions, expected.predictions)
    assert study.cv["mean"].tolist() == expected.cv["mean"].tolist()


def test_later_rows_hold_their_distances_to_the_training_rows():
    distances = cdist(X, X[:N_TRAIN])
    np.save("train.npy", distances[:N_TRAIN])
    np.save("test.npy", distances[N_TRAIN:])
    np.savetxt("train.txt", Y[:N_TRAIN], "%s")
    np.savetxt("test.txt", Y[N_TRAIN:], "%s")
    files = {
        "data.path": {"file": "train.npy", "labels_file": "train.txt"},
        "data.test_path": {"file": "test.npy", "labels_file": "test.txt"},
        "predict.path": "test.npy",
    }
    study = full(FIXED | files | {"model.metric": "precomputed", "rivals": "auto"})
    expected = vote(distances[N_TRAIN:], Y[:N_TRAIN])
    saved = load_model("results/train").predict_proba(distances[N_TRAIN:])
    for result in (
        study.predictions.filter(like="p_"),
        study.new_predictions.filter(like="p_"),
        saved,
    ):
        np.testing.assert_allclose(result, expected, atol=1e-6)


@pytest.mark.slow
def test_auto_and_an_archive_on_a_named_matrix():
    names = [f"s{i}" for i in range(80)]
    pd.DataFrame(cdist(X, X), names, names).assign(kind=Y).to_csv("a.csv")
    knnlab("run", "a.csv", "--set", "model.metric=precomputed", "--auto")
    assert load_study("results/a").summary["data"]["features"] == names
    knnlab("archive", "a")
    (archive,) = Path("results/archive").glob("*.zip")
    assert "results are the same" in knnlab("verify", archive, "--rerun").stdout


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        (X, {}, "square matrix"),
        (1 / (1 + cdist(X, X)), {}, "look like similarities"),
        (-cdist(X, X), {}, "is negative"),
        (np.tril(cdist(X, X)), {}, "above the diagonal is 0"),
        (np.triu(cdist(X, X)), {}, "below the diagonal is 0"),
        (cdist(X, X), {"model.scaling": "zscore"}, "model.scaling needs features"),
        (cdist(X, X), {"model.transform": "pca"}, "model.transform needs features"),
        (cdist(X, X), {"rivals": "forest"}, "rivals needs features"),
        (cdist(X, X), {"model.metric": "precomputed,cosine"}, "another metric needs features"),
        (X, {"model.metric": "jaccard"}, "needs columns of 0 and 1"),
        (X > 0, {"model.metric": "jaccard", "model.scaling": "zscore"}, "Remove that key"),
        (X[:, :1], {"model.metric": "spearman"}, "two or more features"),
        (X, {"model.metric": "os.system"}, "model.metric"),
    ],
)
def test_what_a_metric_cannot_take_stops_clearly(rows, settings, message):
    defaults = {"data.path": write_table("a.csv", rows, Y), "model.metric": "precomputed"}
    with pytest.raises(KnnlabError, match=message):
        quick(defaults | settings)


def test_scikit_learn_cuts_a_precomputed_matrix():
    scores = cross_val_score(KNNRegressor(metric="precomputed"), cdist(X, X), X[:, 0])
    np.testing.assert_allclose(scores, cross_val_score(KNNRegressor(scaling="none"), X, X[:, 0]))


def manhattan(first, second):
    return np.abs(first - second).sum()


def test_a_function_is_tuned_like_a_name_but_never_saved():
    model = KNNClassifier(metric=manhattan, editing="condense").fit(X, Y)
    expected = KNNClassifier(metric="manhattan", editing="condense").fit(X, Y)
    assert model.best_params_ == expected.best_params_ | {"metric": manhattan}
    np.testing.assert_allclose(model.predict_proba(X + 1), expected.predict_proba(X + 1))
    with pytest.raises(KnnlabError, match="never holds code"):
        model.save("model.npz")
    assert not list(Path().iterdir())
