from functools import partial

import numpy as np
import pytest
from sklearn import metrics

from knnlab.evaluation import scoring
from knnlab.evaluation.cutoff import find_best_rate, tune_cutoff
from knnlab.evaluation.predictions import Predictions
from knnlab.methods.candidates import Candidate, VoteSpec
from knnlab.methods.selection import CutoffRule, ScoringOptions
from knnlab.model_selection.selection_rules import choose_best, choose_within_one_se
from knnlab.targets.classes import ClassTarget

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
OF_PROBABILITIES = {
    "roc_auc": metrics.roc_auc_score,
    "average_precision": metrics.average_precision_score,
    "brier": metrics.brier_score_loss,
    "log_loss": metrics.log_loss,
}
OPTIONS = ScoringOptions(1, false_negative=7, false_positive=2)


def draw_labels(seed, classes, rows=40):
    random = np.random.RandomState(seed)
    y_true = random.randint(classes, size=rows)
    return y_true, np.where(random.rand(rows) < 0.6, y_true, random.randint(classes + 2, size=rows))


def draw_predictions(rows=200, classes=2):
    """With many tied probabilities."""
    random = np.random.RandomState(0)
    y_true = random.randint(classes, size=rows) * (random.rand(rows) < 0.6)
    votes = (
        random.randint(4, size=(rows, classes)) + 2 * np.eye(classes)[y_true] + np.eye(classes)[0]
    )
    return Predictions(y_true, votes.argmax(axis=1), votes / votes.sum(axis=1, keepdims=True))


@pytest.mark.parametrize(("classes", "count"), [(2, 5), (3, 40), (25, 4)])
def test_pooled_scores_and_their_jackknife_equal_scikit_learn(classes, count):
    (y_true, y_pred), folds = draw_labels(classes, classes), np.arange(40) % count
    predictions = Predictions(y_true, y_pred)
    results = scoring.score_pooled(list(PEERS), folds, predictions)
    for (mean, se), (name, peer) in zip(results, PEERS.items(), strict=True):
        without = [peer(y_true[folds != fold], y_pred[folds != fold]) for fold in range(count)]
        assert mean == scoring.score(name, predictions) == pytest.approx(peer(y_true, y_pred))
        assert se == pytest.approx(np.sqrt((count - 1) * np.var(without)))


@pytest.mark.parametrize("name", OF_CLASS_1 | OF_PROBABILITIES)
def test_scores_of_two_classes_equal_scikit_learn_with_an_error_near_the_jackknifes(name):
    predictions, folds = draw_predictions(600), np.arange(600) // 60
    given, peer = (
        (predictions.y_pred, OF_CLASS_1.get(name))
        if name in OF_CLASS_1
        else (predictions.probabilities[:, 1], OF_PROBABILITIES[name])
    )
    ((mean, se),) = scoring.score_pooled([name], folds, predictions, OPTIONS)
    assert mean == pytest.approx(peer(predictions.y_true, given))
    without = [peer(predictions.y_true[folds != fold], given[folds != fold]) for fold in range(10)]
    assert se == pytest.approx(3 * np.std(without), rel=0.1)


def test_more_classes_are_scored_each_against_the_rest():
    predictions = draw_predictions(classes=4)
    truth, score = np.eye(4)[predictions.y_true], partial(scoring.score, predictions=predictions)
    assert score("roc_auc") == pytest.approx(
        metrics.roc_auc_score(truth, predictions.probabilities)
    )
    assert score("average_precision") == pytest.approx(
        metrics.average_precision_score(truth, predictions.probabilities)
    )
    assert score("f1") == pytest.approx(score("macro_f1"))
    of_classes = [
        metrics.matthews_corrcoef(predictions.y_true == c, predictions.y_pred == c)
        for c in range(4)
    ]
    assert score("mcc") == pytest.approx(np.mean(of_classes))
    errors, weights = (
        np.square(truth - predictions.probabilities).sum(axis=1),
        1 / truth.sum(axis=0)[predictions.y_true],
    )
    assert score("brier") == pytest.approx(errors.mean())
    assert score("brier", options=ScoringOptions(equal_classes=True)) == pytest.approx(
        np.average(errors, weights=weights)
    )


def test_top_five_shares_tied_places_and_gives_none_to_a_class_without_a_vote():
    shares = np.array(
        [[3, 2, 1, 1, 1, 1, 1, 0], [1, 0, 0, 0, 0, 0, 0, 0], [1, 1, 1, 1, 1, 0, 0, 0]]
    )
    y_true = np.array([4, 1, 4])
    assert scoring.compute_top_accuracy(Predictions(y_true, y_true, shares), 5) == pytest.approx(
        (3 / 5 + 0 + 1) / 3
    )


@pytest.mark.parametrize(
    "rule",
    [
        *(
            CutoffRule(score=name)
            for name in ("balanced_accuracy", "accuracy", "f1", "mcc", "cost")
        ),
        CutoffRule(score="specificity", constrained_rate="sensitivity", minimum=0.9),
        CutoffRule(score="sensitivity", constrained_rate="precision", minimum=0.8),
    ],
)
def test_a_cut_off_is_the_best_midpoint(rule):
    predictions, peers = draw_predictions(), PEERS | OF_CLASS_1
    levels = np.unique(predictions.probabilities[:, 1])
    merits = {}
    for cutoff in (levels[:-1] + levels[1:]) / 2:
        given = (
            ClassTarget(["a", "b"]).apply_cutoff(predictions.probabilities, cutoff, OPTIONS).y_pred
        )
        if (
            not rule.constrained_rate
            or peers[rule.constrained_rate](predictions.y_true, given) >= rule.minimum
        ):
            merits[cutoff] = peers[rule.score](predictions.y_true, given) * (
                -1 if rule.score == "cost" else 1
            )
    assert merits[tune_cutoff(predictions, rule, OPTIONS)] == pytest.approx(max(merits.values()))


def test_a_constraint_that_only_predicting_every_row_positive_meets_is_unmet():
    y_true, share = np.array([0, 1, 0, 1]), np.array([0, 0, 0.5, 1])
    predictions, rule = (
        Predictions(y_true, y_true, np.c_[1 - share, share]),
        CutoffRule(None, "specificity", "sensitivity", 0.9),
    )
    assert (
        tune_cutoff(predictions, rule, OPTIONS),
        find_best_rate(predictions, rule, OPTIONS),
    ) == (None, 0.5)


def test_best_takes_the_first_of_equals_and_one_se_the_largest_close_k():
    grid = [
        Candidate(k, vote=VoteSpec(weights=weights))
        for k in (1, 3, 5, 7)
        for weights in ("inverse", "uniform")
    ]
    mean = np.array([np.nan, 0.8, 0.9, 0.9 + 1e-12, 0.86, 0.9, 0.84, 0.89])
    assert grid[choose_best(grid, mean, np.full(8, 0.05))] == Candidate(
        3, vote=VoteSpec(weights="inverse")
    )
    assert grid[choose_within_one_se(grid, mean, np.full(8, 0.05))] == Candidate(
        5, vote=VoteSpec(weights="inverse")
    )
