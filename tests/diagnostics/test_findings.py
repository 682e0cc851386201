"""Each finding, where it fires and where it does not."""

from pathlib import Path

import numpy as np
import pytest

from helpers import blobs, codes, quick, write_table
from knnlab.diagnostics.finding import Finding

ROWS, LABELS = blobs(600, spread=1.2)
NUMBER = np.arange(600)


def table(rows=ROWS, labels=LABELS, **more):
    return {"data.path": write_table("t.csv", rows, labels, **more)}


def relabelled(count, name):
    return np.where(count > NUMBER, name, LABELS)


CASES = {
    "left_out": (
        lambda: table(id=NUMBER),
        lambda: table(id=NUMBER) | {"data.drop": "id"},
        "id (identifier)",
    ),
    "missing_values": (
        lambda: table(gap=np.where(NUMBER < 7, np.nan, NUMBER % 5)),
        table,
        "gap (7)",
    ),
    "unlabelled_rows": (
        lambda: table(labels=relabelled(4, "?")),
        lambda: table(labels=relabelled(4, "none")),
        "4 rows",
    ),
    "constant_feature": (lambda: table(flat=0.1), lambda: table(flat=NUMBER == 0), "flat"),
    "duplicate_rows": (
        lambda: table(ROWS[NUMBER % 300], LABELS[NUMBER % 300]) | {"data.group": "none"},
        lambda: table(ROWS[NUMBER % 300], LABELS[NUMBER % 300]) | {"data.group": "duplicates"},
        "the accuracy on the other",
    ),
    "grouped_rows": (lambda: table(ROWS[NUMBER % 300], LABELS[NUMBER % 300]), table, "300 groups"),
    "repeated_identifier": (
        lambda: table(id=NUMBER % 590),
        lambda: table(id=NUMBER),
        "id (20 rows)",
    ),
    "possible_identifier": (
        lambda: table(lot_number=NUMBER * 7 % 601),
        lambda: table(number_of_lots=NUMBER * 7 % 601),
        "data.drop",
    ),
    "bounds": (
        lambda: table(dose=np.where(NUMBER < 9, "<1", (NUMBER % 7).astype(str))),
        table,
        "9 cells",
    ),
    "merged_values": (lambda: table(labels=relabelled(5, "c1.")), table, "«c1» as «c1.»"),
    "numbers_as_categories": (
        lambda: table(
            grade=np.where(
                NUMBER % 24 < 8, np.array(list("ABCD"))[NUMBER % 4], (NUMBER % 24).astype(str)
            )
        ),
        lambda: table(grade=np.array(list("ABCD"))[NUMBER % 4]),
        "grade",
    ),
    "unseen_category": (
        lambda: (
            table(colour=np.where(NUMBER % 7, "red", "blue"))
            | {
                "data.test_path": write_table(
                    "u.csv", ROWS[:2] + 1, LABELS[:2], colour=["red", "teal"]
                )
            }
        ),
        lambda: (
            table(colour=np.where(NUMBER % 7, "red", "blue"))
            | {
                "data.test_path": write_table(
                    "u.csv", ROWS[:2] + 1, LABELS[:2], colour=["red", "blue"]
                )
            }
        ),
        "colour (1 row: «teal»)",
    ),
    "empty_column": (
        lambda: (
            table()
            | {"data.test_path": write_table("u.csv", ROWS[:9] * [1, np.nan, 2], LABELS[:9])}
        ),
        lambda: table() | {"data.test_path": write_table("u.csv", ROWS[:9] * 2, LABELS[:9])},
        "f1 has no value",
    ),
    "no_interval": (
        lambda: table(site=NUMBER % 8) | {"data.group": "site"},
        lambda: table(site=NUMBER % 8) | {"data.group": "site", "split.method": "kfold"},
        "--set split.method=kfold",
    ),
    "leaky_feature": (
        lambda: table(ROWS[::-1], answer=LABELS) | {"data.features": ["f0", "answer"]},
        lambda: table(answer=LABELS, twice=LABELS) | {"data.features": ["twice", "answer"]},
        "answer alone",
    ),
    "unscaled_features": (
        lambda: table(ROWS * [1, 99, 1]) | {"model.scaling": "none"},
        lambda: table() | {"model.scaling": "none"},
        "f1 holds",
    ),
    "scaled_cosine": (
        lambda: {"model.metric": "cosine"},
        lambda: {"model.metric": "cosine", "model.scaling": "none"},
        "zscore",
    ),
    "imbalance": (
        lambda: table(labels=np.where(NUMBER < 99, "a", "b")),
        lambda: table(labels=np.where(NUMBER < 100, "a", "b")),
        "only 99",
    ),
    "small_class": (
        lambda: table(labels=relabelled(10, "few")) | {"model.k": 15},
        lambda: table(labels=relabelled(10, "few")) | {"model.k": 13},
        "few (7)",
    ),
    "unseen_class": (
        lambda: table(labels=relabelled(9, "new")) | {"split.method": "first"},
        lambda: table(labels=relabelled(9, "new")),
        "9 test rows",
    ),
    "small_test_set": (
        lambda: table(ROWS[:499], LABELS[:499]),
        lambda: table(ROWS[:499], LABELS[:499]) | {"split.method": "kfold"},
        "499 rows",
    ),
    "k_dropped": (lambda: {"model.k": [1, 505]}, lambda: {"model.k": [1, 504]}, "k = 505"),
    "k_at_edge": (lambda: table() | {"model.k": [1, 15]}, lambda: table() | {"model.k": 15}, "15"),
    "no_better_than_baseline": (lambda: table(ROWS[::-1]), table, "0.3333"),
    "many_ties": (lambda: table(ROWS.round()) | {"model.k": 2}, table, "of 180 predictions"),
}


@pytest.mark.parametrize("code", CASES)
def test_a_finding_fires_only_when_it_should(code):
    fires, does_not, words = CASES[code]
    messages = {
        finding["code"]: finding["message"] for finding in quick(fires()).summary["findings"]
    }
    assert words in messages[code]
    assert code not in codes(quick(does_not()))


def test_a_class_of_one_row_stays_in_training():
    study = quick(table(labels=relabelled(1, "one")))
    assert study.splits.role[0] == "train"
    assert "small_class" in codes(study)


def test_a_leak_in_the_test_rows_alone_is_not_seen():
    answer = np.where(NUMBER >= 420, LABELS, "x")
    assert "leaky_feature" not in codes(
        quick(table(ROWS[::-1], answer=answer) | {"split.method": "last"})
    )


def test_every_finding_is_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs/data.md").read_text(encoding="utf-8")
    assert [
        code for code in [*CASES, "missing_font", "file_layout"] if f"`{code}`" not in manual
    ] == []


def test_a_variant_keeps_only_the_advice_that_sets_no_option():
    finding = Finding("code", "A fact; and more.", ("try --set model.k=1", "check the labels"))
    assert finding.message == "A fact; and more; try --set model.k=1; check the labels."
    assert finding.without_options().message == "A fact; and more; check the labels."
