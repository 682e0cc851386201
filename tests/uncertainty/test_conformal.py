"""Sets and intervals have the coverage that was asked for."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.conformal import SCENARIOS, simulate
from helpers import blobs, codes, full, quick, write_table
from knnlab import KNNClassifier, KnnlabError, KNNRegressor, load_model

pytestmark = pytest.mark.filterwarnings("ignore:.unfamiliar_rows")


@pytest.mark.slow
@pytest.mark.parametrize("name", SCENARIOS)
def test_the_coverage_is_near_its_level_in_simulation(name):
    coverage, _ = simulate(SCENARIOS[name], n_studies=60)
    assert 0.885 < coverage < 0.97


def test_sets_hold_the_prediction_and_grow_with_the_level_even_at_k_1():
    rows, labels = blobs(3000, features=4, classes=12, spread=1.2)
    earlier = np.zeros((2000, 12), dtype=bool)
    for level in (0.3, 0.8, 0.95):
        classifier = KNNClassifier(1, coverage=level).fit(rows[:1000], labels[:1000])
        sets = classifier.predict_set(rows[1000:])
        assert sets[classifier.classes_ == classifier.predict(rows[1000:])[:, None]].all()
        assert sets[classifier.classes_ == labels[1000:, None]].mean() > level - 0.03
        assert (sets >= earlier).all()
        earlier = sets
    assert 1.5 < sets.sum(axis=1).mean() < 6


def test_a_rare_class_is_covered_only_if_that_is_asked_for():
    random = np.random.RandomState(0)
    is_rare = random.rand(8000) < 0.05
    rows = random.randn(8000, 2) + is_rare[:, None]
    coverages = []
    for per_class in (False, True):
        classifier = KNNClassifier(coverage=0.9, coverage_per_class=per_class)
        sets = classifier.fit(rows[:4000], is_rare[:4000]).predict_set(rows[4000:])
        coverages.append(sets[is_rare[4000:], 1].mean())
    assert coverages[0] < 0.3
    assert coverages[1] > 0.85


def test_intervals_widen_where_the_neighbours_disagree():
    random = np.random.RandomState(0)
    x = random.rand(4000, 1)
    y = np.where(x[:, 0] > 0.5, 3, 0.3) * random.randn(4000)
    low, high = KNNRegressor(coverage=0.9).fit(x[:2000], y[:2000]).predict_interval(x[2000:]).T
    assert ((low <= y[2000:]) & (y[2000:] <= high)).mean() == pytest.approx(0.9, abs=0.025)
    widths = high - low
    assert widths[x[2000:, 0] > 0.6].mean() > 2 * widths[x[2000:, 0] < 0.4].mean()


@pytest.mark.usefixtures("blank_figures")
@pytest.mark.parametrize("more", [{}, {"model.preset": "auto", "split.method": "kfold"}])
def test_a_run_publishes_sets_and_their_coverage(more):
    rows, labels = blobs(200, spread=2)
    pd.DataFrame(rows[:20] + 0.3).add_prefix("f").to_csv("new.csv", index=False)
    settings = {"data.path": write_table("t.csv", rows, labels), "predict.path": "new.csv"}
    study = full(settings | {"select.coverage": 0.9} | more)
    table = study.predictions
    sets = table.set.str.split(";")
    table["covered"] = [actual in of_row for actual, of_row in zip(table.actual, sets, strict=True)]
    scores = study.summary["coverage"]
    assert scores["coverage"] == pytest.approx(table.covered.mean())
    assert scores["coverage"] > 0.8
    assert scores["mean_size"] == pytest.approx(sets.map(len).mean())
    assert scores["per_class"]["c1"]["coverage"] == table.covered[table.actual == "c1"].mean()
    model = load_model("results/t")
    masks = model.predict_set(pd.read_csv("new.csv"))
    names = [";".join(np.array(model.classes)[mask]) for mask in masks]
    assert names == study.new_predictions.set.tolist()


def test_a_run_publishes_intervals():
    random = np.random.RandomState(0)
    rows = random.randn(300, 2)
    path = write_table("t.csv", rows, rows[:, 0] + random.randn(300))
    study = quick({"data.path": path, "select.coverage": 0.8})
    table = study.predictions
    assert table.predicted.between(table.low, table.high).all()
    scores = study.summary["coverage"]
    assert scores["coverage"] == table.actual.between(table.low, table.high).mean()
    assert scores["mean_size"] == pytest.approx((table.high - table.low).mean())


def test_too_few_rows_are_said_and_give_every_class():
    rows, labels = blobs(60)
    study = quick({"data.path": write_table("t.csv", rows, labels), "select.coverage": 0.99})
    assert "few_rows_for_coverage" in codes(study)
    assert set(study.predictions.set) == {"c0;c1;c2"}
    with pytest.warns(UserWarning, match="needs 9 rows or groups"):
        regressor = KNNRegressor(coverage=0.9).fit(rows, rows[:, 0], groups=np.arange(60) % 8)
    assert np.isinf(regressor.predict_interval(rows)).all()


def test_a_coverage_that_cannot_be_calibrated_stops():
    with pytest.raises(KnnlabError, match=r"cv\.folds is none"):
        quick({"select.coverage": 0.9, "cv.folds": "none", "model": {"k": 3, "weights": "uniform"}})
    with pytest.raises(KnnlabError, match=r"needs select\.coverage"):
        quick({"select.coverage_per_class": True})
    with pytest.raises(KnnlabError, match=r"select\.coverage"):
        quick({"select.coverage": 90})
    rows, labels = blobs()
    with pytest.raises(KnnlabError, match=r"select\.coverage is for predicting"):
        KNNClassifier(coverage=0.9).fit(rows, rows > 0)
    with pytest.raises(KnnlabError, match="needs a model with a coverage"):
        KNNClassifier().fit(rows, labels).predict_set(rows)
