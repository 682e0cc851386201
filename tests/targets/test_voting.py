import itertools
from dataclasses import replace

import numpy as np
import pytest
from knnlab.search.engine import search

import reference
from knnlab.backend.choice import Backend
from knnlab.methods.candidates import Candidate, VoteSpec
from knnlab.model_selection.data import LabelledData
from knnlab.model_selection.fitted_model import fit
from knnlab.model_selection.selection import SelectedModel
from knnlab.targets import voting as voting
from knnlab.targets.voting import TrainingLabels, tallied, vote

RULES = [
    dict(
        zip(
            ("weights", "priors", "max_distance", "distance_ties", "vote_ties"), values, strict=True
        )
    )
    for values in itertools.product(
        ["uniform", "inverse", "inverse_square"],
        ["data", "uniform"],
        [None, 1.0],
        ["share", "first"],
        ["nearest", "smallest"],
    )
]


def fitted(rows, labels, **settings):
    rows, labels = np.array(rows, float).reshape(len(labels), -1), np.array(labels)
    levels, duplicate_ids = np.zeros(rows.shape[1], int), np.arange(len(labels))
    return fit(
        LabelledData(rows, levels, labels, labels.max() + 1, duplicate_ids),
        SelectedModel([Candidate(**settings)]),
        None,
        Backend(),
    )[0]


@pytest.mark.parametrize(
    ("x", "letters", "q", "settings", "shares", "winner", "tied"),
    [
        ([-1, 1], "AB", 0, {"k": 1}, [1, 1], "A", True),
        ([0.1, 0.3], "AB", 0.2, {"k": 1}, [1, 1], "A", True),
        ([1, 2], "BA", 0, {"k": 2}, [1, 1], "B", True),
        ([1, 2], "BA", 0, {"k": 2, "vote_ties": "smallest"}, [1, 1], "A", True),
        ([-1, 1, 9], "ABB", 0, {"k": 1}, [1, 1], "B", True),
        ([1, 2, 3, 4, 5], "CABBA", 0, {"k": 5}, [2, 2, 1], "A", True),
        ([1, 2, 2, 2], "ABBA", 0, {"k": 2}, [2, 1], "A", True),
        ([1, 1, 5], "AAB", 0, {"k": 1}, [1, 0], "A", False),
        ([0] * 1200, "A" * 700 + "B" * 500, 0, {"k": 5}, [7, 5], "A", True),
        ([0, 0, 0, 0.001], "ABBA", 0, {"k": 4, "weights": "inverse"}, [1, 2], "B", False),
        ([1, 2, 3], "ABB", 0, {"k": 3, "weights": "inverse"}, [6, 5], "A", False),
        ([1, 2, 3], "ABB", 0, {"k": 3, "weights": "inverse_square"}, [36, 13], "A", False),
        (
            [1e-200, 2e-200, 3e-200],
            "ABB",
            0,
            {"k": 3, "weights": "inverse_square"},
            [36, 13],
            "A",
            False,
        ),
        ([1, 5, 6], "ABB", 0, {"k": 3, "max_distance": 2}, [1, 0], "A", False),
        ([1, 5, 6], "ABB", 0, {"k": 3, "max_distance": 0.5}, [1, 0], "A", False),
        (
            range(100),
            "AAAAB" + "A" * 86 + "B" * 9,
            -1,
            {"k": 5, "priors": "uniform"},
            [4, 9],
            "B",
            False,
        ),
    ],
)
def test_the_cases_of_the_method(x, letters, q, settings, shares, winner, tied):
    votes = fitted(x, ["ABC".index(c) for c in letters], **settings).vote(
        np.array([[q]], float), Backend()
    )
    assert votes.probabilities[0] == pytest.approx(np.array(shares) / sum(shares))
    assert ("ABC"[votes.predicted[0]], votes.tied[0]) == (winner, tied)


RULES += [
    {"weights": weights, "temperature": 0.3, "distance_ties": ties}
    for weights in ("triangular", "softmax")
    for ties in ("share", "first")
]


@pytest.mark.parametrize(("seed", "rule"), list(enumerate(RULES)))
@pytest.mark.parametrize("compiled", [False, True])
def test_one_k_and_every_k_agree_with_the_reference_amid_ties(seed, rule, compiled, monkeypatch):
    monkeypatch.setattr(voting, "_is_worth_compiling", lambda steps: compiled)
    random = np.random.RandomState(seed)
    rows, labels = (
        random.randint(4, size=(70, 2)).astype(float),
        random.choice(4, 60, p=[0.4, 0.3, 0.2, 0.1]),
    )
    train, queries, ks = (
        rows[:60],
        rows[60:] + random.choice([0, 0.5], (10, 1)),
        [1, 2, 3, 6, 11, 12],
    )
    found = search(
        train, queries, 12 + (rule.get("weights") == "triangular"), "euclidean", labels
    ).levelled()
    training = TrainingLabels.single(labels, np.bincount(labels, minlength=4), len(queries))
    for k, quickly in zip(
        ks, tallied(found, training, VoteSpec(**rule), ks, False)[0], strict=True
    ):
        votes = vote(found, training, VoteSpec(**rule), k)
        for i, query in enumerate(queries):
            shares, winner, tied = reference.vote(train, labels.tolist(), query, k, **rule)
            assert votes.probabilities[i] == pytest.approx([shares.get(c, 0) for c in range(4)])
            assert (votes.predicted[i], quickly[i], votes.tied[i]) == (winner, winner, tied)


@pytest.mark.parametrize("metric", reference.METRICS)
@pytest.mark.parametrize("scaling", reference.SCALINGS)
def test_row_order_column_order_and_class_names_change_no_prediction(scaling, metric):
    for seed in range(4):
        random = np.random.RandomState(seed)
        rows, queries = random.randint(5, size=(90, 4)) / 10, random.randint(5, size=(40, 4)) / 10
        labels = np.repeat([0, 1, 2], [40, 30, 20])  # Unequal, so the last resort is never reached.
        settings = {
            "k": seed + 2,
            "scaling": scaling,
            "metric": metric,
            "weights": ["uniform", "inverse"][seed % 2],
        }
        order, columns, names = random.permutation(90), random.permutation(4), np.array([2, 0, 1])
        before = fitted(rows, labels, **settings).vote(queries, Backend())
        after = fitted(rows[order][:, columns], names[labels[order]], **settings).vote(
            queries[:, columns], Backend()
        )
        assert np.array_equal(names[before.predicted], after.predicted)
        assert np.array_equal(before.tied, after.tied)


def test_voters_are_all_named_and_their_shares_make_the_probabilities():
    model = fitted([1] + [2] * 50 + [9], [0] + [1] * 30 + [0] * 21, k=3, priors="uniform")
    query = np.array([[0.0]])
    (voters,) = model.voters(query, Backend())
    assert [voter.row for voter in voters] == list(range(51))
    shares = np.bincount([v.label for v in voters], [v.share for v in voters])
    assert shares == pytest.approx(model.vote(query, Backend()).probabilities[0])
    first = replace(model.members[0], candidate=Candidate(3, distance_ties="first"))
    (first_three,) = replace(model, members=[first]).voters(query, Backend())
    assert [voter.row for voter in first_three] == [0, 1, 2]
