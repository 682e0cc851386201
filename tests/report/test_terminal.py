"""What the terminal says about generated data, new rows and a fixed k."""

from pathlib import Path

import numpy as np
import pytest

from helpers import SMALL, blobs, full, quick, write_table

pytestmark = pytest.mark.usefixtures("blank_figures")


def read_terminal(settings):
    name = full(settings).summary["name"]
    return " ".join(Path("results", name, "summary.txt").read_text(encoding="utf-8").split())


def test_generated_data_and_a_fixed_k_are_pointed_out():
    text = read_terminal(SMALL | {"model.k": 5})
    assert "120 rows of generated data" in text
    assert "still tuned model.weights (uniform or inverse_square)" in text
    assert "--set model.weights=uniform" in text
    assert "new_predictions.csv" not in text


def test_the_new_rows_predictions_are_named():
    file = write_table("t.csv", *blobs())
    text = read_terminal({"data.path": file, "predict.path": file})
    assert "results/t/new_predictions.csv" in text
    assert Path("results/t/new_predictions.csv").is_file()
    assert "generated" not in text


def test_the_generated_ones_of_several_data_sets_are_named():
    datasets = {"file": write_table("t.csv", *blobs()), "made": {"generate": {"per_class": 20}}}
    assert "The data of made was generated." in read_terminal({"datasets": datasets})


@pytest.mark.parametrize("model", [{"k": 5, "weights": "uniform"}, {"k": [3, 5]}, {"k": "sqrt"}])
def test_there_is_no_note_if_k_is_tuned_or_nothing_is(model):
    assert quick(SMALL | {"model": model}).summary["notes"] == []


def test_the_note_names_the_scaling_where_that_is_tuned_too():
    random = np.random.RandomState(0)
    rows = random.rand(90, 40) * (random.rand(90, 40) < 0.1)
    file = write_table("t.csv", rows, blobs()[1])
    (note,) = quick({"data.path": file, "model.k": 5}).summary["notes"]
    assert "--set model.weights=uniform --set model.scaling=zscore" in note
