import numpy as np
import pytest

from knnlab.evaluation import ranks


def test_demsars_example():
    """The AUC of C4.5, and of C4.5 with m tuned, in his table 2; and his critical difference."""
    plain = [763, 599, 954, 628, 882, 936, 661, 583, 775, 1000, 940, 619, 972, 957]
    tuned = [768, 591, 971, 661, 888, 931, 668, 583, 838, 1000, 962, 666, 981, 978]
    *counts, p = ranks.against(np.array(tuned) / 1000, np.array(plain) / 1000)
    assert counts == [10, 2, 2]
    assert 0.005 < p < 0.02
    assert ranks.critical_difference(14, 4) == pytest.approx(1.25, abs=0.005)


def test_scores_that_differ_by_rounding_tie():
    merits = np.array([[0.1 + 0.2, 0.3, 0.3]] * 7)
    assert ranks.mean_ranks(merits).tolist() == [2, 2, 2]
    assert ranks.against(*merits.T[:2]) == (0, 7, 0, 1)
    assert ranks.friedman(merits) == (0, 1)


@pytest.mark.parametrize("tests", [1, 2, 8, 100])
def test_the_fewest_data_sets_that_can_show_a_difference(tests):
    fewest = ranks.fewest_datasets(tests)
    p = [ranks.against(np.arange(1.0, n + 1), np.zeros(n))[3] for n in (fewest - 1, fewest)]
    assert p[0] * tests >= 0.05 > p[1] * tests


@pytest.mark.parametrize("datasets", [6, 20])
def test_equal_methods_are_seldom_called_different(datasets):
    studies = np.random.RandomState(0).randn(600, datasets, 3)
    gap = ranks.critical_difference(datasets, 3)
    alarms = [
        (
            ranks.against(*m.T[:2])[3] < 0.05,
            ranks.friedman(m)[1] < 0.05,
            np.ptp(ranks.mean_ranks(m)) >= gap,
        )
        for m in studies
    ]
    assert all(0.01 < rate < 0.08 for rate in np.mean(alarms, axis=0))
