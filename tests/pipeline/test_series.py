"""Time series, from their files to the report and the saved model."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reference
from helpers import codes, full, knnlab, performed, quick, shared, snakemake, summary, write_config
from knnlab import KNNClassifier, KnnlabError, KNNRegressor, load_model, nearest

pytestmark = pytest.mark.usefixtures("blank_figures")
ONE_NN = {"model.k": 1, "model.weights": "uniform", "cv.folds": "none"}
# The archive's published errors: Euclidean, DTW without a window, and DTW with the window given.
PUBLISHED = {
    "GunPoint": (0.0867, 0.0933, 0.0867, 0),
    "Trace": (0.24, 0, 0.01, 0.03),
    "ECG200": (0.12, 0.23, 0.12, 0),
    "FaceFour": (0.2159, 0.1705, 0.1136, 0.02),
    "SyntheticControl": (0.12, 0.0067, 0.0167, 0.06),
    "Lightning7": (0.4247, 0.274, 0.2877, 0.05),
    "MedicalImages": (0.3158, 0.2632, 0.2526, 0.2),
    "SwedishLeaf": (0.2112, 0.208, 0.1536, 0.02),
}


def ucr(name, ending="tsv.gz"):
    train, test = (shared(f"ucr/{name}_{role}.{ending}") for role in ("TRAIN", "TEST"))
    return {"data.path": train, "data.test_path": test}


def measure_error(settings):
    return round(1 - quick(settings).summary["test"]["accuracy"], 4)


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_archives_published_errors(name):
    *errors, window = PUBLISHED[name]
    variants = [{"model.metric": "euclidean"}, {"model.window": 1}, {"model.window": window}]
    assert [measure_error(ucr(name) | ONE_NN | variant) for variant in variants] == errors


@pytest.mark.parametrize(
    ("name", "ending", "settings", "error"),
    [
        ("UMD", "tsv.gz", {"model.scaling": "series", "model.metric": "euclidean"}, 0.2361),
        ("UMD", "tsv.gz", {"model.scaling": "series"}, 0.0069),
        ("BasicMotions", "ts", {"model.metric": "euclidean"}, 16 / 40),
        ("BasicMotions", "ts", {}, 1 / 40),
        ("PickupGestureWiimoteZ", "tsv.gz", {}, 15 / 50),
        ("PickupGestureWiimoteZ", "tsv.gz", {"model.scaling": "series"}, 17 / 50),
    ],
)
def test_scaled_ragged_and_multichannel_files(name, ending, settings, error):
    assert measure_error(ucr(name, ending) | ONE_NN | settings) == error


@pytest.mark.slow
def test_auto_beats_the_archives_tuned_window():
    auto = {"model.preset": "auto", "select.score": "accuracy", "model.priors": "data"}
    assert 1 - np.mean([measure_error(ucr(name) | auto) for name in PUBLISHED]) >= 0.89


def make_bumps(n_series, seed=0, lengths=(20, 21)):
    """Each series has a bump somewhere, whose sign is its class."""
    random = np.random.RandomState(seed)
    labels = np.arange(n_series) % 2
    series = []
    for label in labels:
        time = np.arange(random.randint(*lengths))
        bump = np.exp(-np.square(time - random.randint(3, 12)) / 4)
        series.append(((2 * label - 1) * bump + 0.5 * random.randn(len(time))).round(3))
    return series, labels


def write_rows(path, series, labels=None, header=False):
    table = pd.DataFrame(map(pd.Series, series)).add_prefix("t")
    if labels is not None:
        table.insert(0, "label", labels)
    table.to_csv(path, index=False, header=header)
    return path


def write_ts(path, series, labels, tag="@classLabel true 0 1"):
    lines = [
        ":".join([*(",".join(map(str, channel)) for channel in np.atleast_2d(x)), str(label)])
        for x, label in zip(series, labels, strict=True)
    ]
    Path(path).write_text("\n".join(["# bumps", tag, "@data", *lines]).replace("nan", "?"))
    return path


@pytest.mark.parametrize("folds", [4, "loo"])
@pytest.mark.parametrize("shard_seconds", ["20", "0.0002"])
def test_windows_that_share_a_search_score_as_each_does_alone(folds, shard_seconds, monkeypatch):
    monkeypatch.setenv("KNNLAB_SHARD_SECONDS", shard_seconds)
    series, labels = make_bumps(50, lengths=(15, 25))
    settings = {
        "data.path": write_rows("a.csv", series + series[:3], [*labels, *labels[:3]]),
        "cv.folds": folds,
        "select.by": "brier",
    }
    counts = performed(settings | {"model.window": [0.1, 0, 0.5]})
    assert counts["neighbours"] == 1
    assert (counts["shard"] > 1) == (shard_seconds != "20")
    together = quick(settings | {"model.window": [0.1, 0, 0.5]}).cv
    for window in (0.1, 0, 0.5):
        alone = quick(settings | {"model.window": window}).cv
        assert together[together.window == window]["mean"].tolist() == alone["mean"].tolist()


def test_the_estimator_tunes_windows_as_the_plain_method_does():
    series, labels = make_bumps(24, lengths=(13, 18))
    options = {"k": 1, "weights": "uniform", "window": [0.3, 0, 0.1], "cv": "loo"}
    results = KNNClassifier(**options).fit(series, labels).cv_results_
    for window, score in zip(results["param_window"], results["mean_test_score"], strict=True):
        distances = np.array([[reference.dtw(a, b, window) for b in series] for a in series])
        np.fill_diagonal(distances, np.inf)
        assert score == pytest.approx((labels[distances.argmin(axis=1)] == labels).mean())


@pytest.mark.parametrize("form", ["rows", "header", "ts"])
def test_later_files_may_have_longer_or_shorter_series(form):
    def write(name, series, labels):
        if form == "ts":
            return write_ts(f"{name}.ts", series, labels)
        return write_rows(f"{name}.csv", series, labels, header=form == "header")

    train, labels = make_bumps(30, lengths=(15, 20))
    test, test_labels = make_bumps(20, seed=1, lengths=(15, 30))
    new, new_labels = make_bumps(20, seed=2, lengths=(13, 16))
    settings = ONE_NN | {
        "data.path": write("train", train, labels),
        "data.test_path": write("test", test, test_labels),
        "predict.path": write("new", new, new_labels),
        "model.window": 0.2,
    }
    study = full(settings)

    def expect(series):
        return labels[nearest(train, series, 1, "dtw", window=0.2)[1][:, 0]].astype(str).tolist()

    assert study.predictions.predicted.astype(str).tolist() == expect(test)
    assert study.new_predictions.predicted.astype(str).tolist() == expect(new)
    longest, _ = make_bumps(9, seed=3, lengths=(35, 40))
    assert load_model("results/train").predict(longest).tolist() == expect(longest)
    knnlab("predict", "results/train", write_rows("bare.csv", longest), "-o", "out.csv")
    assert pd.read_csv("out.csv").predicted.astype(str).tolist() == expect(longest)


@pytest.mark.parametrize(("length", "labels"), [(19, [0, 1, 0]), (25, [0, 1, 7])])
def test_a_new_rows_label_is_not_taken_for_a_point(length, labels):
    settings = ONE_NN | {"data.path": write_rows("train.csv", *make_bumps(30)), "model.window": 1}
    new, _ = make_bumps(3, seed=1, lengths=(length, length + 1))
    with pytest.raises(KnnlabError, match="not clear whether one of them is the label"):
        full(settings | {"predict.path": write_rows("new.csv", new, labels)})


def test_arrays_ts_files_and_the_estimator_agree_on_channels_and_gaps():
    random = np.random.RandomState(0)
    y = np.arange(40) % 2
    X = (random.randn(40, 3, 12) * [[1], [50], [1]] + y[:, None, None]).round(3)
    X[4, 1, 5] = X[9, 0, 0] = np.nan
    np.savez("a.npz", X=X, y=y)
    keys = {"k": 3, "weights": "inverse", "scaling": "zscore", "window": 0.2, "transform": "slope"}
    settings = {f"model.{key}": value for key, value in keys.items()} | {"split.method": "last"}
    of_array = quick(settings | {"data.path": "a.npz"})
    of_ts = quick(settings | {"data.path": write_ts("a.ts", X, y)})
    pd.testing.assert_frame_equal(of_array.predictions, of_ts.predictions)
    assert "filled_gaps" in codes(of_ts)
    with pytest.warns(UserWarning, match="2 missing values"):
        model = pickle.loads(pickle.dumps(KNNClassifier(**keys).fit(X[:28], y[:28])))
    np.testing.assert_allclose(model.predict_proba(X[28:])[:, 1], of_ts.predictions.p_1, atol=1e-6)

    X[4, 1, 5], X[9, 0, 0] = X[4, 1, [4, 6]].mean(), X[9, 0, 1]
    slopes = np.gradient(X / X[:28].std(axis=(0, 2))[:, None], axis=2)  # Training rows alone.
    expected = sorted(reference.dtw(slopes[30], row, 0.2) for row in slopes[:28])[:3]
    np.testing.assert_allclose(model.kneighbors(X[[30]])[0][0], expected)


def test_a_number_is_predicted_from_series():
    series, labels = make_bumps(40)
    path = write_ts("a.ts", series, labels, "@targetLabel true")
    assert full({"data.path": path, "model.preset": "auto"}).summary["data"]["task"] == "regression"
    assert KNNRegressor(metric="dtw").fit(series, labels).score(series, labels) > 0.3


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model.metric": "euclidean", "data.series": True}, "differ in length"),
        ({"model.metric": "dtw", "data.series": False}, "data.series is false"),
        ({"model.metric": "dtw", "model.transform": "pca"}, "cannot follow model.transform"),
        ({"model.scaling": "series", "data.label": "first"}, "set data.series"),
        ({"model.window": 5}, "model.window"),
    ],
)
def test_settings_that_do_not_suit_series_stop(settings, message):
    path = write_rows("a.csv", *make_bumps(30, lengths=(15, 20)))
    with pytest.raises(KnnlabError, match=message):
        quick({"data.path": path} | settings)


def test_a_label_that_is_not_first_is_asked_for():
    series, labels = make_bumps(30)
    np.savetxt("a.txt", np.column_stack([series, labels]))
    with pytest.raises(KnnlabError, match="does not look like the class"):
        quick({"data.path": "a.txt", "data.series": True})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2:a", "no series after a line @data"),
        ("@classLabel true a\n@data\n1,x:a", "line 3 has the value «x»"),
        ("@classLabel true a\n@data\n1,2:3,4:a\n1,2:a", "line 4 has 1 channel"),
        ("@classLabel true a\n@data\n1,2:3:a", "differ in length"),
        ("@timeStamps true\n@data\n(0,1),(1,2)", "time stamps"),
        ("@classLabel false\n@data\n1,2\n3,4", "no labels"),
    ],
)
def test_a_bad_ts_file_is_explained(text, message):
    Path("a.ts").write_text(text)
    with pytest.raises(KnnlabError, match=message):
        quick({"data.path": "a.ts"})


@pytest.mark.slow
def test_a_run_through_snakemake_draws_the_series_and_its_archive_reruns():
    path = write_rows("bumps.csv", *make_bumps(60))
    ablation = {"vary": {"model.metric": ["euclidean"], "model.transform": ["slope"]}}
    write_config({"data.path": path, "model.metric": "dtw", "ablation": ablation})
    snakemake()
    assert summary("bumps/variants/model.metric=euclidean")["data"]["label"] == "column_1"
    assert Path("results/bumps/series.png").exists()
    assert '<path class="matches" d="M' in Path("results/bumps/report.html").read_text()
    knnlab("archive", "bumps")
    (archive,) = Path("results/archive").glob("*.zip")
    assert "results are the same" in knnlab("verify", archive, "--rerun").stdout
