"""Rows in memory keep their columns' names and types, whichever library holds them."""

import datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.datasets import load_iris

import knnlab
from helpers import performed
from knnlab import KNNClassifier, KnnlabError, load_model, nearest

IRIS, SPECIES = load_iris(return_X_y=True, as_frame=True)
LABELS = [0, 0, 1, 1]
NAN = np.nan
DATES = [datetime.date(1970, 1, 2), datetime.date(1970, 1, 4), None, datetime.date(1971, 1, 1)]
HOURS = pd.to_timedelta([12, 36, None, 6], unit="h")
LIBRARIES = {
    "pandas": lambda frame: frame,
    "pandas with Arrow types": lambda frame: pa.table(frame).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.from_pandas,
    "Arrow table": pa.table,
    "Arrow batch": pa.record_batch,
}
each_library = pytest.mark.parametrize("convert", LIBRARIES.values(), ids=LIBRARIES)


def fit(X, y=LABELS):
    return KNNClassifier(1, weights="uniform").fit(X, y)


def kinds_of(model):
    return {feature.name: feature.kind for feature in model.schema.features}


@pytest.fixture
def run(monkeypatch, blank_figures):
    """Return `knnlab.run`, with its steps done in this process."""
    monkeypatch.setattr(
        "knnlab.run_from_python.run_workflow", lambda config, *_: performed(config.model_dump())
    )
    return knnlab.run


@each_library
def test_columns_are_matched_by_name(convert):
    estimator = fit(convert(IRIS), SPECIES)
    reversed_iris = convert(IRIS.iloc[:, ::-1])
    estimator.save("model.npz")
    model = load_model("model.npz")
    assert model.features == list(estimator.feature_names_in_) == list(IRIS)
    assert model.predict(reversed_iris).tolist() == SPECIES.astype(str).tolist()
    assert nearest(convert(IRIS), reversed_iris, 1)[0].max() == 0
    with pytest.raises(ValueError, match="same order"):
        estimator.predict(reversed_iris)


def test_nearest_matches_columns_whose_names_are_integers():
    frame = pd.DataFrame(IRIS.to_numpy())
    distances, _ = nearest(frame, frame[[2, 0, 3, 1]], k=1)
    assert not distances.any()


def test_nearest_refuses_frames_with_other_columns():
    with pytest.raises(KnnlabError, match=r"queries has no column sepal.*to_numpy"):
        nearest(IRIS, IRIS.add_prefix("new "), 1)


def test_the_names_that_polars_makes_up_are_no_header():
    model = fit(IRIS.to_numpy(), SPECIES).model_
    assert model.predict(pl.DataFrame(IRIS.to_numpy())).tolist() == SPECIES.astype(str).tolist()


def test_a_lazy_frame_is_refused():
    with pytest.raises(KnnlabError, match="collect"):
        fit(pl.from_pandas(IRIS).lazy(), SPECIES)


@each_library
def test_each_column_keeps_its_type_beside_a_column_of_vectors(convert):
    frame = pd.DataFrame(
        {
            "vector": [[1.0, 2.0], [3.0, 4.0], None, [5.0, 6.0]],
            "ward": pd.Categorical(["1", "2", "1", "3"]),
            "zip": pd.array(["10", "20", "10", "20"], dtype="string"),
            "lit": [True, False, True, False],
            "day": DATES,
            "stay": HOURS,
        }
    )
    model = fit(convert(frame)).model_
    assert kinds_of(model) == {
        "vector_1": "number",
        "vector_2": "number",
        "ward": "category",
        "zip": "category",
        "lit": "category",
        "day": "date",
        "stay": "number",
    }
    expected = [[1, 2, 0, 0, 1, 1, 0.5], [3, 4, 1, 1, 0, 3, 1.5], [NAN, NAN, 0, 0, 1, NAN, NAN]]
    np.testing.assert_array_equal(model.fitted.rows[:3], expected)


def test_vectors_of_unequal_lengths_are_refused():
    with pytest.raises(KnnlabError, match="vectors of different shapes"):
        fit(pd.DataFrame({"vector": [[1, 2], [3, 4], [5, 6, 7], [8, 9]]}))


@pytest.mark.parametrize(
    "values",
    [
        pd.array([1.234, 2.345, None, 4.567], dtype="Float64"),
        pd.array([1.234, 2.345, None, 4.567], dtype="double[pyarrow]"),
        pd.arrays.SparseArray([1.234, 2.345, NAN, 4.567]),
        [Decimal("1.234"), Decimal("2.345"), None, Decimal("4.567")],
        np.array([1.234, 2.345, pd.NA, 4.567], dtype=object),
        [1.234, 2.345, "n/a", 4.567],
        [1.234, "2.345", None, 4.567],
        [1.234, "$2.345", None, 4.567],
    ],
    ids=["Float64", "Arrow", "sparse", "Decimal", "object", "with n/a", "with text", "with money"],
)
def test_a_comma_in_another_column_changes_no_number(values):
    pairs = pd.array(["1,2", "3,4"] * 2, dtype="string")  # pandas 2 would make them objects.
    model = fit(pd.DataFrame({"x": values, "count": 1, "pair": pairs})).model_
    np.testing.assert_array_equal(model.fitted.rows[:, 0], [1.234, 2.345, NAN, 4.567])
    assert not model.schema.decimal_marks


@pytest.mark.parametrize(
    "rows",
    [
        np.array([[1, 5], [2, pd.NA], [pd.NaT, 7], [4, 8]], dtype=object),
        [[1, 5], [2, pd.NA], [None, 7], [4, 8]],
        np.ma.masked_equal([[1, 5], [2, -9], [-9, 7], [4, 8]], -9),
        np.ma.masked_equal(np.array([[1, 5], [2, -9], [-9, 7], [4, 8]], dtype=object), -9),
        list(np.ma.masked_equal([[1, 5], [2, -9], [-9, 7], [4, 8]], -9)),
        np.genfromtxt(["1,5", "2,", ",7", "4,8"], "i8,i8", delimiter=",", usemask=True),
    ],
    ids=["objects", "lists", "masked", "masked objects", "masked rows", "masked fields"],
)
@pytest.mark.filterwarnings("ignore:X has feature names")
def test_missing_cells_of_an_array_are_missing_numbers(rows):
    expected = np.array([[1, 5], [2, NAN], [NAN, 7], [4, 8]])
    np.testing.assert_array_equal(fit(rows).model_.fitted.rows, expected)
    estimator = KNNClassifier(3, weights="inverse_square").fit(expected, LABELS)
    probabilities = estimator.predict_proba(expected)
    np.testing.assert_array_equal(estimator.predict_proba(rows), probabilities)
    np.testing.assert_array_equal(estimator.model_.predict_proba(rows), probabilities)


def test_masked_labels_are_refused():
    with pytest.raises(KnnlabError, match="missing labels"):
        fit(IRIS[:4], np.ma.masked_equal([0, 1, -9, 1], -9))


@pytest.mark.parametrize(
    ("rows", "days"),
    [
        ([[day] for day in DATES], [1, 3, NAN, 365]),
        (np.array(DATES, dtype="datetime64[D]")[:, None], [1, 3, NAN, 365]),
        (pd.DataFrame({"x": pd.PeriodIndex(DATES, freq="D")}), [1, 3, NAN, 365]),
        (
            pd.DataFrame({"x": pd.to_datetime(DATES).tz_localize("Etc/GMT+6")}),
            [1.25, 3.25, NAN, 365.25],
        ),
        (HOURS.to_numpy()[:, None], [0.5, 1.5, NAN, 0.25]),
        ([[stay] for stay in HOURS], [0.5, 1.5, NAN, 0.25]),
        ([[datetime.time(hour)] for hour in (0, 6, 12, 18)], [0, 0.25, 0.5, 0.75]),
    ],
    ids=["date", "datetime64", "period", "time zone", "timedelta64", "timedelta", "time"],
)
def test_dates_and_durations_are_days(rows, days):
    np.testing.assert_array_equal(fit(rows).model_.fitted.rows[:, 0], days)


def test_dates_and_durations_match_the_categories_that_spell_them():
    frame = pd.DataFrame({"day": DATES, "stay": HOURS}).dropna()
    model = fit(frame.map(str), ["a", "b", "c"]).model_
    assert model.predict(frame).tolist() == ["a", "b", "c"]


def test_dates_are_refused_where_training_had_numbers():
    with pytest.raises(KnnlabError, match="x holds dates, but held numbers"):
        fit(pd.DataFrame({"x": range(4)})).predict(pd.DataFrame({"x": DATES}))


def test_columns_may_differ_in_letter_case_alone():
    frame = pd.DataFrame({"x": [0, 0, 9, 9], "X": [9, 9, 0, 0]})
    fit(frame).save("model.npz")
    model = load_model("model.npz")
    assert model.predict(frame[["X", "x"]]).tolist() == ["0", "0", "1", "1"]
    with pytest.raises(KnnlabError, match="the column X is missing"):
        model.predict(frame[["x"]])
    with pytest.raises(KnnlabError, match="could be the column AB or Ab"):
        fit(pd.DataFrame({"ab": range(4)})).model_.predict(pd.DataFrame({"AB": [1], "Ab": [2]}))


def test_a_list_of_dicts_is_matched_by_key():
    estimator = fit(IRIS, SPECIES)
    records = IRIS.iloc[:, ::-1].to_dict("records")
    assert estimator.predict(records).tolist() == SPECIES.tolist()
    assert estimator.model_.predict(records).tolist() == SPECIES.astype(str).tolist()


def test_a_polars_series_holds_documents_or_labels():
    documents = pl.Series(["cats purr all day", "cats nap a lot", "dogs bark at us", "dogs dig it"])
    labels = pl.Series("animal", ["cat", "cat", "dog", "dog"], dtype=pl.Categorical)
    estimator = fit(documents, labels)
    assert estimator.model_.schema.label == "animal"
    assert estimator.predict(pl.Series(["dogs bark"])).tolist() == ["dog"]
    assert estimator.model_.predict(pl.Series(["cats nap"])).tolist() == ["cat"]


def test_a_run_takes_typed_columns_from_any_library(run):
    frame = pd.DataFrame(
        {
            "x": IRIS.iloc[:, 2].astype("Float64"),
            "X": IRIS.iloc[:, 3].astype(object).mask(IRIS.index == 3, pd.NA),
            "band": pd.qcut(IRIS.iloc[:, 0], 3),
            "stay": pd.to_timedelta(IRIS.iloc[:, 1], unit="D"),
            "rare": SPECIES == 2,
        }
    )
    plain = frame.assign(band=frame["band"].astype(str)).iloc[:, ::-1]
    study = run(
        frame,
        "rare",
        data={"test_path": pl.from_pandas(plain), "positive": 1},
        predict={"path": pa.table(plain.drop(columns="rare"))},
        model={"k": 1, "weights": "uniform"},
    )
    model = load_model("results/frame")
    assert kinds_of(model) == {"x": "number", "X": "number", "band": "category", "stay": "number"}
    assert model.fitted.rows[:, 3] == pytest.approx(IRIS.iloc[:, 1])
    assert study.summary["test"]["positive_class"] == "True"
    expected = frame["rare"].astype(str).tolist()
    assert study.predictions["predicted"].tolist() == expected
    assert study.new_predictions["predicted"].tolist() == expected
    assert model.predict(frame).tolist() == expected


def test_a_runs_data_sets_may_come_from_any_library(run):
    frame = IRIS.assign(label=SPECIES)
    datasets = {"polars": pl.from_pandas(frame), "arrow": {"path": pa.table(frame)}}
    study = run(datasets=datasets, name="both", model={"k": 1, "weights": "uniform"})
    assert study.datasets["polars"].summary["data"]["features"] == list(IRIS)
    assert len(list(Path("results/.frames").glob("*.parquet"))) == 1


def test_a_runs_floats_among_text_are_not_read_as_thousands(run):
    """A run saves such a column as text, which is read as numbers where training had numbers."""
    doses = [1.234, 2.345, 1, 4.125]
    training = pd.DataFrame({"dose": [*doses, 1234] * 4})
    training["label"] = [f"is {dose}" for dose in [*doses, 1234]] * 4
    new = pd.DataFrame({"dose": [1.234, 2.345, "<1", 4.125], "mass": ["0,5", "1,5", "2,5", "3,5"]})
    study = run(
        training,
        "label",
        data={"group": "none", "features": ["dose"]},
        predict={"path": new},
        model={"k": 1, "weights": "uniform"},
        cv={"folds": "none"},
    )
    assert study.new_predictions.predicted.tolist() == [f"is {dose}" for dose in doses]


def test_a_run_reads_a_column_of_mixed_types_as_the_estimator_does(run):
    doses = [1.234, 2.345, "<1", *(number + 0.125 for number in range(4, 21))]
    frame = pd.DataFrame({"dose": doses, "mass": ["0,5", "1,5"] * 10})
    with pytest.warns(UserWarning, match="bounds"):
        estimator = KNNClassifier(1).fit(frame, LABELS * 5)
    run(frame.assign(label=LABELS * 5), "label", model={"k": 1, "weights": "uniform"})
    for model in (estimator.model_, load_model("results/frame")):
        assert model.fitted.rows[:4, 0].tolist() == [1.234, 2.345, 1, 4.125]
