"""Rows in time order, and rows that depend on their order without a time."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, load_iris, load_wine
from sklearn.model_selection import TimeSeriesSplit

from helpers import codes, full, knnlab, quick, shared
from knnlab import KNNClassifier, KnnlabError, load_study
from knnlab.config.gap import format_gap, make_gap, parse_gap

pytestmark = pytest.mark.usefixtures("blank_figures")
WALK = {"data.path": "walk.csv"}


def make_walk(n_rows=400, rows_per_day=1):
    """Whether a random walk is higher 15 rows later, which nothing can predict."""
    walk = pd.DataFrame(
        np.random.RandomState(0).randn(n_rows + 15, 3).cumsum(axis=0), columns=list("abc")
    )
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(n_rows) // rows_per_day, "D")
    rises = np.where(walk.a.shift(-15) > walk.a, "up", "down")[:n_rows]
    return walk[:n_rows].round(3).assign(date=dates, label=rises)


def save(table, name="walk.csv"):
    table.to_csv(name, index=False)
    return table.reset_index(drop=True)


def make_recordings():
    random = np.random.RandomState(0)
    rows = np.repeat(random.randn(50, 4), 6, axis=0) + 0.03 * random.randn(300, 4)
    return (
        pd.DataFrame(rows.round(3))
        .add_prefix("f")
        .assign(label=np.repeat(random.choice(["p", "q"], 50), 6))
    )


def check_order(study, times):
    """No split or fold is scored on a row that is not later than all that train before it."""
    for _, split in study.splits.assign(time=times[study.splits.row - 1].to_numpy()).groupby(
        "split"
    ):
        train = split[split.role == "train"]
        assert train.time.max() < split.time[split.role == "test"].min()
        periods = train.groupby(train.fold.fillna(0)).time
        assert (periods.max().to_numpy()[:-1] < periods.min().to_numpy()[1:]).all()


@pytest.mark.slow
def test_dated_serial_rows_keep_their_order_by_default_and_the_archive_is_confirmed():
    table = save(make_walk().sample(frac=1, random_state=0))
    assert "keep the order of “date”" in " ".join(knnlab("run", "walk.csv").output.split())
    study = load_study("results/walk")
    assert study.summary["data"]["time"] == {"column": "date", "automatic": True}
    assert study.summary["test"]["accuracy"] < 0.7
    check_order(study, table.date)
    assert "2020-01-01 to 2020-10-06" in Path("results/walk/report.html").read_text()
    knnlab("archive", "walk")
    knnlab("verify", *Path("results/archive").iterdir(), "--rerun")
    shuffled = quick(WALK | {"data.time": "none"})
    assert shuffled.summary["test"]["accuracy"] > 0.8
    assert "serial_rows" not in codes(shuffled)


@pytest.mark.parametrize(
    "settings",
    [
        {"split.method": "kfold", "split.folds": 3},
        {"split.method": "last", "data.label": "c", "model.estimate": "linear"},
        {"split.train_size": 0.5, "split.label_noise": 0.1},
        {"data.label_separator": "o", "select.cutoff": "tuned"},
    ],
    ids=str,
)
def test_no_model_trains_on_its_future_and_equal_times_stay_together(settings):
    table = save(make_walk(rows_per_day=7).sample(frac=1, random_state=0))
    study = quick(WALK | {"data.time": "date"} | settings)
    check_order(study, table.date)
    assert "date" not in study.summary["data"]["features"]


def test_the_estimator_makes_the_same_choice_with_time_series_split():
    table = save(make_walk())
    study = quick(WALK | {"data.time": "rows", "split.gap": 15})
    train = table[:265]
    model = KNNClassifier(cv=TimeSeriesSplit(5, gap=15)).fit(train[list("abc")], train.label)
    np.testing.assert_allclose(study.cv["mean"], model.cv_results_["mean_test_score"])
    assert study.predictions.predicted.tolist() == model.predict(table[280:][list("abc")]).tolist()


@pytest.mark.parametrize(
    ("settings", "first", "last"),
    [
        ({"split.gap": "2 weeks"}, 1, 266),
        ({"split.gap": 3}, 1, 277),
        ({"split.train_size": 100}, 181, 280),
    ],
)
def test_a_gap_drops_the_latest_training_rows_and_a_sample_the_earliest(settings, first, last):
    save(make_walk())
    splits = quick(WALK | {"data.time": "date"} | settings).splits
    assert splits.row[splits.role == "train"].tolist() == list(range(first, last + 1))


def test_later_rows_change_nothing_that_is_learnt():
    table = save(make_walk())
    expected = quick(WALK | {"data.time": "date", "model.transform": ["none", "nca"]}).cv
    table.loc[280:, ["a", "label"]] = [99.0, "up"]
    save(table)
    assert quick(WALK | {"data.time": "date", "model.transform": ["none", "nca"]}).cv.equals(
        expected
    )


@pytest.mark.parametrize(
    "settings", [{"split.method": "first"}, {"cv.folds": "loo"}, {"split.repeats": 2}], ids=str
)
def test_a_design_against_time_stops_if_the_time_was_set_and_else_is_scored_in_blocks(settings):
    save(make_walk())
    with pytest.raises(KnnlabError, match="cannot keep the time order"):
        quick(WALK | settings | {"data.time": "date"})
    study = quick(WALK | settings)
    assert study.summary["data"]["time"] is None
    assert "serial_rows" in codes(study)
    assert study.summary["test"]["blocked"]["value"] < 0.75


def test_a_test_file_must_follow_the_training_file():
    table = make_walk()
    save(table[:300], "early.csv")
    save(table[300:], "late.csv")
    assert quick({"data.path": "early.csv", "data.test_path": "late.csv"}).summary["data"]["time"]
    backwards = {"data.path": "late.csv", "data.test_path": "early.csv"}
    assert quick(backwards).summary["data"]["time"] is None
    with pytest.raises(KnnlabError, match="would train on their future"):
        quick(backwards | {"data.time": "date"})


def test_a_time_that_cannot_be_read_is_located():
    table = make_walk(rows_per_day=40)
    save(table.assign(date=table.date.dt.strftime("%d/%m/%Y")))
    with pytest.raises(KnnlabError, match="day or the month first"):
        quick(WALK | {"data.time": "date"})
    save(table.assign(date=table.date.where(table.index != 4)))
    with pytest.raises(KnnlabError, match=r"row 5.*cannot place its row"):
        quick(WALK | {"data.time": "date"})
    with pytest.raises(KnnlabError, match=r"split\.gap needs the rows' time"):
        quick(WALK | {"split.gap": 5})


def test_a_named_group_that_is_tested_does_not_train():
    save(make_walk().assign(visit=np.arange(400) // 25))
    splits = quick(
        WALK | {"data.time": "date", "data.group": "visit", "data.label": "label"}
    ).splits
    assert splits.row[splits.role == "train"].max() == 275


def test_variants_and_rivals_share_the_bases_periods_and_are_tested_in_blocks():
    save(make_walk(1200))
    study = full(WALK | {"rivals": "logistic", "ablation.variants": {"c": {"data.features": "c"}}})
    assert study.variants["c"].summary["data"]["time"] == study.summary["data"]["time"] is not None
    assert set(study.ablation.test[1:]) == {"paired_t"}


def test_recordings_get_the_score_in_blocks_which_is_that_of_unshuffled_splits():
    table = save(make_recordings())
    study = full(WALK)
    blocked = study.summary["test"]["blocked"]
    assert study.summary["test"]["accuracy"] > 0.95
    assert blocked["value"] < 0.75
    assert (
        f"in contiguous blocks it has accuracy {blocked['value']:.4f}" in study.provenance["answer"]
    )
    unshuffled = quick(WALK | {"split.shuffle": False})
    assert unshuffled.summary["test"]["score"] == blocked
    assert "serial_rows" not in codes(unshuffled)
    for label, rows in unshuffled.splits.groupby(table.label):
        assert rows.role.is_monotonic_decreasing, label
        assert rows.fold.dropna().is_monotonic_increasing, label
    save(table.assign(subject_id=np.arange(300) // 6)[["subject_id", *table]])
    assert "serial_rows" not in codes(quick(WALK))


def test_fixed_test_rows_take_no_part_in_the_detection():
    table = make_recordings()
    independent = table.assign(**{f"f{i}": np.random.RandomState(i).randn(300) for i in range(4)})
    save(pd.concat([independent, table]))
    assert "serial_rows" in codes(quick(WALK))
    assert "serial_rows" not in codes(
        quick(WALK | {"split.method": "last", "split.test_ratio": 0.5})
    )


def test_independent_rows_are_left_alone_whether_dated_or_sorted():
    walk = make_walk()
    tables = [load(as_frame=True).frame for load in (load_iris, load_wine, load_digits)]
    tables.append(walk.sample(frac=1, random_state=0).assign(date=walk.date.to_numpy()))
    for table in tables:
        save(table)
        data = quick(WALK | {"model.k": 1, "cv.folds": 2}).summary["data"]
        assert (data["time"], data["serial"]) == (None, False)


@pytest.mark.parametrize(
    ("name", "label"), [("titanic-train.csv", "Survived"), ("letter-recognition.data", "first")]
)
def test_real_tables_of_independent_rows_are_left_alone(name, label):
    settings = {"data.path": shared(name), "data.label": label, "model.k": 1, "cv.folds": 2}
    assert not quick(settings).summary["data"]["serial"]


def test_serial_dates_that_cannot_be_the_time_order_the_blocks_and_are_named_in_the_advice():
    table = make_walk()
    table.insert(0, "born", table.date.sample(frac=1, random_state=1).to_numpy())
    settings = WALK | {"split.repeats": 2, "model.k": 1}
    save(table)
    expected = quick(settings).summary["test"]["blocked"]
    save(table.sample(frac=1, random_state=0))
    summary = quick(settings).summary
    assert summary["test"]["blocked"] == expected
    assert "data.time=date" in str(summary["findings"])


def test_a_few_missing_dates_do_not_hide_serial_rows():
    table = make_walk().sample(frac=1, random_state=0)
    save(table.assign(date=table.date.where(table.index % 100 != 4)))
    summary = quick(WALK | {"model.k": 1}).summary
    assert (summary["data"]["time"], summary["data"]["serial"]) == (None, True)
    assert summary["test"]["blocked"]["value"] < 0.75


def test_a_sample_keeps_equal_times_together():
    save(make_walk(rows_per_day=7))
    splits = quick(WALK | {"data.time": "date", "split.train_size": 100}).splits
    assert splits.row[splits.role == "train"].tolist() == list(range(176, 281))


def test_none_with_a_blank_turns_the_time_off():
    save(make_walk())
    assert quick(WALK | {"data.time": " None", "model.k": 1}).summary["data"]["time"] is None


@pytest.mark.parametrize("gap", ["1 day", "2 hours", "90 minutes", "0.5 seconds", "3 rows"])
def test_the_methods_give_a_gap_in_a_natural_unit(gap):
    assert format_gap(make_gap(parse_gap(gap))) == gap


def test_the_answer_over_several_data_sets_names_those_with_serial_rows():
    save(make_walk())
    save(make_recordings(), "takes.csv")
    datasets = {"walk": {"path": "walk.csv"}, "takes": {"path": "takes.csv"}}
    study = full({"datasets": datasets, "model.k": 1, "cv.folds": 2})
    assert "In takes, consecutive rows are alike" in study.provenance["answer"]


def test_named_groups_that_span_all_periods_keep_their_usual_split():
    save(make_walk().assign(sensor=np.arange(400) % 10))
    study = quick(WALK | {"data.group": "sensor", "data.label": "label"})
    assert study.summary["data"]["time"] is None
    assert "serial_rows" in codes(study)
