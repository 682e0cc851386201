from functools import partial

import numpy as np
import pytest
from sklearn import metrics

from knnlab.evaluation import scoring
from knnlab.evaluation.cutoff import cut
from knnlab.evaluation.predictions import Predictions
from knnlab.methods.candidates import Candidate
from knnlab.methods.selection import CutoffRule, ScoringOptions
from knnlab.model_selection.selection_rules import best, one_se

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
PEERS = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "macro_f1": partial(metrics.f1_score, average="macro"),
}
OF_CLASS_1 = {
    "sensitivity": metrics.recall_score,
    "specificity": partial(metrics.recall_score, pos_label=0),
    "precision": metrics.precision_score,
    "npv": partial(metrics.precision_score, pos_label=0),
    "f1": metrics.f1_score,
    "mcc": metrics.matthews_corrcoef,
    "cost": lambda a, p: np.mean(7 * (a > p) + 2 * (a < p)),
}
OF_SHARES = {
    "roc_auc": metrics.roc_auc_score,
    "average_precision": metrics.average_precision_score,
    "brier": metrics.brier_score_loss,
    "log_loss": metrics.log_loss,
}
AIM = ScoringOptions(1, false_negative=7, false_positive=2)


def answers(seed, classes, rows=40):
    random = np.random.RandomState(seed)
    actual = random.randint(classes, size=rows)
    return actual, np.where(random.rand(rows) < 0.6, actual, random.randint(classes + 2, size=rows))


def ranked(rows=200, classes=2):
    """With many tied probabilities."""
    random = np.random.RandomState(0)
    actual = random.randint(classes, size=rows) * (random.rand(rows) < 0.6)
    votes = (
        random.randint(4, size=(rows, classes)) + 2 * np.eye(classes)[actual] + np.eye(classes)[0]
    )
    return Predictions(actual, votes.argmax(axis=1), votes / votes.sum(axis=1, keepdims=True))


@pytest.mark.parametrize(("classes", "count"), [(2, 5), (3, 40), (25, 4)])
def test_pooled_scores_and_their_jackknife_equal_scikit_learn(classes, count):
    (actual, predicted), folds = answers(classes, classes), np.arange(40) % count
    own = Predictions(actual, predicted)
    found = scoring.cross_validated(list(PEERS), folds, own)
    for (mean, se), (name, peer) in zip(found, PEERS.items(), strict=True):
        without = [peer(actual[folds != fold], predicted[folds != fold]) for fold in range(count)]
        assert mean == scoring.score(name, own) == pytest.approx(peer(actual, predicted))
        assert se == pytest.approx(np.sqrt((count - 1) * np.var(without)))


@pytest.mark.parametrize("name", OF_CLASS_1 | OF_SHARES)
def test_scores_of_two_classes_equal_scikit_learn_with_an_error_near_the_jackknifes(name):
    own, folds = ranked(600), np.arange(600) // 60
    said, peer = (
        (own.predicted, OF_CLASS_1.get(name))
        if name in OF_CLASS_1
        else (own.shares[:, 1], OF_SHARES[name])
    )
    ((mean, se),) = scoring.cross_validated([name], folds, own, AIM)
    assert mean == pytest.approx(peer(own.actual, said))
    without = [peer(own.actual[folds != fold], said[folds != fold]) for fold in range(10)]
    assert se == pytest.approx(3 * np.std(without), rel=0.1)


def test_more_classes_are_scored_each_against_the_rest():
    own = ranked(classes=4)
    truth, score = np.eye(4)[own.actual], partial(scoring.score, answers=own)
    assert score("roc_auc") == pytest.approx(metrics.roc_auc_score(truth, own.shares))
    assert score("average_precision") == pytest.approx(
        metrics.average_precision_score(truth, own.shares)
    )
    assert score("f1") == pytest.approx(score("macro_f1"))
    each = [metrics.matthews_corrcoef(own.actual == c, own.predicted == c) for c in range(4)]
    assert score("mcc") == pytest.approx(np.mean(each))
    errors, weights = np.square(truth - own.shares).sum(axis=1), 1 / truth.sum(axis=0)[own.actual]
    assert score("brier") == pytest.approx(errors.mean())
    assert score("brier", options=ScoringOptions(equal_classes=True)) == pytest.approx(
        np.average(errors, weights=weights)
    )


def test_top_five_shares_tied_places_and_gives_none_to_a_class_without_a_vote():
    shares = np.array(
        [[3, 2, 1, 1, 1, 1, 1, 0], [1, 0, 0, 0, 0, 0, 0, 0], [1, 1, 1, 1, 1, 0, 0, 0]]
    )
    actual = np.array([4, 1, 4])
    assert scoring.top_accuracy(Predictions(actual, actual, shares), 5) == pytest.approx(
        (3 / 5 + 0 + 1) / 3
    )


@pytest.mark.parametrize(
    "rule",
    [
        *(
            CutoffRule(score=name)
            for name in ("balanced_accuracy", "accuracy", "f1", "mcc", "cost")
        ),
        CutoffRule(score="specificity", demanded="sensitivity", least=0.9),
        CutoffRule(score="sensitivity", demanded="precision", least=0.8),
    ],
)
def test_a_cut_off_is_the_best_midpoint(rule):
    own, peers = ranked(), PEERS | OF_CLASS_1
    levels = np.unique(own.shares[:, 1])
    merits = {}
    for cutoff in (levels[:-1] + levels[1:]) / 2:
        said = cut(own, cutoff, AIM).predicted
        if not rule.demanded or peers[rule.demanded](own.actual, said) >= rule.least:
            merits[cutoff] = peers[rule.score](own.actual, said) * (
                -1 if rule.score == "cost" else 1
            )
    assert merits[rule.learn(own, AIM)] == pytest.approx(max(merits.values()))


def test_a_demand_that_only_flagging_every_row_meets_is_unmet():
    actual, share = np.array([0, 1, 0, 1]), np.array([0, 0, 0.5, 1])
    own, rule = (
        Predictions(actual, actual, np.c_[1 - share, share]),
        CutoffRule(None, "specificity", "sensitivity", 0.9),
    )
    assert (rule.learn(own, AIM), rule.reach(own, AIM)) == (None, 0.5)


def test_best_takes_the_first_of_equals_and_one_se_the_largest_close_k():
    grid = [Candidate(k, weights) for k in (1, 3, 5, 7) for weights in ("inverse", "uniform")]
    mean = np.array([np.nan, 0.8, 0.9, 0.9 + 1e-12, 0.86, 0.9, 0.84, 0.89])
    assert grid[best(grid, mean, np.full(8, 0.05))] == Candidate(3, "inverse")
    assert grid[one_se(grid, mean, np.full(8, 0.05))] == Candidate(5, "inverse")
