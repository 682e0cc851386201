"""Distances, their ranks, rejection, and the finding about unfamiliar rows."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import betabinom
from sklearn.datasets import load_iris

from helpers import ROOT, blobs, codes, full, knnlab, performed, quick, write_table
from knnlab import KNNClassifier, KnnlabError, KNNRegressor, load_model
from knnlab.uncertainty.novelty import NoveltyReference
from knnlab.uncertainty.unfamiliar_rows import _sum_beta_binomial_tail, describe_unfamiliarity


def measure_plainly(train, queries, is_excluded=False):
    """The mean distance to the 3 nearest rows, after z-scoring by the training rows."""
    scale = train.std(axis=0)
    distances = np.where(is_excluded, np.inf, cdist(queries / scale, train / scale))
    return np.sort(distances)[:, :3].mean(axis=1)


def rank_plainly(distances, reference):
    return (reference < distances[:, None]).mean(axis=1)


@pytest.mark.parametrize(
    "model", [{"k": 1}, {"transform": ["none", "lda"]}, {"preset": "auto", "metric": "euclidean"}]
)
def test_the_test_rows_are_ranked_among_out_of_fold_distances_before_any_transform(model):
    rows, labels = blobs(150, features=6)
    rows[:, 2:] = np.random.RandomState(0).randn(150, 4)
    study = quick({"data.path": write_table("t.csv", rows, labels), "model": model})
    fold = study.splits.fold.fillna(0).to_numpy()
    reference = np.concatenate(
        [measure_plainly(rows[(fold > 0) & (fold != i)], rows[fold == i]) for i in range(1, 6)]
    )
    distances = measure_plainly(rows[fold > 0], rows[study.predictions.row - 1])
    assert study.predictions.distance.to_numpy() == pytest.approx(distances, rel=1e-5)
    expected = rank_plainly(distances, reference)
    assert study.predictions.novelty.to_numpy() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("transform", ["none", "lda"])
def test_without_cv_each_row_is_measured_from_outside_its_group(transform):
    rows, labels = blobs(90)
    groups = np.arange(90) // 5
    new = 2 * np.random.RandomState(1).randn(30, 3)
    classifier = KNNClassifier(5, weights="uniform", transform=transform).fit(rows, labels, groups)
    reference = measure_plainly(rows, rows, groups[:, None] == groups)
    expected = rank_plainly(measure_plainly(rows, new), reference)
    assert classifier.novelty(new) == pytest.approx(expected)
    classifier.save("model.npz")
    assert load_model("model.npz").novelty(new) == pytest.approx(expected)


@pytest.mark.parametrize("folds", [5, "none"])
def test_a_test_rows_novelty_and_set_do_not_depend_on_the_other_test_rows(folds):
    rows, labels = blobs(150, spread=2)
    settings = {"data.path": write_table("t.csv", rows[:100], labels[:100]), "cv.folds": folds}
    settings |= (
        {"model": {"k": 5, "weights": "uniform"}} if folds == "none" else {"select.coverage": 0.9}
    )
    tables = []
    for factor in (1, 50):
        test = np.vstack([rows[100:110], factor * rows[110:]])
        path = write_table("test.csv", test, np.roll(labels[100:], factor))
        tables.append(quick(settings | {"data.test_path": path}).predictions[:10])
    pd.testing.assert_frame_equal(*(table.drop(columns="actual") for table in tables))


@pytest.mark.parametrize(
    "parameters",
    [
        {"editing": "condense", "k": 1},
        {"editing": "wilson", "transform": "lda"},
        {"metric": "mahalanobis", "transform": "pca"},
        {"metric": "dtw"},
        {"metric": lambda a, b: np.abs(a - b).sum(), "k": 1, "weights": "uniform"},
    ],
)
def test_every_kind_of_model_tells_far_rows_from_ordinary_ones(parameters):
    rows, labels = blobs(130)
    classifier = KNNClassifier(**parameters).fit(rows[:90], labels[:90])
    assert 0.15 < classifier.novelty(rows[90:]).mean() < 0.7
    assert (classifier.novelty(rows[90:] + 100) == 1).all()


def test_a_change_of_units_warns_and_names_the_columns():
    iris = load_iris(as_frame=True)
    classifier = KNNClassifier().fit(iris.data, iris.target)
    with pytest.warns(UserWarning, match="unfamiliar_rows.*1 row is over 3 times") as caught:
        classifier.predict(10 * iris.data[:1])
    assert caught[0].filename == __file__
    moved = iris.data.assign(**{"sepal width (cm)": iris.data["sepal width (cm)"] / 2.54})
    with pytest.warns(UserWarning, match=r"Most values of sepal width \(cm\) lie outside"):
        classifier.predict(moved)


def test_a_row_without_a_known_feature_is_the_strangest():
    rows, labels = blobs()
    table = pd.DataFrame(rows).add_prefix("f").assign(colour=np.tile(["red", "blue"], 45))
    classifier = KNNClassifier().fit(table, labels)
    new = pd.DataFrame({"f0": [np.nan, 0], "f1": np.nan, "f2": np.nan, "colour": [None, "red"]})
    with pytest.warns(UserWarning) as caught:  # noqa: PT030
        classifier.predict(new)
    assert any("no feature is known in 1 row" in str(warning.message) for warning in caught)
    with warnings.catch_warnings(action="ignore"):
        blank, partly_known = classifier.novelty(new)
    assert blank == 1 > partly_known


@pytest.mark.parametrize("n_reference", [20, 100, 3000])
@pytest.mark.parametrize("n_new", [1, 30, 5000])
@pytest.mark.parametrize("shape", ["normal", "heavy", "tied"])
def test_ordinary_rows_seldom_raise_the_finding(n_reference, n_new, shape):
    random = np.random.RandomState(0)
    draw = {
        "normal": lambda n: np.sqrt(random.chisquare(4, n)),
        "heavy": lambda n: 0.1 + random.pareto(2, n),
        "tied": lambda n: random.poisson(0.2, n) / 3,
    }[shape]
    alarms = [
        bool(describe_unfamiliarity(draw(n_new), NoveltyReference(np.sort(draw(n_reference)))))
        for _ in range(300)
    ]
    assert np.mean(alarms) < 0.04


def test_a_mild_shift_of_many_rows_raises_it():
    random = np.random.RandomState(0)
    reference = NoveltyReference(np.sort(5 + random.randn(500)))
    (sign,) = describe_unfamiliarity(6 + random.randn(200), reference)
    assert "too many for chance" in str(sign)


def test_the_tail_is_scipys():
    for least, n, a, b in [(3, 10, 1.5, 20), (700, 5000, 6, 95), (0, 1, 1, 1)]:
        expected = betabinom.sf(least - 1, n, a, b)
        assert _sum_beta_binomial_tail(least, n, a, b) == pytest.approx(expected)


def test_rejection_is_saved_scored_and_drawn():
    rows, labels = blobs(700, spread=1.5)
    strangers = rows[:20] + 30
    write_table("test.csv", np.vstack([rows[300:], strangers]), [*labels[300:], *["other"] * 20])
    pd.DataFrame([rows[0], strangers[0]]).add_prefix("f").to_csv("new.csv", index=False)
    settings = {"data.path": write_table("t.csv", rows[:300], labels[:300])}
    settings |= {"data.test_path": "test.csv", "predict.path": "new.csv"}
    study = full(settings | {"select.reject": 0.1})
    table = study.predictions
    assert (table.rejected == (table.predicted == "")).all()
    assert (table.rejected == (table.novelty >= 0.9)).all()
    scores = study.summary["rejection"]
    assert (scores["rows"], scores["unseen_class_rows"]) == (400, 20)
    assert scores["unseen_class_rejected"] == 20
    assert scores["share"] == table.rejected[:400].mean() == pytest.approx(0.09, abs=0.05)
    kept = table[~table.rejected]
    assert scores["on_kept"] == pytest.approx((kept.actual == kept.predicted).mean())
    assert scores["on_all"] == study.summary["test"]["accuracy"]
    assert "rejection" in study.figures
    assert "unfamiliar_rows" in codes(study)

    assert study.new_predictions.rejected.tolist() == [False, True]
    with pytest.warns(UserWarning, match="unfamiliar_rows"):
        assert load_model("results/t").predict(pd.read_csv("new.csv"))[1] is None
    knnlab("predict", "results/t", "new.csv", "-o", "again.csv")
    assert Path("again.csv").read_bytes() == Path("results/t/new_predictions.csv").read_bytes()
    assert not {"neighbours", "select", "predict"} & set(
        performed(settings | {"select.reject": 0.2})
    )


@pytest.mark.usefixtures("blank_figures")
@pytest.mark.filterwarnings("ignore:.unfamiliar_rows")
@pytest.mark.parametrize("task", ["regression", "multilabel"])
def test_numbers_and_several_labels_are_rejected_too(task):
    rows, _ = blobs(120)
    table = pd.DataFrame(rows).add_prefix("f")
    labels = {"y": rows[:, 0]} if task == "regression" else {"a": rows[:, 0], "b": rows[:, 1]}
    if task == "multilabel":
        labels = {name: (values > np.median(values)) * 1 for name, values in labels.items()}
    table.assign(**labels).to_csv("t.csv", index=False)
    study = full({"data.path": "t.csv", "data.label": list(labels), "select.reject": 0.3})
    assert 0 < study.summary["rejection"]["rejected"] == study.predictions.rejected.sum()
    y_pred = load_model("results/t").predict(np.vstack([rows[:1] + 50, rows]))
    assert np.isnan(y_pred[0]).all()
    assert not np.isnan(y_pred).all()


def test_a_regressor_has_novelty():
    rows, _ = blobs()
    assert KNNRegressor().fit(rows, rows[:, 0]).novelty(rows[:1] + 40).tolist() == [1]


def test_a_model_of_an_earlier_release_says_what_it_lacks():
    model = load_model(ROOT / "tests/fixtures/format-2/model.npz")
    rows = pd.DataFrame({"mass": [650], "lit": True})
    for method in (model.novelty, model.predict_set):
        with pytest.raises(KnnlabError, match="An earlier knnlab saved this model"):
            method(rows)
    assert model.explain(rows).share.sum() == pytest.approx(1)
