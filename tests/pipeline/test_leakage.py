"""With one fixed split, nothing in the test rows steers the training."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers import full, knnlab, quick, summary
from knnlab import KnnlabError

pytestmark = pytest.mark.usefixtures("blank_figures")
N_TRAIN, N_TEST, N_UNCHANGED = 84, 36, 4
AUTO = {"model.preset": "auto"}
LISTS = {"data.label_separator": ";"}


def make_table(classes, shares):
    random = np.random.RandomState(0)
    codes = random.choice(len(classes), N_TRAIN + N_TEST, p=shares)
    return pd.DataFrame(
        {
            "x": codes + random.randn(len(codes)),
            "y": np.where(random.rand(len(codes)) < 0.1, np.nan, random.randn(len(codes))),
            "colour": np.array(["blue", "green", "red"])[
                (codes + random.poisson(1, len(codes))) % 3
            ],
            "label": np.array(classes)[codes],
        }
    )


def make_even():
    return make_table(["ash", "oak"], [0.45, 0.55])


def make_uneven():
    return make_table(["fraud", "ok"], [0.1, 0.9])


def make_three_classes():
    return make_table(["ash", "elm", "oak"], [0.3, 0.3, 0.4])


def make_mostly_zero():
    table = make_even()
    return table.assign(x=table.x.where(table.x > 1, 0), y=table.y.where(table.y > 0.3, 0))


def make_documents():
    table, random = make_three_classes(), np.random.RandomState(1)
    first_words = {"ash": 0, "elm": 15, "oak": 30}
    numbers = [first_words[label] + random.randint(60, size=12) for label in table.label]
    texts = [" ".join(f"word{number}" for number in row) for row in numbers]
    return pd.DataFrame({"text": texts, "label": table.label})


def make_numbers():
    table = make_even()
    return table.assign(label=(table.x**2 + (table.colour == "red")).round(4))


def make_label_lists():
    table = make_three_classes()
    return table.assign(label=table.label + np.where(table.x > 1, ";tall", ""))


def give_huge_numbers(test):
    return test.assign(label=1e6 + np.arange(len(test)))


def give_first_label(test):
    return test.assign(label=min(test.label))


def give_new_label(test):
    return test.assign(label="yew")


def change_features(test):
    colours = np.resize(["amber", "grey", None], len(test))
    return test.assign(x=100 + np.arange(len(test)) / 7, y=test.y.fillna(50) + 1, colour=colours)


def duplicate_rows(test):
    return test.iloc[np.arange(len(test)) // 2]


def change_words(test):
    return test.assign(
        text=[f"word{80 - i} a new{i} text of other words" for i in range(len(test))]
    )


@dataclass(frozen=True)
class Learnt:
    """All that a run learnt, and its predictions for the test rows that are never changed."""

    summary: dict
    cv: list
    predictions: list


def run(train, test, method, settings):
    if method == "test_path":
        train.to_csv("data.csv", index=False)
        test.to_csv("test.csv", index=False)
        design = {"data.test_path": "test.csv"}
    else:
        pd.concat([test, train] if method == "first" else [train, test]).to_csv(
            "data.csv", index=False
        )
        design = {"split.method": method}
    study = quick(
        {"data.path": "data.csv", "data.label": "label", "cv.folds": 3} | design | settings
    )
    columns = ["predicted"]
    if study.summary["data"]["task"] != "regression":
        columns += [f"p_{label}" for label in train.label.str.get_dummies(";")]
    return Learnt(
        {key: study.summary[key] for key in ("tried", "selected", "blend", "cutoff")},
        study.cv[["mean", "se"]].round(12).fillna(-1).to_numpy().tolist(),
        study.predictions[columns][:N_UNCHANGED].round(12).to_numpy().tolist(),
    )


def transforms(*names):
    return {"model.transform": list(names), "select.by": "brier"}


CASES = [
    (make_even, "last", {}, [give_first_label, change_features, duplicate_rows]),
    (make_even, "first", {"select.by": "f1"}, [give_first_label, duplicate_rows]),
    (make_even, "last", {"select.cutoff": {"sensitivity": 0.7}}, [give_first_label]),
    (make_even, "last", {"select.by": "brier", "model.editing": "wilson"}, [give_new_label]),
    (make_uneven, "last", AUTO, [give_first_label, change_features]),
    (make_mostly_zero, "last", {"model.metric": "cosine"}, [change_features]),
    (make_three_classes, "last", transforms("lda", "nca"), [change_features, give_new_label]),
    (make_three_classes, "first", transforms("pca", "top_features"), [change_features]),
    (make_three_classes, "test_path", transforms("lda", "logistic"), [give_new_label]),
    (make_numbers, "last", AUTO, [give_huge_numbers, change_features]),
    (make_numbers, "first", {"model.transform": "top_features"}, [give_huge_numbers]),
    (make_label_lists, "last", LISTS | AUTO, [give_first_label, change_features]),
    (make_label_lists, "first", LISTS | {"select.cutoff": "tuned"}, [give_first_label]),
    (make_documents, "first", transforms("pca", "top_features", "lda"), [change_words]),
    (make_documents, "test_path", AUTO, [change_words]),
]


@pytest.mark.parametrize(("make", "method", "settings", "changes"), CASES)
def test_changing_test_rows_changes_nothing_that_is_learnt(make, method, settings, changes):
    table = make()
    train, test = table[:N_TRAIN], table[N_TRAIN:]
    expected = run(train, test, method, settings)
    for change in changes:
        changed = pd.concat([test[:N_UNCHANGED], change(test[N_UNCHANGED:])])
        assert not np.array_equal(changed.astype(str), test.astype(str))
        assert run(train, changed, method, settings) == expected, change.__name__


def test_identifiers_that_repeat_only_in_the_test_rows_make_no_groups():
    table = make_even()
    patients = [*range(N_TRAIN), *(N_TRAIN + np.arange(N_TEST) // 2)]
    table.assign(patient_id=[f"P{number}" for number in patients]).to_csv("t.csv", index=False)
    settings = {"data.path": "t.csv", "data.label": "label"}
    assert quick(settings).summary["data"]["group"]["column"] == "patient_id"
    assert quick(settings | {"split.method": "last"}).summary["data"]["group"] is None


def test_a_real_run_detects_duplicates_in_the_training_rows_alone():
    table = make_even().drop(columns="colour").fillna(0)
    pd.concat([table[:N_TRAIN], duplicate_rows(table[N_TRAIN:])]).to_csv("t.csv", index=False)
    knnlab("run", "t.csv", "--set", "split.method=last")
    assert summary("t")["data"]["group"] is None
    assert quick({"data.path": "t.csv"}).summary["data"]["group"]["automatic"]


def test_a_third_class_in_the_test_rows_stops_what_needs_two():
    table = make_uneven()
    table.loc[len(table) - 1, "label"] = "frud"
    table.to_csv("t.csv", index=False)
    for settings in (AUTO, {"select.by": "f1"}):
        with pytest.raises(KnnlabError, match=r"needs two classes.*also have “frud”"):
            quick({"data.path": "t.csv", "split.method": "last"} | settings)


def test_a_study_has_one_positive_class_however_its_variants_split():
    labels = ["oak"] * 24 + ["ash", "oak"] * 22 + ["ash"] * 22
    pd.DataFrame({"x": np.random.RandomState(0).randn(90), "label": labels}).to_csv(
        "t.csv", index=False
    )
    settings = {"data.path": "t.csv", "split.method": "first", "select.score": "f1"}
    study = full(settings | {"ablation.vary": {"split.method": ["last", "kfold"]}})
    assert study.ablation.positive.tolist() == ["oak"] * 3
    assert quick(settings | {"split.method": "last"}).summary["data"]["positive"] == "ash"
    for file in ("summary.txt", "report.html", "ablation.tex"):
        assert "F1 for class “oak”" in Path("results/t", file).read_text(encoding="utf-8")
