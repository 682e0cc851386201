import numpy as np
import pytest

from knnlab import KnnlabError
from knnlab.model_selection.splitters import make_cv_splits, make_test_splits
from knnlab.records.splitting import FoldSettings, SplitSettings


def split_for_testing(labels, groups, *settings, **more_settings):
    return make_test_splits(labels, groups, SplitSettings(*settings, **more_settings))


def get_folds(splits):
    return [repeat.folds for repeat in splits.repeats]


def some_labels(seed, rows=120):
    return np.random.RandomState(seed).choice(4, rows, p=[0.55, 0.3, 0.12, 0.03])


@pytest.mark.parametrize(
    ("sizes", "ratio", "expected"),
    [
        ([98, 2], 0.2, [20, 1]),
        ([5, 15], 0.3, [2, 5]),
        ([90, 1], 0.35, [32, 0]),
        ([2, 3], 0.99, [1, 2]),
    ],
)
def test_each_class_gives_its_rounded_share(sizes, ratio, expected):
    labels = np.repeat([0, 1], sizes)
    (split,) = split_for_testing(labels, None, "stratified", ratio)
    assert np.bincount(labels[split.test], minlength=2).tolist() == expected


def test_first_and_last_take_those_rows():
    labels = np.arange(15) % 2
    assert next(iter(split_for_testing(labels, None, "first", 0.3))).test.tolist() == [
        0,
        1,
        2,
        3,
        4,
    ]
    assert next(iter(split_for_testing(labels, None, "last", 0.1))).test.tolist() == [13, 14]


@pytest.mark.parametrize("seed", range(10))
def test_folds_and_each_class_in_them_differ_by_one_at_most(seed):
    labels = some_labels(seed, 50 + seed)
    test_splits = split_for_testing(labels, None, "stratified", seed=seed)
    cv_splits = list(
        make_cv_splits(test_splits, labels, np.asarray, None, FoldSettings(3 + seed, seed=seed))
    )
    counts = np.array([np.bincount(labels[split.test], minlength=4) for split in cv_splits])
    assert np.ptp(counts, axis=0).max() <= 1
    assert np.ptp(counts.sum(axis=1)) <= 1
    assert (
        sorted(np.concatenate([split.test for split in cv_splits]))
        == next(iter(test_splits)).train.tolist()
    )


@pytest.mark.parametrize("method", ["stratified", "kfold"])
@pytest.mark.parametrize("grouped", [False, True])
def test_a_split_ignores_names_and_keeps_earlier_repeats(method, grouped):
    labels, groups = (
        some_labels(0),
        np.random.RandomState(1).randint(40, size=120) if grouped else None,
    )
    two = get_folds(split_for_testing(labels, groups, method, repeats=2))
    three = get_folds(
        split_for_testing(3 - labels, 99 - groups if grouped else None, method, repeats=3)
    )
    assert np.array_equal(two, three[:2])
    assert not np.array_equal(*two)


@pytest.mark.parametrize("method", ["stratified", "kfold", "first", "last", "none"])
@pytest.mark.parametrize("folds", [3, "loo"])
def test_no_group_is_ever_on_both_sides(method, folds):
    for seed in range(10):
        labels, groups = some_labels(seed), np.random.RandomState(seed).randint(25, size=120)
        test_splits = split_for_testing(labels, groups, method, seed=seed)
        for split in [
            *test_splits,
            *make_cv_splits(
                test_splits, labels, np.asarray, groups, FoldSettings(folds, seed=seed)
            ),
        ]:
            assert len(split.test) or method == "none"
            assert not set(groups[split.train]) & set(groups[split.test])


def test_groups_are_as_stratified_as_they_allow():
    groups = np.repeat(np.arange(60), 4)
    labels = (groups >= 50).astype(int)
    (split,) = split_for_testing(labels, groups, "stratified", 0.3)
    assert np.bincount(labels[split.test]).tolist() == [60, 12]
    assert {
        tuple(np.bincount(labels[p.test])) for p in split_for_testing(labels, groups, "kfold")
    } == {(40, 8)}


@pytest.mark.parametrize(
    ("labels", "groups", "method", "message"),
    [
        ([0, 1, 2], None, "stratified", "every class has a single row"),
        ([0, 1, 0, 1], [5] * 4, "stratified", "one group"),
        ([0, 1, 0, 1], [1, 1, 2, 2], "kfold", "Set split.folds to 2 or fewer"),
    ],
)
def test_impossible_splits_are_refused(labels, groups, method, message):
    with pytest.raises(KnnlabError, match=message):
        split_for_testing(np.array(labels), groups and np.array(groups), method)
