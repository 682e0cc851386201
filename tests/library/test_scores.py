import numpy as np
import pytest
from sklearn import metrics

from knnlab.evaluation import curves, scores
from knnlab.tuning.candidates import Candidate
from knnlab.tuning.selection import best, one_se

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
PEERS = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "macro_f1": lambda actual, predicted: metrics.f1_score(actual, predicted, average="macro"),
}


def answers(seed, classes, rows=40):
    random = np.random.RandomState(seed)
    actual = random.randint(classes, size=rows)
    return actual, np.where(random.rand(rows) < 0.6, actual, random.randint(classes + 2, size=rows))


@pytest.mark.parametrize(("classes", "count"), [(2, 5), (3, 40), (25, 4)])
def test_pooled_scores_and_their_jackknife_equal_scikit_learn(classes, count):
    actual, predicted = answers(classes, classes)
    folds = np.arange(40) % count
    for (mean, se), (name, peer) in zip(
        scores.cross_validated(list(PEERS), folds, actual, predicted), PEERS.items(), strict=True
    ):
        without = [peer(actual[folds != fold], predicted[folds != fold]) for fold in range(count)]
        assert (
            mean == scores.score(name, actual, predicted) == pytest.approx(peer(actual, predicted))
        )
        assert se == pytest.approx(np.sqrt((count - 1) * np.var(without)))


def test_on_equal_folds_the_error_of_accuracy_is_the_usual_one():
    (actual, predicted), folds = answers(0, 3), np.arange(40) % 5
    each = [np.mean((actual == predicted)[folds == fold]) for fold in range(5)]
    assert scores.cross_validated(["accuracy"], folds, actual, predicted)[0, 1] == pytest.approx(
        np.std(each, ddof=1) / 5**0.5
    )


def test_ranking_scores_equal_scikit_learn_amid_ties():
    random = np.random.RandomState(0)
    positive = random.rand(200) < 0.2
    probability = (random.rand(200) * 0.7 + 0.3 * positive).round(1)
    assert curves.roc_auc(positive, probability) == pytest.approx(
        metrics.roc_auc_score(positive, probability)
    )
    expected = metrics.average_precision_score(positive, probability)
    assert curves.average_precision(positive, probability) == pytest.approx(expected)


def test_best_takes_the_first_of_equals_and_one_se_the_largest_close_k():
    grid = [Candidate(k, weights) for k in (1, 3, 5, 7) for weights in ("inverse", "uniform")]
    mean = np.array([np.nan, 0.8, 0.9, 0.9 + 1e-12, 0.86, 0.9, 0.84, 0.89])
    assert grid[best(grid, mean, np.full(8, 0.05))] == Candidate(3, "inverse")
    assert grid[one_se(grid, mean, np.full(8, 0.05))] == Candidate(5, "inverse")
