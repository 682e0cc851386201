"""Intervals and tests: their formulas, and in simulation what they promise."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from benchmarks.simulation import populations, summary
from benchmarks.simulation.scenarios import get_scenario
from knnlab.evaluation import intervals, mcnemar, significance
from knnlab.evaluation.predictions import Predictions
from knnlab.evaluation.scoring import score
from knnlab.evaluation.split_predictions import SplitPredictions
from knnlab.evaluation.training_variance import Tuning
from knnlab.evaluation.trials import Trials
from knnlab.methods.scores import SCORES
from knnlab.methods.selection import ScoringOptions

Y_TRUE = np.arange(100) % 2
CLASS_SCORES = ("accuracy", "balanced_accuracy", "macro_f1")


def make_predictions(y_true, y_pred, splits=1, repeats=1):
    """Each repeat tests every row once, in equal folds."""
    rows, folds = len(y_true) // repeats, splits // repeats
    train_rows = np.full(splits, rows - rows // folds or 7 * rows // 3)
    return SplitPredictions(
        split=np.arange(len(y_true)) * splits // len(y_true),
        row=np.arange(len(y_true)) % rows,
        y_true=y_true,
        y_pred=y_pred,
        tied=None,
        probabilities=None,
        baseline=np.zeros(splits, int),
        train_rows=train_rows,
        fitted_rows=train_rows,
        flipped_rows=np.zeros(splits, int),
        repeat=np.arange(splits) // folds,
    )


def wrong_in(rows, **design):
    return make_predictions(
        Y_TRUE, np.where(np.isin(np.arange(100), rows), 1 - Y_TRUE, Y_TRUE), **design
    )


def test_wilsons_interval():
    assert intervals.compute_wilson_interval(269 / 270, 270) == pytest.approx(
        (0.979323, 0.999346), abs=1e-6
    )
    assert (
        intervals.compute_wilson_interval(0, 9)[0],
        intervals.compute_wilson_interval(1, 9)[1],
    ) == (0, 1)


def test_the_interval_over_folds_counts_each_row_as_two_thirds_of_one():
    all_right = intervals.compute_interval(wrong_in([], splits=5), "accuracy", None)
    assert all_right == pytest.approx(intervals.compute_wilson_interval(1, 100 / 1.5))


@pytest.mark.parametrize("name", CLASS_SCORES)
def test_trials_give_the_score_and_the_variance_of_drawing_groups(name):
    random = np.random.RandomState(0)
    groups, y_true = np.repeat(np.arange(150), 4), random.choice(3, 600, p=[0.6, 0.3, 0.1])
    y_pred = np.where(
        random.rand(600) < random.rand(150)[groups], y_true, random.randint(3, size=600)
    )
    trials = Trials.from_predictions(name, y_true, y_pred)
    assert trials.compute_terms(trials.rates).sum() == pytest.approx(
        score(name, Predictions(y_true, y_pred))
    )
    resamples = (
        (4 * random.randint(150, size=(150, 1)) + np.arange(4)).ravel() for _ in range(2000)
    )
    plain = np.std([score(name, Predictions(y_true[rows], y_pred[rows])) for rows in resamples])
    assert np.linalg.norm(trials.sum_residuals(groups)) == pytest.approx(plain, rel=0.06)


def test_groups_whose_rows_are_all_alike_count_as_one_row_each():
    interval = intervals.compute_interval(wrong_in(range(20)), "accuracy", np.arange(100) // 5)
    assert interval == pytest.approx(intervals.compute_wilson_interval(0.8, 20), abs=0.006)


def test_a_score_over_classes_pools_a_repeats_folds():
    y_true = np.tile(np.arange(100) < 3, 2).astype(int)
    never = make_predictions(y_true, 0 * y_true, splits=20, repeats=2)
    assert never.scores("balanced_accuracy").tolist() == [0.5, 0.5]
    assert never.scores("balanced_accuracy", baseline=True).tolist() == [0.5, 0.5]


@pytest.mark.parametrize("name", CLASS_SCORES)
@pytest.mark.parametrize("groups", [None, np.arange(100) // 10], ids=["rows", "groups"])
@pytest.mark.parametrize("splits", [1, 5])
@pytest.mark.parametrize("wrong", [[], range(100), range(0, 100, 2)], ids=["none", "all", "half"])
def test_no_interval_has_zero_width(name, groups, splits, wrong):
    predictions = wrong_in(wrong, splits=splits)
    assert np.ptp(intervals.compute_interval(predictions, name, groups)) > 0.03
    same = significance.compare(predictions, predictions, name, groups)
    assert (same.p, same.low < -0.02, same.high > 0.02) == (1, True, True)


def test_what_supports_no_interval():
    predictions, sizes = wrong_in([]), np.array([99, 99])
    assert "only 3 groups" in str(
        intervals.find_obstacle(predictions, "accuracy", np.arange(100) % 3, sizes)
    )
    assert intervals.find_obstacle(predictions, "accuracy", np.arange(100) % 4, sizes) is None
    assert "lack 1" in str(
        intervals.find_obstacle(predictions, "macro_f1", None, np.array([99, 99, 9]))
    )
    assert intervals.find_obstacle(predictions, "accuracy", None, np.array([99, 99, 9])) is None
    pairs = make_predictions(np.arange(100) // 2, np.arange(100) // 2, splits=5)
    assert (
        intervals.find_obstacle(pairs, "accuracy", None, np.full(50, 2)) == intervals.TINY_CLASSES
    )


def assert_p_agrees_with_interval(test):
    assert test.low <= test.difference <= test.high
    assert (test.p < 0.05) == (test.low > 0 or test.high < 0), test


def test_folds_that_happen_to_agree_prove_no_more_than_their_rows():
    """Each of five folds has ten errors against eight or nine, so the folds barely vary."""
    y_true, place, fold = np.arange(500) % 2, np.arange(500) % 100, np.arange(500) // 100
    base = make_predictions(y_true, y_true ^ (place < 10), splits=5)
    variant = make_predictions(y_true, y_true ^ (place >= 91 + (fold == 0)), splits=5)
    test = significance.compare(base, variant, "accuracy", None)
    assert (test.difference, test.p > 0.5) == (pytest.approx(6 / 500), True)
    assert_p_agrees_with_interval(test)


@pytest.mark.parametrize("name", [name for name in SCORES if SCORES[name].task == "classification"])
def test_p_is_under_the_level_exactly_when_the_interval_excludes_zero(name):
    random, is_significant = np.random.RandomState(0), []
    for splits, repeats in [(1, 1), (5, 1), (2, 2), (15, 3)] * 12:
        n_rows = random.choice([60, 200])
        y_true = np.tile(np.arange(n_rows) % 3 == 0, repeats).astype(int)
        groups = None if random.rand() < 0.6 else np.tile(np.arange(n_rows) // 4, repeats)
        models = []
        for gap in random.uniform(0, 3, 2):
            share = stats.norm.cdf(random.randn(len(y_true)) + gap * (y_true - 0.5))
            model = make_predictions(y_true, (share > 0.5).astype(int), splits, repeats)
            models.append(replace(model, probabilities=np.c_[1 - share, share]))
        tunings = (Tuning(has_candidates=random.rand() < 0.5), Tuning())
        test = significance.compare(*models, name, groups, ScoringOptions(1, 5, 1), tunings)
        assert_p_agrees_with_interval(test)
        is_significant.append(test.p < 0.05)
    assert set(is_significant) == {False, True}


def test_mcnemars_interval_matches_its_p_and_covers_by_exact_count():
    n_rows = 20
    counts = np.array([(a, b) for a in range(n_rows + 1) for b in range(n_rows + 1 - a)])
    low, high = np.array([mcnemar.compute_interval(a, b, n_rows) for a, b in counts]).T
    p = np.array([mcnemar.compute_p_value(a, b) for a, b in counts])
    assert p[1:] == pytest.approx([stats.binomtest(b, a + b).pvalue for a, b in counts[1:]])
    assert ((p < 0.05) == ((low > 0) | (high < 0))).all()
    cells = np.c_[counts, n_rows - counts.sum(axis=1)]
    for chances in np.random.RandomState(0).dirichlet([0.5, 0.5, 1], 200):
        covers = (low <= chances[1] - chances[0]) & (chances[1] - chances[0] <= high)
        assert stats.multinomial.pmf(cells, n_rows, chances) @ covers >= 0.95


def test_with_many_rows_mcnemars_interval_is_the_usual_one():
    half = 1.96 * np.sqrt(3000 - 2000**2 / 10_000) / 10_000
    interval = mcnemar.compute_interval(500, 2500, 10_000)
    assert interval == pytest.approx((0.2 - half, 0.2 + half), abs=2e-4)


def test_one_split_is_tested_by_mcnemar_or_over_its_groups():
    base, variant = wrong_in(range(2)), wrong_in(range(90, 100))
    test = significance.compare(base, variant, "accuracy", None)
    assert (test.test, test.difference) == ("mcnemar", pytest.approx(-0.08))
    assert test.p == pytest.approx(0.038574, abs=1e-6)
    assert test.low < -0.08 < test.high < 0
    assert significance.compare(base, variant, "macro_f1", None).test == "paired_t"
    grouped = significance.compare(base, variant, "accuracy", np.arange(100) // 10)
    assert (grouped.test, grouped.p > 0.4) == ("paired_t", True)  # The mistakes are one group's.
    spread = significance.compare(
        base, wrong_in(range(0, 100, 3)), "accuracy", np.arange(100) // 10
    )
    assert spread.p < 0.001


def test_holms_correction():
    assert significance.holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def simulate_briefly(scenario, n_studies):
    studies = [summary.judge_study(scenario, seed) for seed in range(n_studies)]
    return summary.count_rates(scenario, studies)


@pytest.mark.parametrize(
    "name",
    [
        ("300", "k = 5", "one split"),
        ("300", "k = 5", "one split, a tenth trained on"),
        ("300", "tuned k", "one split, 30% flipped"),
        ("60", "k = 5", "5 folds"),
        ("300, a 5% class", "k = 5", "one split"),
        ("20 patients", "k = 5", "one split"),
        ("10 patients", "k = 5", "3 repeats"),
        ("4 sites", "k = 5", "5 folds"),
        ("600", "tuned k and cut-off", "one split"),
        ("600, a 5% class", "k = 15, cut at the base rate", "one split"),
    ],
    ids="; ".join,
)
@pytest.mark.slow
def test_intervals_cover_and_equal_variants_are_seldom_called_different(name, monkeypatch):
    """A short run of `make bench ROWS=coverage`, with room for its chance error of 2 points."""
    monkeypatch.setattr(populations, "FRESH_ROWS", 1500)
    rates = simulate_briefly(get_scenario(*name), 120)
    assert len(rates) >= 3
    assert min(rate.coverage for rate in rates.values()) >= 0.9
    assert max(rate.called_different for rate in rates.values()) <= 0.1
    assert np.median([rate.relative_width for rate in rates.values()]) < 2.4


def test_more_repeats_cost_no_power_and_widen_no_interval(monkeypatch):
    monkeypatch.setattr(populations, "FRESH_ROWS", 300)
    scenario = replace(
        get_scenario("300", "k = 5", "one split"), scores=("accuracy",), variant_is_worse=True
    )
    one, two, three = (
        simulate_briefly(replace(scenario, design=replace(scenario.design, repeats=n)), 150)
        for n in (1, 2, 3)
    )
    assert (
        0.1
        < one["accuracy"].called_worse
        <= min(two["accuracy"].called_worse, three["accuracy"].called_worse)
    )
    assert one["accuracy"].width > two["accuracy"].width > three["accuracy"].width


@pytest.mark.parametrize("rows", [400, 200_000])
def test_the_aucs_interval_is_delongs(rows):
    random, y_true = np.random.RandomState(0), np.arange(rows) % 2
    share = stats.norm.cdf(random.randn(rows) + y_true).round(2)
    predictions = replace(make_predictions(y_true, y_true), probabilities=np.c_[1 - share, share])
    positives, negatives = np.sort(share[y_true == 1]), np.sort(share[y_true == 0])

    def places(these, among):
        return (
            sum(np.searchsorted(among, these, side) for side in ("left", "right")) / 2 / len(among)
        )

    v10, v01 = places(positives, negatives), places(negatives, positives)
    half = 1.959964 * np.sqrt(v10.var(ddof=1) / len(v10) + v01.var(ddof=1) / len(v01))
    assert intervals.compute_interval(
        predictions, "roc_auc", None, ScoringOptions(1)
    ) == pytest.approx((v10.mean() - half, v10.mean() + half))
