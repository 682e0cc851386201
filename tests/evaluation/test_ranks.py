import numpy as np
import pytest

from knnlab.evaluation import ranks
from knnlab.report.comparison import Comparison, ExperimentRow, Verdict
from knnlab.report.ranking import rank_variants


def test_demsars_example():
    """The AUC of C4.5, and of C4.5 with m tuned, in his table 2; and his critical difference."""
    plain = [763, 599, 954, 628, 882, 936, 661, 583, 775, 1000, 940, 619, 972, 957]
    tuned = [768, 591, 971, 661, 888, 931, 668, 583, 838, 1000, 962, 666, 981, 978]
    test = ranks.run_signed_rank_test(np.array(tuned) / 1000, np.array(plain) / 1000)
    assert (test.wins, test.ties, test.losses) == (10, 2, 2)
    assert 0.005 < test.p < 0.02
    assert ranks.critical_difference(14, 4) == pytest.approx(1.25, abs=0.005)


@pytest.mark.parametrize(
    ("score", "verdict"), [("accuracy", Verdict.BETTER), ("brier", Verdict.WORSE)]
)
def test_the_verdict_follows_the_signed_ranks_and_not_the_count_of_wins(score, verdict):
    differences = [*np.linspace(0.24, 0.48, 12), *[-0.05] * 12]
    rows = [
        ExperimentRow(
            variant,
            rival=False,
            training_rows=1,
            kept=None,
            positive=None,
            score=value,
            dataset=str(number),
            score_name=score,
        )
        for number, difference in enumerate(differences)
        for variant, value in (("base", 0.5), ("variant", 0.5 + difference))
    ]
    ranking = rank_variants(Comparison(score, [], rows))
    (row,) = ranking.tested
    assert (row.wins, row.losses, abs(row.signed_rank)) == (12, 12, 222 - 78)
    assert row.p == pytest.approx(0.04, abs=0.005)
    assert ranking.judge(row) == verdict


def test_scores_that_differ_by_rounding_tie():
    merits = np.array([[0.1 + 0.2, 0.3, 0.3]] * 7)
    assert ranks.mean_ranks(merits).tolist() == [2, 2, 2]
    assert ranks.run_signed_rank_test(*merits.T[:2]) == ranks.SignedRankTest(0, 7, 0, 0, 1)
    assert ranks.friedman(merits) == (0, 1)


@pytest.mark.parametrize("tests", [1, 2, 8, 100])
def test_the_fewest_data_sets_that_can_show_a_difference(tests):
    fewest = ranks.fewest_datasets(tests)
    p = [
        ranks.run_signed_rank_test(np.arange(1.0, n + 1), np.zeros(n)).p
        for n in (fewest - 1, fewest)
    ]
    assert p[0] * tests >= 0.05 > p[1] * tests


@pytest.mark.parametrize("datasets", [6, 20])
def test_equal_methods_are_seldom_called_different(datasets):
    studies = np.random.RandomState(0).randn(600, datasets, 3)
    gap = ranks.critical_difference(datasets, 3)
    alarms = [
        (
            ranks.run_signed_rank_test(*m.T[:2]).p < 0.05,
            ranks.friedman(m)[1] < 0.05,
            np.ptp(ranks.mean_ranks(m)) >= gap,
        )
        for m in studies
    ]
    assert all(0.01 < rate < 0.08 for rate in np.mean(alarms, axis=0))
