"""Intervals and tests: their formulas, and in simulation what they promise."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from benchmarks import binary_coverage, coverage
from knnlab.evaluation import intervals, significance
from knnlab.evaluation.answers import Aim, Answers
from knnlab.evaluation.outcomes import Outcomes
from knnlab.evaluation.scoring import score
from knnlab.evaluation.trials import Trials

ACTUAL = np.arange(100) % 2


def outcomes(actual, predicted, splits=1, repeats=1):
    """Each repeat tests every row once, in equal folds."""
    rows, folds = len(actual) // repeats, splits // repeats
    return Outcomes(
        split=np.arange(len(actual)) * splits // len(actual),
        row=np.arange(len(actual)) % rows,
        actual=actual,
        predicted=predicted,
        tied=None,
        probabilities=None,
        commonest=np.zeros(splits, int),
        train_rows=np.full(splits, rows - rows // folds or rows),
        repeat=np.arange(splits) // folds,
    )


def wrong_in(rows, **design):
    return outcomes(ACTUAL, np.where(np.isin(np.arange(100), rows), 1 - ACTUAL, ACTUAL), **design)


def test_wilsons_interval():
    assert intervals.wilson(269 / 270, 270) == pytest.approx((0.979323, 0.999346), abs=1e-6)
    assert (intervals.wilson(0, 9)[0], intervals.wilson(1, 9)[1]) == (0, 1)


def test_the_interval_over_splits_is_corrected_and_never_narrower_than_wilsons():
    uneven = wrong_in([*range(9), 20, 21, *range(40, 52), 80], splits=5)
    values = uneven.scores("accuracy")
    half = 2.776445 * np.sqrt((1 / 5 + 1 / 4) * values.var(ddof=1))
    assert intervals.of_score(uneven, "accuracy", None) == pytest.approx((0.76 - half, 1))
    assert intervals.of_score(wrong_in([], splits=5), "accuracy", None) == intervals.wilson(1, 100)


@pytest.mark.parametrize("name", coverage.NAMES)
def test_trials_give_the_score_and_the_variance_of_drawing_groups(name):
    random = np.random.RandomState(0)
    groups, actual = np.repeat(np.arange(150), 4), random.choice(3, 600, p=[0.6, 0.3, 0.1])
    predicted = np.where(
        random.rand(600) < random.rand(150)[groups], actual, random.randint(3, size=600)
    )
    trials = Trials.of(name, actual, predicted)
    assert trials.terms(trials.rates).sum() == pytest.approx(
        score(name, Answers(actual, predicted))
    )
    draws = ((4 * random.randint(150, size=(150, 1)) + np.arange(4)).ravel() for _ in range(2000))
    plain = np.std([score(name, Answers(actual[rows], predicted[rows])) for rows in draws])
    assert np.linalg.norm(trials.unit_residuals(groups)) == pytest.approx(plain, rel=0.06)


def test_groups_whose_rows_are_all_alike_count_as_one_row_each():
    found = intervals.of_score(wrong_in(range(20)), "accuracy", np.arange(100) // 5)
    assert found == pytest.approx(intervals.wilson(0.8, 20), abs=0.006)


def test_a_score_over_classes_pools_a_repeats_folds():
    actual = np.tile(np.arange(100) < 3, 2).astype(int)
    never = outcomes(actual, 0 * actual, splits=20, repeats=2)
    assert never.scores("balanced_accuracy").tolist() == [0.5, 0.5]
    assert never.scores("balanced_accuracy", baseline=True).tolist() == [0.5, 0.5]


@pytest.mark.parametrize("name", coverage.NAMES)
@pytest.mark.parametrize("groups", [None, np.arange(100) // 10], ids=["rows", "groups"])
@pytest.mark.parametrize("splits", [1, 5])
@pytest.mark.parametrize("wrong", [[], range(100), range(0, 100, 2)], ids=["none", "all", "half"])
def test_no_interval_has_zero_width(name, groups, splits, wrong):
    own = wrong_in(wrong, splits=splits)
    assert np.ptp(intervals.of_score(own, name, groups)) > 0.03
    same = significance.compare(own, own, name, groups)
    assert (same.p, same.low < -0.02, same.high > 0.02) == (1, True, True)


def test_what_supports_no_interval():
    own, sizes = wrong_in([]), np.array([99, 99])
    assert "only 3 groups" in intervals.obstacle(own, "accuracy", np.arange(100) % 3, sizes)
    assert intervals.obstacle(own, "accuracy", np.arange(100) % 4, sizes) is None
    assert "lack 1" in intervals.obstacle(own, "macro_f1", None, np.array([99, 99, 9]))
    assert intervals.obstacle(own, "accuracy", None, np.array([99, 99, 9])) is None
    pairs = outcomes(np.arange(100) // 2, np.arange(100) // 2, splits=5)
    assert intervals.obstacle(pairs, "accuracy", None, np.full(50, 2)) == intervals.TINY_CLASSES


def test_the_corrected_t_test():
    found = significance.corrected_t(np.array([0.02, 0, 0.04, 0.01, 0.03]), 1 / 4)
    assert (
        found.p == pytest.approx(2 * stats.t.sf(1.885618, 4)) == pytest.approx(0.132419, abs=1e-6)
    )
    assert found.low < 0 < found.high


def test_one_split_is_tested_by_mcnemar_or_over_its_groups():
    base, variant = wrong_in(range(2)), wrong_in(range(90, 100))
    found = significance.compare(base, variant, "accuracy", None)
    assert (found.test, found.difference) == ("mcnemar", pytest.approx(-0.08))
    assert found.p == pytest.approx(0.038574, abs=1e-6)
    assert found.low < -0.08 < found.high < 0
    assert significance.compare(base, variant, "macro_f1", None).test == "paired_t"
    grouped = significance.compare(base, variant, "accuracy", np.arange(100) // 10)
    assert (grouped.test, grouped.p > 0.4) == ("paired_t", True)  # The mistakes are one group's.
    spread = significance.compare(
        base, wrong_in(range(0, 100, 3)), "accuracy", np.arange(100) // 10
    )
    assert spread.p < 0.001


def test_holms_correction():
    assert significance.holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


@pytest.mark.parametrize(
    ("world", "design"),
    [
        ("300", "one split"),
        ("60", "5 folds"),
        ("300, a 5% class", "one split"),
        ("20 patients", "one split"),
        ("10 patients", "10 repeats"),
        ("4 sites", "5 folds"),
        ("300", "10 repeats, a fifth of the training rows"),
    ],
)
def test_intervals_cover_and_equal_variants_are_seldom_called_different(world, design, monkeypatch):
    """A short run of `make bench ROWS=coverage`, with room for its chance error of 2 points."""
    monkeypatch.setattr(coverage, "FRESH_ROWS", 1500)
    own = coverage.WORLDS[world], (coverage.DESIGNS | coverage.HANDICAPPED)[design]
    found = np.array([coverage.study(*own, seed) for seed in range(150)])
    covers, width, _, covers_zero, alarms = np.nanmean(found, axis=0).T
    assert min(*covers, *covers_zero) >= 0.9
    assert alarms.max() <= 0.1
    assert (width < 2.4 * 3.92 * np.nanstd(found[..., 2], axis=0)).all()


@pytest.mark.parametrize("rows", [400, 200_000])
def test_the_aucs_interval_is_delongs(rows):
    random, actual = np.random.RandomState(0), np.arange(rows) % 2
    share = stats.norm.cdf(random.randn(rows) + actual).round(2)
    own = replace(outcomes(actual, actual), probabilities=np.c_[1 - share, share])
    positives, negatives = np.sort(share[actual == 1]), np.sort(share[actual == 0])

    def places(these, among):
        return (
            sum(np.searchsorted(among, these, side) for side in ("left", "right")) / 2 / len(among)
        )

    v10, v01 = places(positives, negatives), places(negatives, positives)
    half = 1.959964 * np.sqrt(v10.var(ddof=1) / len(v10) + v01.var(ddof=1) / len(v01))
    assert intervals.of_score(own, "roc_auc", None, Aim(1)) == pytest.approx(
        (v10.mean() - half, v10.mean() + half)
    )


@pytest.mark.parametrize("world", ["600", "600, a 5% class"])
def test_the_intervals_of_two_classes_cover_too(world):
    own = binary_coverage.WORLDS[world], coverage.DESIGNS["one split"]
    found = np.array([coverage.study(*own, seed, binary_coverage.METHOD) for seed in range(150)])
    covers, _, _, _, alarms = np.nanmean(found, axis=0).T
    assert covers.min() >= 0.9
    assert alarms.max() <= 0.11
