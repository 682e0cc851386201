"""A second file is read as the first was."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers import blobs, full, quick, write_table
from knnlab import KnnlabError, load_model
from knnlab.io.readers import text_file
from knnlab.schema.columns import Schema
from tables import join_findings, list_labels, read, read_later

COMMAS = "mass\tlot\tkind\n1.428,68\t7\theavy\n1,27\t8\tlight\n"
POINTS = "mass\tlot\tkind\n1,428.68\t7\theavy\n1.27\t8\tlight\n"
FLAGS = "age,member,town,kind\n61,True,Ely,stays\n57,False,Ayr,leaves\n"


@pytest.mark.parametrize(
    ("first", "new", "values"),
    [
        (COMMAS, "mass\tlot\n1.250\t7\n", [1250, 7]),
        (COMMAS, "mass\tlot\n1,250\t1.000\n", [1.25, 1000]),
        (COMMAS, "mass\tlot\n1.25\t7\n", [1.25, 7]),
        (COMMAS, "mass\tlot\n1.250\t7.5\n", [1.25, 7.5]),
        (POINTS, "mass\tlot\n1,250\t7\n", [1250, 7]),
        (POINTS, "mass\tlot\n1.250\t7\n", [1.25, 7]),
        ("a\tb\tk\n0,5\t0.5\tx\n1,5\t1.5\ty\n", "a\tb\n1.250\t7.5\n", [1250, 7.5]),
    ],
)
@pytest.mark.parametrize("rows", [1, 400])
def test_a_column_keeps_its_decimal_mark_unless_the_file_contradicts_it(first, new, values, rows):
    header, line = new.splitlines(keepends=True)
    assert read_later(read(first), header + line * rows).tolist() == [values] * rows


def test_semicolons_may_bring_decimal_commas_so_the_run_asks():
    with pytest.raises(KnnlabError, match=r"data\.decimal"):
        read_later(read(POINTS), "mass;lot\n1,250;7\n")


def test_a_workbooks_stored_numbers_have_no_mark():
    pd.DataFrame({"mass": [1.234], "lot": [7]}).to_excel("new.xlsx", index=False)
    assert read_later(read(COMMAS), Path("new.xlsx")).tolist() == [[1.234, 7]]


@pytest.mark.parametrize("block", [500, text_file.BLOCK])
def test_a_mark_that_shows_only_far_down_decides_for_the_whole_file(block, monkeypatch):
    monkeypatch.setattr(text_file, "BLOCK", block)
    lines = [f"p\tq\t{1 + i % 9}.250\t{i}\t{'ab'[i % 2]}\n" for i in range(0, 1500, 3)]
    data = read("".join(lines) + "p\tq\t2.000\t0,5\ta\n")
    assert data.features.values[[0, -1], 2:].tolist() == [[1250, 0], [2000, 0.5]]


def test_true_and_false_are_one_and_zero():
    first = read(FLAGS)
    assert np.array_equal(
        read_later(first, "age,member,town\n61,1,Ely\n57,0.0,Ayr\n"), first.features.values
    )
    digits = read("x,on,k\n5,1,1\n6,0,0\n", test="x,on,k\n5,TRUE,True\n6,FALSE,False\n")
    assert (digits.features.values[2:, 1].tolist(), list_labels(digits)) == ([1, 0], ["1", "0"] * 2)


def test_a_column_without_one_known_value_stops_from_20_rows():
    first, header = read(FLAGS), "age,member,town\n"
    assert read_later(first, header + "61,True,E\n" * 19)[0].tolist() == [61, 1, 2]
    with pytest.raises(
        KnnlabError, match=r"town has none of the values.*E here, and Ayr, Ely there"
    ):
        read_later(first, header + "61,True,E\n" * 20)
    assert len(read_later(first, header + "61,True,\n" * 20)) == 20


def test_a_closing_full_stop_makes_no_other_class():
    data = read("x,k\n1,>50K\n2,<=50K\n", test="x,k\n1,>50K.\n2,<=50K.\n")
    assert list_labels(data) == [">50K", "<=50K"] * 2
    assert "«>50K.» as «>50K»" in join_findings(data, "merged_values")


def test_no_test_set_is_scored_whose_classes_are_all_unknown():
    with pytest.raises(KnnlabError, match=r"its classes \(hi, lo\).*\(high, low\)"):
        read("x,k\n1,high\n2,low\n", test="x,k\n1,hi\n2,lo\n")
    path = write_table("t.csv", blobs()[0], "a" * 32 + "b" * 31 + "c" * 27)
    with pytest.raises(KnnlabError, match="No test row is of a class"):
        quick({"data.path": path, "split.method": "last"})


def test_a_frame_with_the_models_names_is_matched_by_them():
    rows, labels = blobs(60, 2)
    frame = pd.DataFrame(rows * [1, 99], columns=["column_1", "column_2"])
    frame.assign(k=labels).to_csv("bare.csv", header=False, index=False)
    full({"data.path": "bare.csv"})
    model = load_model("results/bare")
    expected = model.predict_proba(frame.to_numpy())
    assert np.array_equal(model.predict_proba(frame[["column_2", "column_1"]]), expected)
    assert np.array_equal(model.predict_proba(frame.set_axis(["x", "y"], axis=1)), expected)
    assert Schema.from_json(asdict(model.schema)) == model.schema
