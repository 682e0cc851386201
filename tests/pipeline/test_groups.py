"""Copies, and one person's rows, stay together unasked. No feature here tells the label."""

import re
from pathlib import Path

import numpy as np
import pytest

from helpers import codes, config_of, full, quick, write_table
from knnlab import KnnlabError
from knnlab.arrays.duplicates import factorize_rows
from knnlab.pipeline.plan.study import make_plan
from knnlab.schema.duplicate_rows import has_excess_duplicates

random = np.random.RandomState(0)
NOISE, LABELS = random.randn(100, 3).round(3), np.array(["x", "y"] * 50)
COPY = random.permutation(np.arange(300) % 100)
VISIT = np.arange(300) // 6


def copies(**more):
    return {"data.path": write_table("t.csv", NOISE[COPY], LABELS[COPY], **more)}


def visits(**more):
    rows = NOISE[VISIT] + np.random.RandomState(1).randn(300, 3) / 50
    return {"data.path": write_table("t.csv", rows, LABELS[VISIT], **{"patient_id": VISIT} | more)}


def is_whole(study, groups, columns=("role", "fold")):
    table = study.splits.fillna(0)
    units = [table.split, groups[table.row - 1]]
    return table.groupby(units)[list(columns)].nunique().max().max() == 1


@pytest.mark.parametrize(("table", "groups"), [(copies, COPY), (visits, VISIT)])
@pytest.mark.parametrize("design", [{}, {"split.method": "kfold"}, {"cv.folds": "loo"}])
def test_they_stay_together_unless_that_is_turned_off(table, groups, design):
    study, apart = quick(table() | design), quick(table() | design | {"data.group": "none"})
    assert is_whole(study, groups)
    assert study.summary["test"]["accuracy"] < 0.7 < 0.9 < apart.summary["test"]["accuracy"]
    assert "grouped_rows" in set(codes(study)) - set(codes(apart))
    assert {"duplicate_rows", "repeated_identifier"} & set(codes(apart))


@pytest.mark.parametrize(("table", "groups"), [(copies, COPY), (visits, VISIT)])
def test_a_fixed_test_set_keeps_its_rows(table, groups):
    study = quick(table() | {"split": {"method": "last", "test_ratio": 0.31}})
    assert study.predictions.row.tolist() == list(range(208, 301))
    train = study.splits[study.splits.role == "train"]
    assert train.groupby(groups[train.row - 1]).fold.nunique().max() == 1
    both = quick(table() | {"data.test_path": "t.csv"})
    assert (both.summary["test"]["rows"], "duplicate_rows" in codes(both)) == (300, True)


def test_named_groups_that_share_a_copy_get_a_finding_without_a_test_set():
    settings = {"data.group": "site", "split.method": "none"}
    assert "duplicate_rows" in codes(quick(copies(site=np.arange(300) % 9) | settings))
    assert "duplicate_rows" not in codes(quick(copies(site=COPY % 9) | settings))


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (NOISE[COPY], True),
        (NOISE[np.r_[:100, :8]], True),
        (NOISE[np.r_[:100, np.arange(100) % 10 * 2], :2], True),
        (random.randint(9, size=(400, 8))[np.r_[:400, :100]], True),
        (NOISE[np.r_[:100, :2]], False),
        (random.randint(3, size=(400, 4)), False),
        (random.randint(9, size=(400, 3)), False),
        (np.vstack([NOISE, np.zeros((40, 3))]), False),
    ],
    ids=["thrice", "a few", "oversampled", "codes", "too few", "categories", "by chance", "zeros"],
)
def test_copies_are_told_from_rows_that_are_equal_by_chance(rows, expected):
    duplicate_ids = factorize_rows(rows)[1]
    assert has_excess_duplicates(rows, duplicate_ids % 2, duplicate_ids) == expected


def test_an_identifier_needs_enough_groups_for_the_folds():
    assert quick(visits() | {"cv.folds": 25}).summary["data"]["group"]["column"] == "patient_id"
    assert "repeated_identifier" in codes(quick(visits() | {"cv.folds": 26}))
    few = visits(patient_id=VISIT % 8)
    assert [bool(quick(few | {"cv.folds": n}).summary["data"]["group"]) for n in (4, 5)] == [1, 0]


def test_other_folds_do_not_read_the_data_again():
    full(settings := visits())
    assert (
        next(iter(make_plan(config_of(settings | {"cv.folds": 3})).list_pending_tasks())).step
        == "folds"
    )


def test_a_dropped_identifier_is_still_the_group():
    assert is_whole(quick(visits() | {"data.drop": "patient_id"}), VISIT)


def test_two_identifiers_that_qualify_stop_the_run():
    with pytest.raises(KnnlabError, match=r"patient_id and their ward_id.*data\.group"):
        quick(visits(ward_id=np.arange(300) % 20))


@pytest.mark.parametrize("group", [None, "duplicates"])
def test_variants_take_the_bases_groups_and_so_stay_paired(group):
    rows = np.column_stack([NOISE[:, :2], np.arange(100) % 7])[COPY].round(1)
    path = write_table("t.csv", rows, LABELS[COPY])
    study = full({"data.path": path, "data.group": group, "ablation.drop_each_feature": True})
    assert study.ablation.test.tolist()[1:] == ["paired_t"] * 3
    assert all(variant.splits.equals(study.splits) for variant in study.variants.values())


def test_too_few_test_groups_give_no_interval_and_no_verdict():
    path = write_table("t.csv", NOISE, LABELS, site=np.arange(100) // 25)
    settings = {"data.path": path, "data.group": "site", "cv.folds": 3}
    study = full(settings | {"ablation.drop_each_feature": True})
    test = study.summary["test"]
    assert (test["interval"], test["score"]["interval"]) == (None, None)
    assert study.ablation[["low", "high", "p", "p_holm"]].isna().all().all()
    assert "no_better_than_baseline" not in codes(study)
    for name in ("summary.txt", "report.html"):
        text = " ".join(re.sub("<.*?>", "", Path("results/t", name).read_text()).split())
        assert "not tested: the test rows are of only 1 group" in text
        assert "--set split.method=kfold --set split.folds=4" in text
    assert quick(settings | {"split": {"method": "kfold", "folds": 4}}).summary["test"]["interval"]


def test_folds_without_the_rare_class_do_not_flatter():
    path = write_table("t.csv", NOISE, np.where(np.arange(100) < 3, "fault", "ok"))
    design = {"split": {"method": "kfold", "folds": 10}, "select.score": "balanced_accuracy"}
    score = quick({"data.path": path, "model.k": 9, "model.weights": "uniform"} | design)
    assert [score.summary["test"]["score"][key] for key in ("value", "baseline")] == [0.5, 0.5]
