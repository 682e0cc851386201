"""Each figure and list shows what the results hold, and is left out where it would mislead."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from helpers import SMALL, blobs, codes, full, quick, shared, write_table
from knnlab.features.measurements import is_measurement
from page_text import read_page, words

FIXED = {"model.k": 1, "model.weights": "uniform"}


@pytest.fixture
def drawn(monkeypatch, blank_figures):
    """The figures that a run saves, by their names."""
    figures = {}

    def save(figure, path, **options):
        figures[Path(path).stem] = figure
        Image.new("L", (1, 1)).save(path)

    monkeypatch.setattr("matplotlib.figure.Figure.savefig", save)
    return figures


def read_legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def test_the_error_curve_is_that_of_the_model_with_its_cutoff(drawn):
    data = {"data.path": shared("Default.xlsx"), "data.label": "default", "select.cutoff": "tuned"}
    study = full(data | {"model.k": 21, "model.weights": "uniform"})
    error = 1 - study.summary["cv"]["scores"]["accuracy"]["mean"]
    _, validation, _ = drawn["errors"].axes[0].lines
    assert error > 0.08
    assert validation.get_ydata()[-1] == pytest.approx(error, abs=0.015)
    assert f"the final model in CV, {error:.4f}" in read_legend(drawn["errors"])


def test_the_error_curves_sample_keeps_a_class_that_recurs_at_its_step(drawn):
    labels = np.where(np.arange(4000) % 10 == 1, "rare", "usual")
    file = write_table("t.csv", np.random.RandomState(0).rand(4000), labels)
    model = {"model.k": 51, "model.weights": "uniform"}
    full(model | {"data.path": file, "split.method": "none", "split.shuffle": False})
    assert drawn["errors"].axes[0].lines[1].get_ydata()[-1] == pytest.approx(0.1)


def test_a_fixed_k_has_no_plot_of_one_point(drawn):
    full(SMALL | FIXED)
    assert "accuracy_curve" not in drawn
    assert len(drawn["errors"].axes[0].lines[0].get_xdata()) > 1
    assert words("curve").startswith("Cross-validation The settings were fixed.")


@pytest.mark.parametrize(("k", "is_shown"), [(1, False), (9, True)])
def test_top_5_accuracy_needs_five_neighbours(k, is_shown, drawn):
    study = full(SMALL | FIXED | {"generate.classes": 7, "model.k": k})
    assert "top_5_accuracy" in study.summary["test"]
    assert ("top-5" in words("confusion")) == is_shown
    assert ("top-5" in Path("results/demo/summary.txt").read_text()) == is_shown


def test_the_most_confused_classes_were_all_confused(drawn):
    classes = np.repeat(np.arange(40), 10)
    x = 100.0 * classes + np.random.RandomState(0).rand(400)
    labels = [f"c{label}" for label in classes]
    full(FIXED | {"data.path": write_table("t.csv", x, labels)})
    assert "confusion" not in drawn
    x[classes == 39] -= 100
    full(FIXED | {"data.path": write_table("t.csv", x, labels)})
    axes = drawn["confusion"].axes[0]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["c38", "c39"]


def test_the_roc_curve_has_a_band_and_the_area_that_the_text_gives(drawn):
    study = full(SMALL | {"generate.classes": 2, "generate.noise": 5, "split.method": "kfold"})
    binary = study.summary["test"]["binary"]
    axes = drawn["roc"].axes[0]
    x, y = axes.lines[0].get_data()
    area = np.diff(x) @ (y[1:] + y[:-1]) / 2
    assert area == pytest.approx(binary["roc_auc"]["value"], abs=1e-3)
    (band,) = axes.collections[0].get_paths()
    assert band.contains_point((0.2, np.interp(0.2, x, y) - 0.05))
    assert not band.contains_point((0.95, 0.05))
    for figure, score in (
        ("roc", "roc_auc"),
        ("precision_recall", "average_precision"),
        ("calibration", "brier"),
    ):
        value = f"{binary[score]['value']:.4f}"
        assert read_legend(drawn[figure])[0].endswith(value)
        assert value in words("positives")


def test_the_features_of_the_final_model_and_of_the_folds_are_listed(drawn):
    rows, labels = blobs(60, 12, classes=2, spread=4)
    model = {"model.transform": "top_features", "model.dimensions": 3}
    table = full(FIXED | model | {"data.path": write_table("t.csv", rows, labels)}).importance
    used = table[table.in_final_model]
    assert set(used.feature) == {f"f{i}" for i in np.load("results/t/model.npz")["map_columns"]}
    assert (set(table.folds), table.folds_selected.sum()) == ({5}, 15)
    assert ((table.folds_selected == 0) == (table.importance == 0)).all()
    text = words("learnt", "t")
    assert "uses 3 of the 12 features" in text
    assert " ".join(f"{row.feature} ({row.folds_selected})" for row in used.itertuples()) in text


def test_the_final_models_terms_are_found_although_a_test_file_adds_others(drawn):
    for name, extra in (("t", "middle"), ("u", "aardvark")):
        texts = [f"{extra} {('good', 'bad')[i % 2]} n{i}" for i in range(20)]
        pd.DataFrame({"text": texts, "label": list("ab") * 10}).to_csv(f"{name}.csv", index=False)
    data = {"path": "u.csv", "test_path": "t.csv", "text": "text"}
    model = {"model.transform": "top_features", "model.dimensions": 2}
    table = full(FIXED | model | {"data": data}).importance
    assert set(table[table.in_final_model].feature) == {"good", "bad"}


def test_the_importance_of_pixels_is_drawn_in_their_places(drawn):
    random = np.random.RandomState(0)
    for number in range(20):
        pixels = random.randint(0, 99, (4, 6), dtype=np.uint8)
        pixels[1, 4] = 250 * (number % 2)
        folder = Path("shapes", "ab"[number % 2])
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / f"{number}.png")
    full(FIXED | {"data.path": "shapes", "model.transform": "top_features", "model.dimensions": 1})
    image = drawn["importance"].axes[0].images[0].get_array()
    assert image.shape == (4, 6)
    assert np.argwhere(~image.mask).tolist() == [[1, 4]]


@pytest.mark.parametrize(("window", "is_warped"), [(0, False), (0.2, True)])
def test_matched_points_are_mentioned_only_if_series_are_warped(window, is_warped, drawn):
    file = write_table("t.csv", np.random.RandomState(0).randn(40, 20), "ab" * 20)
    model = {"model.metric": "dtw", "model.window": window}
    full(FIXED | model | {"data.path": file, "data.series": True})
    assert ("the warping matched" in words("mistakes", "t")) == is_warped
    assert ('class="matches" d="M' in read_page("t")) == is_warped


def test_the_most_useful_feature_is_not_taken_for_an_identifier():
    assert "possible_identifier" not in codes(quick({"data.path": shared("dating.txt")}))


def test_serial_numbers_that_were_given_out_class_by_class_are_no_measurement():
    random = np.random.RandomState(0)
    y = np.repeat([0, 1, 2], 100)
    rising = np.sort(random.choice(10**6, 300, replace=False)).astype(float)
    order = random.permutation(300)
    assert is_measurement(rising[order], y[order])
    assert not is_measurement(rising, y)
    assert not is_measurement(order.astype(float), y[order])
    assert not is_measurement(rising[order], y)
