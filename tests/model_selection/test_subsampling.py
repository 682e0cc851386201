from itertools import pairwise

import numpy as np
import pytest

from knnlab import KnnlabError
from knnlab.model_selection.splitters import make_test_splits
from knnlab.model_selection.subsampling import subsample_and_flip
from knnlab.records.splitting import SplitSettings, Subsampling


def make_splits(seed, grouped=False, method="kfold"):
    random = np.random.RandomState(seed)
    labels = random.choice(4, 400, p=[0.6, 0.25, 0.1, 0.05])
    groups = random.randint(60, size=400) if grouped else None
    return (
        make_test_splits(labels, groups, SplitSettings(method, repeats=2, seed=seed)),
        labels,
        groups,
    )


def get_noisy_labels(splits):
    return np.array([split.noisy_y for split in splits])


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_samples_are_nested_stratified_and_leave_the_test_rows(seed, grouped):
    splits, labels, groups = make_splits(seed, grouped)
    sizes = [20, 0.1, 77, 0.5, 1]
    samples = [
        subsample_and_flip(splits, labels, groups, Subsampling(seed, size)) for size in sizes
    ]
    for whole, *of_split in zip(splits, *samples, strict=True):
        assert all(set(a.train) <= set(b.train) for a, b in pairwise(of_split))
        assert np.array_equal(of_split[-1].train, whole.train)
        for size, split in zip(sizes, of_split, strict=True):
            wanted = size * len(whole.train) if size <= 1 else size
            assert np.array_equal(split.test, whole.test)
            assert len(split.train) == pytest.approx(wanted, abs=8 if grouped else 0.5)
            if grouped:
                assert np.isin(groups, groups[split.train]).sum() == len(split.train)
            else:
                shares = np.bincount(labels[whole.train]) / len(whole.train)
                assert np.bincount(labels[split.train]) == pytest.approx(wanted * shares, abs=1.5)
    assert np.array_equal(samples[0].repeat_of_split, splits.repeat_of_split)


def test_flips_are_exact_nested_and_only_among_the_training_rows():
    splits, labels, _ = make_splits(0)
    levels = [0.1, 0.25, 1]
    noisy = [
        subsample_and_flip(splits, labels, None, Subsampling(3, label_noise=level))
        for level in levels
    ]
    for of_split in zip(*noisy, strict=True):
        flips = [np.flatnonzero(split.get_labels(labels) != labels) for split in of_split]
        assert [len(rows) for rows in flips] == [32, 80, 320]
        assert set(flips[-1]) == set(of_split[0].train)
        for (low, rows), (high, _) in pairwise(zip(of_split, flips, strict=True)):
            assert np.array_equal(low.get_labels(labels)[rows], high.get_labels(labels)[rows])
    targets = np.bincount(get_noisy_labels(noisy[-1])[:, labels == 0].ravel())[1:]
    assert targets == pytest.approx(targets.mean(), rel=0.15)
    other = subsample_and_flip(splits, labels, None, Subsampling(4, label_noise=0.1))
    assert not np.array_equal(get_noisy_labels(other), get_noisy_labels(noisy[0]))


def test_the_test_rows_labels_change_no_sample_and_no_flip():
    splits, labels, _ = make_splits(1, method="stratified")
    split, spoilt = next(iter(splits)), labels.copy()
    spoilt[split.test] = 7
    a, b = (subsample_and_flip(splits, y, None, Subsampling(0, 0.5, 0.3)) for y in (labels, spoilt))
    assert np.array_equal(a.repeats[0].folds, b.repeats[0].folds)
    assert np.array_equal(get_noisy_labels(a)[0, split.train], get_noisy_labels(b)[0, split.train])


def test_more_rows_than_a_split_has():
    with pytest.raises(KnnlabError, match="cannot be 321: a split has only 320 training rows"):
        subsample_and_flip(*make_splits(0), Subsampling(0, 321))
