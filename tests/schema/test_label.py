"""A guessed label is the only sensible one, or the run asks."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from knnlab import KnnlabError
from tables import join_findings, list_labels, read, read_later

N, random = 60, np.random.RandomState(0)
CLASS = np.arange(N) % 3
KIND = np.array(["oak", "elm", "ash"])[CLASS]
A, B = (4 * CLASS + random.randn(2, N) * [[0.6], [3]]).round(2)
COIN = random.choice(["f", "m"], N)
ONE_HOT = {f"is_{name}": (name == KIND) * 1 for name in ("oak", "elm", "ash")}


def table(header=True, **columns):
    return pd.DataFrame(columns).to_csv(index=False, header=header)


STOPS = {
    "the class is first": (table(tree=KIND, a=A, b=B, sex=COIN), {}, "label to tree or sex"),
    "after an identifier": (table(id=range(N), tree=KIND, a=A, sex=COIN), {}, "tree or sex"),
    "whatever is dropped": (table(tree=KIND, a=A, b=B, sex=COIN), {"drop": ["a"]}, "tree or sex"),
    "only categories": (
        table(False, t=KIND, odour=np.char.add(KIND, COIN), x=COIN[::-1], y=np.roll(COIN, 7)),
        {},
        "column_1 or column_4",
    ),
    "one-hot": (table(a=A, b=B, **ONE_HOT), {}, r"data.label: \[is_oak, is_elm, is_ash\]"),
    "one-hot of two": (table(a=A, x=CLASS == 0, y=CLASS > 0), {}, r"data.label: \[x, y\]"),
    "one of them named": (table(a=A, **ONE_HOT), {"label": "is_elm"}, "data.drop.*data.features"),
    "not all of them": (
        table(a=A, **ONE_HOT),
        {"label": ["is_oak", "is_elm"], "task": "classification"},
        "row 3.*a 1 in 0",
    ),
    "twice": (table(a=A, code=7 - CLASS, tree=KIND), {}, "code has one.*data.drop.*data.features"),
    "twice, with gaps": (
        table(a=A, code=np.where(A > 1, CLASS, np.nan), tree=KIND),
        {},
        "code has one",
    ),
    "remarks": (table(a=A, tree=KIND, note=np.where(A > 8, COIN, "")), {}, "empty in.*tree"),
    "dates": (
        table(a=A, tree=KIND, on=np.char.add("2024-03-0", (CLASS + 1).astype(str))),
        {},
        "dates",
    ),
    "a price": (table(a=A, price=B), {"label": "price", "task": "classification"}, "measurement"),
    "a whole price": (
        table(a=A, price=(B * 999).round()),
        {"label": "price", "task": "classification"},
        "measurement",
    ),
}


@pytest.mark.parametrize("case", STOPS)
def test_a_doubtful_label_stops_the_run(case):
    content, keys, message = STOPS[case]
    with pytest.raises(KnnlabError, match=message):
        read(content, **keys)


RUNS = {
    "a category is first": (table(sex=COIN, a=A, tree=KIND), {}, 3),
    "both ends are predictable": (table(big=CLASS > 0, a=A, tree=KIND), {}, 3),
    "the first has a role": (table(tree=KIND, a=A, sex=COIN), {"categorical": ["tree"]}, 2),
    "named": (table(tree=KIND, a=A, sex=COIN), {"label": "sex"}, 2),
    "one against the rest": (table(a=A, **ONE_HOT), {"label": "2", "drop": ["3", "4"]}, 2),
    "twice, on purpose": (table(a=A, code=CLASS, tree=KIND), {"features": ["a", "code"]}, 3),
    "twice, as the only feature": (table(code=CLASS, tree=KIND), {}, 3),
    "twice, in few rows": (table(a=A[:29], code=CLASS[:29], tree=KIND[:29]), {}, 3),
    "a few fractions": (table(a=A, dose=CLASS + 0.5), {"label": "dose"}, 3),
    "forced": (table(a=A, x=np.arange(N) / 8), {"label": "x", "categorical": ["x"]}, N),
    "many numbered classes": (table(a=A, x=np.arange(N) // 2), {"label": "x"}, N // 2),
    "headed and mostly empty": (table(a=A, label=np.where(A > 8, COIN, "")), {}, 2),
}


@pytest.mark.parametrize("case", RUNS)
def test_a_clear_label_is_taken(case):
    content, keys, classes = RUNS[case]
    assert len(read(content, **keys).schema.classes) == classes


def test_a_measurement_that_is_kept_apart_is_a_regression_unless_it_is_categorical():
    np.savez("a.npz", X=np.column_stack([A, A]), y=B)
    assert read(Path("a.npz")).schema.task == "regression"
    assert len(read(Path("a.npz"), categorical=["y"]).schema.classes) == len(set(B))


@pytest.mark.parametrize("header", [True, False])
def test_one_hot_columns_are_one_label(header):
    content = table(header, a=A, b=B, **ONE_HOT)
    data = read(content, label=["3", "4", "5"], test=content)
    names = np.array(list(ONE_HOT) if header else ["column_3", "column_4", "column_5"])
    assert (list_labels(data), len(data.schema.features)) == (names[CLASS].tolist() * 2, 2)
    for new in (content, table(header, a=A, b=B)):
        assert np.array_equal(read_later(data, new), np.column_stack([A, B]))


@pytest.mark.parametrize("word", ["NA", "N/A", "NaN", "null", "#N/A"])
def test_a_label_that_says_missing_is_no_class(word):
    content = table(a=A, kind=np.where(np.arange(N) < 8, word, COIN))
    data = read(content)
    assert (len(data.rows.labels), data.schema.classes) == (52, ["f", "m"])
    assert word in join_findings(data, "unlabelled_rows")
    assert word in read(content, categorical=["kind"]).schema.classes


def test_among_codes_of_two_capitals_na_is_one_of_them():
    regions = np.array(["EU", "NA", "AS"])
    data = read(table(a=A, origin=regions[np.arange(N) // 20], to=regions[CLASS]), label="to")
    assert data.schema.classes == data.schema.features[1].categories == ["AS", "EU", "NA"]
    assert read_later(data, "a,origin\n1,NA\n").tolist() == [[1, 2]]


def test_numbers_that_differ_in_their_last_zeros_are_different_classes():
    data = read(table(a=A, b=B, section=np.array(["3.1", "3.10", "3.2"])[CLASS]), label="section")
    assert data.schema.classes == ["3.1", "3.10", "3.2"]
    data = read("x,k\n1,0.5\n2,1.5\n", label="k", test="x,k\n1,0.50\n2,1.50\n")
    assert list_labels(data) == ["0.5", "1.5"] * 2
