"""Which task a file stands for, and the forms in which several labels come."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes

from helpers import config_of, shared
from knnlab import KnnlabError
from knnlab.diagnostics.describe import list_findings
from knnlab.run_from_python import _save_frame
from tables import join_findings, read, read_later

RANDOM = np.random.RandomState(0)
FEATURES = pd.DataFrame(RANDOM.rand(40, 2).round(3), columns=["a", "b"])
PRICES = (100 * RANDOM.rand(40)).round(2)
SETS = [["x", "z"], ["y"], [], ["x", "y", "z"], ["z"]] * 8
INDICATORS = pd.DataFrame([{name: int(name in labels) for name in "xyz"} for labels in SETS])


def to_csv(*frames, **columns):
    return pd.concat(frames, axis=1).assign(**columns).to_csv(index=False)


def list_sets(data):
    classes = data.schema.classes
    return [[classes[i] for i in data.label_sets.list_labels(code)] for code in data.rows.labels]


def test_a_measurement_is_a_regression_whether_it_is_named_or_last():
    for keys in ({}, {"label": "price"}):
        data = read(to_csv(FEATURES, price=PRICES), **keys)
        assert data.schema.task == "regression"
        assert data.rows.labels.tolist() == PRICES.tolist()


def test_scattered_whole_numbers_are_a_measurement():
    assert read(load_diabetes(as_frame=True).frame.to_csv(index=False)).schema.task == "regression"


def test_grades_stay_classes_unless_the_task_is_set():
    content = to_csv(FEATURES, grade=np.arange(40) % 6)
    assert read(content).schema.task == "classification"
    assert read(content, task="regression").rows.labels.tolist() == (np.arange(40) % 6).tolist()


def test_many_numbers_without_gaps_stay_classes_with_a_finding():
    rings = np.r_[np.arange(25), np.arange(75) % 10]
    data = read(pd.DataFrame({"size": RANDOM.rand(100), "rings": rings}).to_csv(index=False))
    assert [finding.code for finding in list_findings(data, [], [])] == ["numbers_as_classes"]


def test_a_first_column_that_may_be_the_class_is_asked_about():
    first = pd.DataFrame({"id": range(40), "kind": ["ash", "oak"] * 20})
    with pytest.raises(KnnlabError, match="kind to classify, or to price for a regression"):
        read(to_csv(first, FEATURES, price=PRICES))
    with pytest.raises(KnnlabError, match="column_1 to classify"):
        read(Path(shared("wine.data")))


def test_a_last_column_that_counts_the_rows_is_no_regression():
    with pytest.raises(KnnlabError, match=r"Set data\.label"):
        read(to_csv(FEATURES, number=range(40)))


def test_numbers_are_read_as_features_are():
    frame = FEATURES.assign(price=PRICES)
    frame.loc[[1, 2], "price"] = [np.nan, -999]
    data = read(frame.to_csv(index=False, sep=";", decimal=","), missing=["-999"])
    assert data.rows.labels.tolist() == np.delete(PRICES, [1, 2]).tolist()
    assert "2 rows without a label" in join_findings(data, "unlabelled_rows")


@pytest.mark.parametrize(
    ("cell", "problem"), [("dear", "not a number"), ("<5", "only a bound"), ("inf", "infinite")]
)
def test_a_label_that_is_no_number_is_located(cell, problem):
    with pytest.raises(KnnlabError, match=f"row 1.*column price.*{problem}"):
        read(to_csv(FEATURES, price=[cell, *PRICES[1:]]), label="price")


def test_an_index_in_front_of_new_rows_does_not_pass_for_a_feature():
    data = read(to_csv(FEATURES, price=PRICES))
    assert np.allclose(read_later(data, FEATURES.to_csv(header=False)), FEATURES)


def make_arff(relation, frame):
    types = {name: "{0,1}" if name in "xyz" else "numeric" for name in frame}
    attributes = "".join(f"@attribute {name} {kind}\n" for name, kind in types.items())
    return f"@relation {relation}\n{attributes}@data\n{frame.to_csv(index=False, header=False)}"


RECORDS = FEATURES.assign(tags=SETS).to_dict("records")
FORMS = {
    "a list": (to_csv(FEATURES, INDICATORS), {"label": ["z", "x", "y"]}),
    "a range": (to_csv(FEATURES, INDICATORS), {"label": "3:5"}),
    "the task alone": (to_csv(FEATURES, INDICATORS), {"task": "multilabel"}),
    "true and false": (to_csv(FEATURES, INDICATORS > 0), {"label": "3:5"}),
    "a separator": (to_csv(FEATURES, tags=["| ".join(s) for s in SETS]), {"label_separator": "|"}),
    "pandas' lists": (to_csv(FEATURES, tags=SETS), {}),
    "NumPy's lists": (to_csv(FEATURES, tags=[str(np.array(s)) for s in SETS]), {}),
    "tuples": (to_csv(FEATURES, tags=list(map(tuple, SETS))), {"label_separator": ","}),
    "lists without quotes": (
        to_csv(FEATURES, tags=[f"[{', '.join(s)}]" for s in SETS]),
        {"label_separator": ","},
    ),
    "JSON": ("\n".join(map(json.dumps, RECORDS)), {"name": "t.jsonl"}),
    "MEKA, first": (make_arff("'m: -C 3'", INDICATORS.join(FEATURES)), {"name": "t.arff"}),
    "MEKA, last": (make_arff("'m: -C -3 -split 9'", FEATURES.join(INDICATORS)), {"name": "t.arff"}),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_labels(form):
    content, keys = FORMS[form]
    data = read(content, **keys)
    assert (data.schema.task, data.schema.names) == ("multilabel", ["a", "b"])
    assert list_sets(data) == SETS


def test_libsvm_rows_may_have_several_labels_or_none():
    data = read(" 1:0.1\n1,3 1:0.5 2:1\n2 2:0.25\n" * 4, name="t.svm")
    assert list_sets(data) == [[], ["1", "3"], ["2"]] * 4


def test_fasttext_labels_are_no_words_and_a_line_without_one_is_unlabelled():
    lines = "__label__a __label__b red fish\n__label__b blue fish\nno fish\n__label__a old fish\n"
    data = read(lines, name="t.txt")
    assert list_sets(data) == [["a", "b"], ["b"], ["a"]]
    assert not any("label" in term for term in data.schema.terms)


def test_mulans_xml_names_the_labels_for_a_training_file_too():
    Path("m-train.arff").write_text(make_arff("m", FEATURES.join(INDICATORS)))
    labels = '<label name="x"><label name="z"/></label><label name="y"/>'
    Path("m.xml").write_text(
        f'<labels xmlns="http://mulan.sourceforge.net/labels">{labels}</labels>'
    )
    assert config_of({"data.path": "m-train.arff"}).data.label == ["x", "z", "y"]
    assert config_of({"data.path": "m-train.arff", "data.label": "x"}).data.label == ["x"]


def test_a_table_that_ends_in_three_indicators_asks_unless_something_settles_it():
    with pytest.raises(KnnlabError, match=r"data\.label: 3:5.*data\.label: z"):
        read(to_csv(FEATURES, INDICATORS))
    for content in (
        to_csv(FEATURES, INDICATORS[["y", "z"]]),
        to_csv(FEATURES, INDICATORS.rename(columns={"z": "target"})),
        to_csv(pd.DataFrame({"smokes": np.arange(40) % 2}), FEATURES, INDICATORS),
    ):
        assert read(content).schema.classes == ["0", "1"]


def test_one_label_in_each_row_is_a_class_and_a_lone_exception_is_reported():
    one_hot = pd.get_dummies(np.resize(list("xyz"), 40), dtype=int)
    assert read(to_csv(FEATURES, one_hot), label="3:5").schema.task == "classification"
    one_hot.loc[6, "y"] = 1
    assert "1 row (7)" in join_findings(
        read(to_csv(FEATURES, one_hot), label="3:5"), "nearly_one_label"
    )


def test_a_row_with_some_labels_missing_is_located_and_one_with_all_missing_is_left_out():
    indicators = INDICATORS.astype("Int64")
    indicators.loc[0] = None
    assert list_sets(read(to_csv(FEATURES, indicators), label="3:5")) == SETS[1:]
    indicators.loc[4, "y"] = None
    with pytest.raises(KnnlabError, match=r"row 5.*column y"):
        read(to_csv(FEATURES, indicators), label="3:5")


def test_classes_that_are_joined_labels_are_reported():
    data = read(to_csv(FEATURES, tags=["x", "y", "z", "x;y", "x;z"] * 8))
    (finding,) = list_findings(data, [], [])
    assert "data.label_separator=semicolon" in finding.message


def test_a_separator_that_splits_nothing_is_reported():
    data = read(to_csv(FEATURES, tags=[";".join(s) for s in SETS]), label_separator="comma")
    assert "data.label_separator" in join_findings(data, "unused_separator")


def test_lists_of_indicators_in_a_csv_file_are_not_the_labels_0_and_1():
    with pytest.raises(KnnlabError, match="a 0 or a 1 for each label"):
        read(to_csv(FEATURES, tags=INDICATORS.to_numpy().tolist()))
    one_hot = read(to_csv(FEATURES, tags=[[1, 0], [0, 1]] * 20))
    assert (one_hot.schema.task, one_hot.schema.classes) == ("classification", ["[0, 1]", "[1, 0]"])


@pytest.mark.parametrize("keys", [{"task": "classification"}, {"categorical": ["age"]}])
def test_the_config_can_say_that_cells_in_brackets_are_classes(keys):
    data = read(to_csv(FEATURES, age=["[0, 10]", "[11, 20]"] * 20), **keys)
    assert data.schema.classes == ["[0, 10]", "[11, 20]"]


def test_numbers_whose_squares_vanish_stop_the_run():
    with pytest.raises(KnnlabError, match="smaller unit"):
        read(to_csv(FEATURES, price=PRICES * 1e-200))


def test_json_may_list_the_labels_by_their_numbers():
    records = FEATURES.assign(tags=[[1, 3], [2], [], [3]] * 10).to_dict("records")
    data = read(json.dumps(records), name="t.json")
    assert list_sets(data) == [["1", "3"], ["2"], [], ["3"]] * 10


@pytest.mark.parametrize("container", [list, tuple, set, np.array])
@pytest.mark.parametrize("labels", [[["x", "z"], ["y"], []], [[1, 3], [2], []]])
def test_a_frame_may_hold_the_labels_in_any_container(container, labels):
    frame = FEATURES[:39].assign(tags=[container(of_row) for of_row in labels * 13])
    data = read(Path(_save_frame(frame)), label="tags")
    assert list_sets(data) == [list(map(str, of_row)) for of_row in labels * 13]
