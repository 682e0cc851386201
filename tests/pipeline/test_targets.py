"""Regression and several labels, through whole runs."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from helpers import codes, full, knnlab, quick, shared, snakemake, summary, write_config
from knnlab import KnnlabError, load_study
from knnlab.cli.past_runs import show_history

pytestmark = pytest.mark.usefixtures("blank_figures")
NUMBERS = {"data.task": "regression", "generate.per_class": 40}
LABELS = {"data.task": "multilabel", "generate.per_class": 40}


@pytest.mark.parametrize(
    ("k", "weights", "expected"),
    [(3, "uniform", (1.36291, 1.00833, 0.92816)), (5, "inverse", (1.20398, 0.82890, 0.94394))],
)
def test_advertising_has_its_right_values(k, weights, expected):
    settings = {"data.path": shared("Advertising.csv"), "model": {"k": k, "weights": weights}}
    test = quick(settings | {"split.method": "last"}).summary["test"]
    assert (test["rmse"], test["mae"], test["r2"]) == pytest.approx(expected, abs=1e-5)
    if k == 3:
        study = quick(settings | {"split.method": "none", "cv.folds": "loo"})
        assert study.summary["cv"]["mean"] == pytest.approx(1.29677, abs=1e-5)


@pytest.mark.parametrize(
    ("name", "hamming_loss", "micro_f1", "n_correct"),
    [("emotions", 210 / 1068, 0.67692, 54), ("yeast", 2011 / 10150, 0.64676, 137)],
)
def test_mulans_tables_have_their_right_values(name, hamming_loss, micro_f1, n_correct):
    settings = {"split.method": "last", "model": {"k": 9, "weights": "uniform"}}
    test = quick(settings | {"data.path": shared(f"{name}.arff.gz")}).summary["test"]
    assert test["hamming_loss"] == pytest.approx(hamming_loss)
    assert test["micro_f1"] == pytest.approx(micro_f1, abs=1e-5)
    assert test["correct"] == n_correct


@pytest.mark.slow
def test_a_regression_runs_predicts_explains_and_is_confirmed():
    x = np.random.RandomState(0).rand(120).round(4)
    pd.DataFrame({"area": x, "price": (3e5 * x**2 + 1e4 * np.cos(999 * x)).round()}).to_csv(
        "h.csv", index=False
    )
    Path("new.csv").write_text("area\n0.5\n")
    output = knnlab("run", "h.csv", "--auto", "--set", "predict.path=new.csv").output
    assert "price, a number (regression)" in output
    study = load_study("results/h")
    assert study.summary["data"]["task"] == "regression"
    assert list(study.summary["rivals"]) == ["linear", "forest", "boosting"]
    assert {"predicted", "residuals", "errors", "fitted_curves"} <= set(study.figures)
    actual, predicted = study.predictions.actual, study.predictions.predicted
    assert study.summary["test"]["r2"] == pytest.approx(metrics.r2_score(actual, predicted))
    assert study.mistakes.error.abs().is_monotonic_decreasing
    assert "Largest errors" in Path("results/h/report.html").read_text()

    new = pd.read_csv(io.StringIO(knnlab("predict", "results/h", "new.csv").stdout))
    assert new.predicted[0] == study.new_predictions.predicted[0] == pytest.approx(75e3, rel=0.15)
    assert "weight" in knnlab("predict", "results/h", "new.csv", "--explain").stdout
    knnlab("archive", "h")
    (archive,) = Path("results/archive").iterdir()
    knnlab("verify", archive, "--rerun")


@pytest.mark.slow
def test_several_labels_run_through_snakemake_and_agree_with_their_table():
    write_config(LABELS | {"select.cutoff": "tuned", "rivals": ["logistic", "forest"]})
    snakemake()
    study = load_study("results/demo")
    assert summary()["data"]["classes"] == ["1", "2", "3"]
    table = study.predictions
    actual, predicted = (table[name].str.get_dummies(";") for name in ("actual", "predicted"))
    probabilities = table[["p_1", "p_2", "p_3"]].to_numpy()
    assert np.array_equal(predicted, probabilities >= study.summary["cutoff"])
    test = study.summary["test"]
    assert test["macro_f1"] == pytest.approx(metrics.f1_score(actual, predicted, average="macro"))
    assert test["per_class"]["2"]["support"] == actual["2"].sum()
    Path("new.csv").write_text("x1,x2\n1.5,2.5\n")
    assert "Row 1: 1 (" in knnlab("predict", "results/demo", "new.csv", "--explain").stdout


def test_an_ablation_knows_that_a_lower_error_is_better():
    variants = {"blind": {"data.drop": "x1"}, "planes": {"model.estimate": "linear"}}
    ablation = {"variants": variants, "across": {"split.train_size": [0.8, 1]}}
    study = full(NUMBERS | {"split.method": "kfold", "ablation": ablation})
    blind = study.ablation[study.ablation.variant == "blind"]
    assert (blind.low > 0).all()
    assert "worse" in Path("results/demo/summary.txt").read_text()


def test_data_sets_with_other_units_and_tasks_are_ranked_each_in_its_own_direction():
    random = np.random.RandomState(0)
    datasets = {}
    for name, scale in {"cents": 1e6, "tonnes": 1e-6, "classes": None}.items():
        frame = pd.DataFrame(random.randn(90, 2), columns=["a", "b"])
        frame["y"] = frame.a + frame.b > 0 if scale is None else scale * (frame.a + frame.b)
        frame.to_csv(f"{name}.csv", index=False)
        datasets[name] = f"{name}.csv"
    study = full({"datasets": datasets, "ablation.variants": {"blind": {"data.drop": "a"}}})
    assert study.ranks.set_index("variant").losses["blind"] == 3
    assert "0.0000" not in Path("results/study/datasets/tonnes/summary.txt").read_text()


def test_a_feature_that_determines_the_number_is_reported():
    frame = pd.DataFrame(np.random.RandomState(0).rand(200, 2), columns=["a", "b"])
    frame.assign(price=frame.a + frame.b).to_csv("t.csv", index=False)
    assert "leaky_feature" not in codes(quick({"data.path": "t.csv"}))
    frame.assign(log=frame.a + frame.b, price=np.exp(frame.a + frame.b)).to_csv(
        "t.csv", index=False
    )
    assert "leaky_feature" in codes(quick({"data.path": "t.csv"}))


def test_each_decile_of_the_numbers_gives_its_share_of_the_test_rows():
    y = np.random.RandomState(0).lognormal(size=200)
    pd.DataFrame({"x": np.cos(y), "y": y}).to_csv("t.csv", index=False)
    tested = quick({"data.path": "t.csv"}).predictions.actual
    assert np.histogram(tested, np.quantile(y, np.linspace(0, 1, 11)))[0].tolist() == [6] * 10


@pytest.mark.parametrize(
    "settings",
    [
        NUMBERS | {"model.editing": "wilson"},
        NUMBERS | {"model.transform": "nca"},
        NUMBERS | {"select.cutoff": 0.3},
        NUMBERS | {"split.label_noise": 0.1},
        NUMBERS | {"rivals": "logistic"},
        LABELS | {"select.score": "roc_auc"},
        LABELS | {"model.priors": "uniform"},
        {"model.estimate": "median"},
        {"select.score": "rmse"},
    ],
    ids=str,
)
def test_a_key_for_another_task_stops_the_run(settings):
    with pytest.raises(KnnlabError, match=r"is for predicting .* but this run predicts"):
        quick(settings)


def test_boosting_is_a_rival_for_classes():
    study = full({"generate.per_class": 40, "rivals": "boosting"})
    assert study.summary["rivals"]["boosting"]["score"] > 0.9


def test_the_history_lists_a_regression(capsys):
    study = full(NUMBERS | {"model": {"k": 9, "estimate": "median"}})
    show_history()
    output = capsys.readouterr().out
    assert output.rstrip().endswith("estimate=median")
    assert f" {study.summary['test']['rmse']:#.4g} test rmse" in output


def test_a_study_of_regressions_has_no_column_of_classes():
    table = pd.DataFrame(np.random.RandomState(0).rand(40, 2), columns=["x", "y"])
    table.to_csv("t.csv", index=False)
    datasets = {label: {"path": "t.csv", "label": label} for label in table}
    full({"name": "both", "datasets": datasets, "model.k": 3})
    assert "rows  features  k" in Path("results/both/summary.txt").read_text()


@pytest.mark.parametrize("settings", [NUMBERS, LABELS], ids=["numbers", "labels"])
def test_rounding_in_small_strata_does_not_add_up(settings):
    assert quick(settings).summary["test"]["rows"] == 36  # Of 120.
