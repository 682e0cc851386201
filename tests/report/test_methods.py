"""The methods and the answer agree with the saved model and with the summary."""

import math
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers import SMALL, blobs, full, write_table
from page_text import words
from report_kinds import make_time_order

pytestmark = pytest.mark.usefixtures("blank_figures")
FIXED = {"model.k": 3, "model.weights": "uniform", "cv.folds": 2}


def write_wide_table(n_features, n_constant=0):
    rows, labels = blobs(60, n_features, classes=2)
    rows[:, :n_constant] = 1
    return {"data.path": write_table("t.csv", rows, labels)}


@pytest.mark.parametrize("transform", ["nca_diagonal", "nca_piecewise"])
@pytest.mark.slow
def test_the_filter_before_a_transform_is_that_of_the_saved_model(transform):
    full(FIXED | write_wide_table(130) | {"model.transform": transform})
    n_kept = len(np.unique(np.load("results/t/model.npz")["map_columns"]))
    assert f"kept the {n_kept} of 130 columns with the highest ANOVA F" in words("methods", "t")


def test_the_pca_before_a_transform_is_named():
    full(FIXED | write_wide_table(130) | {"model.transform": "lda"})
    assert "130 columns were reduced to at most 100 principal" in words("methods", "t")


@pytest.mark.parametrize("transform", ["lda", "nca_diagonal"])
def test_a_table_that_is_wide_only_by_constant_columns_is_not_narrowed(transform):
    full(FIXED | write_wide_table(105, n_constant=10) | {"model.transform": transform})
    assert "Before the transform" not in words("methods", "t")


def test_a_regression_filters_by_correlation():
    rows = np.random.RandomState(0).randn(80, 60)
    file = write_table("t.csv", rows, rows[:, 0] + rows[:, 1])
    full(FIXED | {"data.path": file, "model.transform": "gradient_diagonal"})
    assert "kept the 48 of 60 columns that correlate most" in words("methods", "t")


def test_a_candidate_that_is_taken_again_is_counted_once():
    settings = {"generate.noise": 0.1, "model.metric": ["euclidean", "manhattan"]}
    study = full(SMALL | settings | {"select.blend": 4})
    assert study.summary["blend"] == [study.summary["selected"]] * 4
    assert "so the final model is no ensemble" in words("methods")
    assert "ensemble members" not in words("methods")


def test_members_that_keep_every_dimension_are_said_to_be_one_model(monkeypatch):
    monkeypatch.setattr(
        "knnlab.model_selection.selection._select_members", lambda predictions, *_: [*predictions]
    )
    model = {"model.transform": ["none", "pca", "top_features"], "model.dimensions": 2}
    full(SMALL | FIXED | model | {"select.blend": 3})
    assert "averaged 3 ensemble members" in words("methods")
    assert "They amount to one model" in words("methods")


@pytest.mark.parametrize(
    "model",
    [
        {"transform": ["none", "pca", "lda"], "dimensions": [1, 2]},
        {"weights": ["uniform", "softmax"], "temperature": [0.1, 1]},
        {"metric": ["euclidean", "minkowski"], "p": [1.5, 3], "scaling": ["none", "zscore"]},
    ],
)
@pytest.mark.slow
def test_the_listed_grid_multiplies_to_the_number_of_candidates(model):
    study = full(SMALL | {"model": model | {"k": [1, 3]}})
    n_candidates, grid = re.search(r"Among (\d+) candidates \((.*?)\),", words("methods")).groups()
    product, *lists = grid.split("; ")
    sizes = [len(values.split(", ")) for values in lists]
    assert product == " × ".join(map(str, sizes))
    assert math.prod(sizes) == int(n_candidates) == len(study.cv)


def test_each_variant_has_its_settings_and_its_own_test():
    variants = {"plain": {"model.k": 1}, "noisy": {"split.label_noise": 0.2}}
    study = full(SMALL | FIXED | {"ablation.variants": variants})
    methods = words("methods")
    assert study.ablation.test.tolist() == ["none", "mcnemar", "paired_t"]
    assert "as configured, with model.k=3, split.label_noise=0." in methods
    assert "“plain” (model.k=1), “noisy” (split.label_noise=0.2)" in methods
    assert re.search(r"For “plain”, [^.]* by McNemar's exact test\.", methods)
    assert re.search(r"For “noisy”, [^.]* by a paired t-test", methods)
    assert "given another class's label" in methods


@pytest.mark.parametrize(("terms", "is_unspaced"), [(("good", "bad"), False), ("好坏", True)])
def test_scripts_without_spaces_are_mentioned_only_for_such_text(terms, is_unspaced):
    texts = [f"this is a {terms[i % 2]} thing, number {i}" for i in range(40)]
    pd.DataFrame({"text": texts, "label": list("ab") * 20}).to_csv("t.csv", index=False)
    full(FIXED | {"data.path": "t.csv", "data.text": "text"})
    assert ("scripts without spaces" in words("methods", "t")) == is_unspaced


def test_editing_and_the_refit_have_the_numbers_of_the_summary_and_the_model():
    study = full(SMALL | FIXED | {"model.editing": "wilson"})
    n_removed = sum(study.summary["editing"]["removed"].values())
    n_kept = len(np.load("results/demo/model.npz")["labels"])
    assert f"removed {n_removed} of the 84 training rows" in words("methods")
    assert f"on all 120 rows, the test rows included. Editing kept {n_kept} " in words("methods")
    assert "fitted to all 120 rows" in words("answer")


def test_the_score_that_gives_the_verdict_and_the_costs_are_stated():
    rows, labels = blobs(400, classes=8)
    file = write_table("t.csv", rows, np.where(labels == "c0", "yes", "no"))
    costs = {"false_negative": 20, "false_positive": 1}
    test = full({"data.path": file, "select.costs": costs}).summary["test"]
    for section in ("answer", "methods"):
        text = words(section, "t")
        assert re.search(rf"balanced accuracy [^.]*{test['balanced']['value']:.4f} \(95%", text)
        assert "Missing a “yes” costs 20, and a false alarm 1." in text
        assert f"The cost per test row is {test['binary']['cost']['value']:.4f}." in text


def test_the_outcome_of_an_ablation_has_its_size():
    settings = {"generate.features": 3, "ablation.variants": {"blind": {"data.features": "x3"}}}
    row = full(FIXED | settings).ablation.iloc[1]
    for section in ("answer", "methods"):
        assert (
            f"significant loss against the base is that of “blind”: {row.difference:+.4f} in "
            f"accuracy (95% interval {row.low:+.4f} to {row.high:+.4f})"
        ) in words(section)


@pytest.mark.parametrize("kind", ["vary", "across"])
@pytest.mark.slow
def test_the_outcome_of_a_learning_curve_has_its_ends(kind):
    study = full(SMALL | FIXED | {f"ablation.{kind}": {"split.train_size": [12, 40, 1.0]}})
    first, *_, last = study.ablation.sort_values("training_rows").score
    sentence = (
        f"From 12 to 84 training rows, the base's accuracy goes from {first:.4f} to {last:.4f}"
    )
    assert sentence in words("answer")


def test_untested_conditions_have_their_range():
    scores = full(SMALL | FIXED | {"ablation.across": {"generate.noise": [1, 5]}}).ablation.score
    assert f"ranges from {scores.min():.4f} (“base, generate.noise=5”)" in words("answer")


@pytest.mark.slow
def test_a_gain_on_every_one_of_few_data_sets_is_given_and_tabulated_for_a_paper():
    datasets = {name: {"generate": {"seed": seed}} for seed, name in enumerate("abc")}
    settings = {"generate.scales": [1, 1000], "model.scaling": "none", "split.repeats": 3}
    ablation = {"ablation.vary": {"model.scaling": ["zscore"]}}
    study = full(SMALL | FIXED | settings | ablation | {"datasets": datasets, "name": "study"})
    gain = study.ablation.query("variant != 'base'").difference.mean()
    assert study.ranks.mean_gain.tolist() == pytest.approx([0, gain])
    answer = words("answer", "study")
    assert f"on 3 of the 3 and loses on 0, with a mean gain of {gain:+.4f}." in answer
    assert "is not significant here" in answer
    assert "p-values are corrected but the intervals are not" in words("ablation", "study")

    accuracies = [split["accuracy"] for split in study.datasets["a"].summary["splits"]]
    cell = f"{np.mean(accuracies):.4f} ± {np.std(accuracies, ddof=1):.4f}"
    lines = Path("results/study/ablation.tex").read_text().splitlines()
    table = [line.removesuffix(r" \\").split(" & ") for line in lines if " & " in line]
    assert [row[0] for row in table] == ["Data set", "a", "b", "c", "Mean rank"]
    assert table[0][1:] == ["kNN (base)", "Scaling = zscore"]
    assert table[1][1] == cell.replace("±", r"$\pm$")
    assert table[-1][1:] == ["2.00", r"\textbf{1.00}"]
    assert cell in words("ablation", "study")
    assert "Mean rank2.001.00" in words("ablation", "study")


@pytest.mark.slow
def test_many_methods_continue_in_further_tables_with_every_score():
    datasets = {name: {"generate": {"seed": seed}} for seed, name in enumerate("ab")}
    ablation = {"ablation.vary": {"model.k": [1, 5, 7, 9, 11]}, "split.repeats": 2}
    study = full(SMALL | FIXED | ablation | {"datasets": datasets, "name": "study"})
    text = Path("results/study/ablation.tex").read_text()
    assert text.count(r"\begin{table}") == text.count("Mean rank") == 2
    assert all(
        rf"{row.score:.4f} $\pm$ {row.score_sd:.4f}" in text for row in study.ablation.itertuples()
    )


def test_the_column_of_times_is_not_said_to_be_left_out():
    full(make_time_order())
    assert "kept the order of “t0”" in words("methods", "t")
    assert "left out" not in words("methods", "t")
