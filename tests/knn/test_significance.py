import numpy as np
import pytest

from knnlab.knn import significance
from knnlab.knn.candidates import Candidate
from knnlab.knn.classifier import fit
from knnlab.knn.intervals import corrected_error
from knnlab.knn.outcomes import Outcomes
from knnlab.knn.search.engine import Effort
from knnlab.knn.splits import outer_parts


def outcomes(actual, predicted, split=None, train_rows=(100,)):
    split = np.zeros(len(actual), int) if split is None else split
    return Outcomes(
        split, np.arange(len(actual)), actual, predicted, None, None, None, np.array(train_rows)
    )


def test_the_corrected_t_test():
    differences = np.array([0.02, 0, 0.04, 0.01, 0.03])
    found = significance.corrected_t(differences, 1 / 4)
    assert found.difference / corrected_error(differences, 1 / 4) == pytest.approx(1.885618)
    assert found.p == pytest.approx(0.132419, abs=1e-6)
    assert found.low < 0 < found.high


def test_equal_differences_have_a_p_without_a_variance():
    assert significance.corrected_t(np.zeros(5), 0.25).p == 1
    assert significance.corrected_t(np.array([0.3 - 0.2, 0.1, 0.5 - 0.4]), 0.25).p == 0.25


def test_one_split_is_tested_by_mcnemar_or_the_bootstrap():
    actual = np.arange(100) % 2
    base = outcomes(actual, np.where(np.arange(100) < 2, 1 - actual, actual))
    variant = outcomes(actual, np.where(np.arange(100) >= 90, 1 - actual, actual))
    found = significance.compare(base, variant, "accuracy", None, 0)
    assert (found.test, found.difference, found.p) == (
        "mcnemar",
        pytest.approx(-0.08),
        pytest.approx(0.038574, abs=1e-6),
    )
    assert found.low < -0.08 < found.high < 0
    assert significance.compare(base, variant, "macro_f1", None, 0).test == "bootstrap"
    grouped = significance.compare(base, variant, "accuracy", np.arange(100) // 10, 0)
    assert grouped.test == "bootstrap"
    assert grouped.p > 0.5  # All ten mistakes are one group's.
    assert significance.compare(base, base, "macro_f1", None, 0).p == 1
    assert (
        significance.compare(base, outcomes(actual, 1 - actual), "macro_f1", None, 0).p
        == 2 / 10_001
    )


def test_holms_correction():
    assert significance.holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


@pytest.mark.parametrize(("copies", "repeats"), [(1, 1), (1, 5), (4, 1), (4, 5)])
def test_studies_seldom_name_a_winner_where_there_is_none(copies, repeats):
    """Each variant sees its own noisy view of the same classes, so none is truly better."""
    studies, named = 100, 0
    for seed in range(studies):
        random = np.random.RandomState(seed)
        groups = np.repeat(np.arange(120), copies)
        labels, together = groups % 2, groups if copies > 1 else None
        parts = list(outer_parts(labels, together, "stratified", repeats=repeats, seed=seed))
        actual = np.concatenate([labels[part.held] for part in parts])
        split = np.repeat(np.arange(repeats), [len(part.held) for part in parts])
        views = []
        for _ in range(3):
            rows = (
                random.randn(120, 2)[groups] + labels[:, None] + 0.01 * random.randn(len(groups), 2)
            )
            models = (
                fit(rows[p.train], labels[p.train], np.zeros(2, int), 2, Candidate(5), Effort())[0]
                for p in parts
            )
            predicted = [
                m.vote(rows[p.held], Effort()).predicted for m, p in zip(models, parts, strict=True)
            ]
            views.append(
                outcomes(actual, np.concatenate(predicted), split, [len(p.train) for p in parts])
            )
        held = together[parts[0].held] if copies > 1 else None
        p = [significance.compare(views[0], view, "accuracy", held, seed).p for view in views[1:]]
        named += min(significance.holm(p)) < 0.05
    assert named <= 9  # At a true rate of 5%, more would happen one time in 35.
