"""Blocks of consecutive rows, as the units of intervals and tests."""

import numpy as np
import pytest
from scipy.signal import lfilter

from benchmarks.simulation.series import SeriesScenario, judge_study
from benchmarks.simulation.summary import count_rates
from knnlab.evaluation.blocks import estimate_autocorrelation_time


@pytest.mark.parametrize("correlation", [0, 0.5, 0.9])
def test_the_autocorrelation_time_of_an_autoregression_is_found(correlation):
    series = lfilter([1], [1, -correlation], np.random.RandomState(0).randn(50_000))
    expected = (1 + correlation) / (1 - correlation)
    assert estimate_autocorrelation_time(series) == pytest.approx(expected, rel=0.15)


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_intervals_cover_and_equal_models_are_seldom_told_apart(task):
    scenario = SeriesScenario(task, 1000, 0.8)
    rates = count_rates(scenario, [judge_study(scenario, seed) for seed in range(80)])
    assert list(rates) == list(scenario.scores)
    for of_score in rates.values():
        assert of_score.coverage >= 0.88
        assert of_score.called_different <= 0.09


def test_errors_that_change_too_slowly_get_no_interval():
    scenario = SeriesScenario("regression", 300, 0.995)
    assert sum(judge_study(scenario, seed)[0] is None for seed in range(20)) >= 18
