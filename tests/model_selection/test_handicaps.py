from itertools import pairwise

import numpy as np
import pytest

from knnlab import KnnlabError
from knnlab.model_selection.splitters import make_test_splits
from knnlab.model_selection.subsampling import subsample_and_flip


def dealt(seed, grouped=False, method="kfold"):
    random = np.random.RandomState(seed)
    labels = random.choice(4, 400, p=[0.6, 0.25, 0.1, 0.05])
    groups = random.randint(60, size=400) if grouped else None
    return make_test_splits(labels, groups, method, repeats=2, seed=seed), labels, groups


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_samples_are_nested_stratified_and_leave_the_test_rows(seed, grouped):
    outer, labels, groups = dealt(seed, grouped)
    sizes = [20, 0.1, 77, 0.5, 1]
    samples = [subsample_and_flip(outer, labels, groups, seed, size) for size in sizes]
    for whole, *parts in zip(outer, *samples, strict=True):
        assert all(set(a.train) <= set(b.train) for a, b in pairwise(parts))
        assert np.array_equal(parts[-1].train, whole.train)
        for size, part in zip(sizes, parts, strict=True):
            wanted = size * len(whole.train) if size <= 1 else size
            assert np.array_equal(part.held, whole.held)
            assert len(part.train) == pytest.approx(wanted, abs=8 if grouped else 0.5)
            if grouped:
                assert np.isin(groups, groups[part.train]).sum() == len(part.train)
            else:
                shares = np.bincount(labels[whole.train]) / len(whole.train)
                assert np.bincount(labels[part.train]) == pytest.approx(wanted * shares, abs=1.5)
    assert np.array_equal(samples[0].repeats, outer.repeats)


def test_flips_are_exact_nested_and_only_among_the_training_rows():
    outer, labels, _ = dealt(0)
    levels = [0.1, 0.25, 1]
    noisy = [subsample_and_flip(outer, labels, None, 3, label_noise=level) for level in levels]
    for parts in zip(*noisy, strict=True):
        flips = [np.flatnonzero(part.labels(labels) != labels) for part in parts]
        assert [len(own) for own in flips] == [32, 80, 320]
        assert set(flips[-1]) == set(parts[0].train)
        for (low, rows), (high, _) in pairwise(zip(parts, flips, strict=True)):
            assert np.array_equal(low.labels(labels)[rows], high.labels(labels)[rows])
    targets = np.bincount(noisy[-1].labels[:, labels == 0].ravel())[1:]
    assert targets == pytest.approx(targets.mean(), rel=0.15)
    other = subsample_and_flip(outer, labels, None, 4, label_noise=0.1)
    assert not np.array_equal(other.labels, noisy[0].labels)


def test_the_test_rows_labels_change_no_sample_and_no_flip():
    outer, labels, _ = dealt(1, method="stratified")
    part, spoilt = next(iter(outer)), labels.copy()
    spoilt[part.held] = 7
    a, b = (subsample_and_flip(outer, own, None, 0, 0.5, 0.3) for own in (labels, spoilt))
    assert np.array_equal(a.folds[0], b.folds[0])
    assert np.array_equal(a.labels[0, part.train], b.labels[0, part.train])


def test_more_rows_than_a_split_has():
    with pytest.raises(KnnlabError, match="cannot be 321: a split has only 320 training rows"):
        subsample_and_flip(*dealt(0), 0, 321)
