"""The intervals and tests of regression and of several labels, in small simulations."""

import numpy as np
import pytest

from benchmarks.simulation.other_targets import TargetScenario, judge_study
from benchmarks.simulation.study import Design
from benchmarks.simulation.summary import count_rates
from knnlab.arrays.label_sets import find_distinct_sets
from knnlab.evaluation import significance
from knnlab.methods.scores import SCORES
from knnlab.model_selection.testing import collect_predictions
from knnlab.targets.make import make_target
from knnlab.targets.target import Votes


def simulate(scenario, n_studies):
    return count_rates(scenario, [judge_study(scenario, seed) for seed in range(n_studies)])


@pytest.mark.parametrize(
    "scenario",
    [
        TargetScenario("lognormal", 200),
        TargetScenario("t(3)", 100, Design("kfold")),
        TargetScenario(4, 400),
    ],
    ids=["skewed", "heavy-tailed", "labels"],
)
def test_intervals_cover_and_equal_models_are_seldom_told_apart(scenario):
    rates = simulate(scenario, 100)
    assert list(rates) == list(scenario.scores)
    for of_score in rates.values():
        assert of_score.coverage >= 0.88
        assert of_score.called_different <= 0.08
        assert of_score.relative_width < 2.5


@pytest.mark.parametrize(("label", "score"), [("normal", "rmse"), (6, "micro_f1")])
def test_a_worse_variant_is_found(label, score):
    assert simulate(TargetScenario(label, 500, variant_noise=4), 20)[score].called_worse >= 0.9


@pytest.mark.parametrize("name", [name for name in SCORES if SCORES[name].task != "classification"])
def test_p_is_under_the_level_exactly_when_the_interval_excludes_zero(name):
    is_significant = []
    for seed in range(30):
        random = np.random.RandomState(seed)
        signal = random.randn(80) if SCORES[name].task == "regression" else random.randn(80, 4)
        splits = Design("kfold" if seed % 2 else "stratified").split(np.zeros(80, int), None, seed)
        target, y = make_target("regression", []), signal
        if signal.ndim == 2:
            sets, y = find_distinct_sets(signal > 0)
            target = make_target("multilabel", list("abcd"), sets)
        models = []
        for noise in random.uniform(0, 3, 2):
            guess = signal + noise * random.standard_normal(signal.shape)
            y_pred = guess if signal.ndim == 1 else guess > 0
            shares = 1 / (1 + np.exp(-guess.reshape(80, -1)))
            votes = [Votes(shares[s.test], y_pred[s.test], s.test < 0) for s in splits]
            models.append(collect_predictions(splits, y, target, votes))
        test = significance.compare(*models, name, None)
        assert (test.p < 0.05) == (test.low > 0 or test.high < 0)
        is_significant.append(test.p < 0.05)
    assert 0 < np.mean(is_significant) < 1
