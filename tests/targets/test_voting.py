import itertools
from dataclasses import replace

import numpy as np
import pytest

import reference
from knnlab.backend.choice import Backend
from knnlab.methods.candidates import Candidate, SelectedModel, VoteSpec
from knnlab.methods.selection import SelectionSettings
from knnlab.model_selection.fitted_model import fit_final_model
from knnlab.search.index import find_neighbours
from knnlab.search.neighbours import RowValues
from knnlab.targets import voting
from knnlab.targets.target import TrainingLabels
from labelled import make_labelled_data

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
    data = make_labelled_data(np.array(rows, float).reshape(len(labels), -1), labels)
    selected = SelectedModel([Candidate.from_keys(settings)])
    return fit_final_model(data, selected, SelectionSettings(), Backend())[0]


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
    votes = fitted(x, ["ABC".index(c) for c in letters], **settings).predict(
        np.array([[q]], float), Backend()
    )
    assert votes.probabilities[0] == pytest.approx(np.array(shares) / sum(shares))
    assert ("ABC"[votes.y_pred[0]], votes.tied[0]) == (winner, tied)


RULES += [
    {"weights": weights, "temperature": 0.3, "distance_ties": ties}
    for weights in ("triangular", "softmax")
    for ties in ("share", "first")
]


@pytest.mark.parametrize(("seed", "rule"), list(enumerate(RULES)))
@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize(
    "frequencies", [[0.4, 0.3, 0.2, 0.1], [0.03, 0.91, 0.03, 0.03]], ids=["mixed", "unanimous"]
)
def test_one_k_and_every_k_agree_with_the_reference_amid_ties(
    seed, rule, compiled, frequencies, monkeypatch
):
    monkeypatch.setattr(voting, "_FEWEST_VOTES_TO_COMPILE", 0)
    random = np.random.RandomState(seed)
    rows = random.randint(4, size=(70, 2)).astype(float)
    labels = random.choice(4, 60, p=frequencies)
    train, queries, ks = (
        rows[:60],
        rows[60:] + random.choice([0, 0.5], (10, 1)),
        [1, 2, 3, 6, 11, 12],
    )
    vote = VoteSpec(**rule)
    backend = Backend(compiled=compiled)
    depth = 13 if vote.weights == "triangular" else 12
    one_hot = RowValues.one_hot(labels)
    neighbours = find_neighbours(train, queries, depth, "euclidean", backend, one_hot).level_ties()
    class_sizes = np.bincount(labels, minlength=4).astype(float)
    training = TrainingLabels.for_one_split(labels, class_sizes, len(queries))
    counts = voting.count_votes(neighbours, training, vote, ks, False, backend)
    for k, winners in zip(ks, counts.winners, strict=True):
        votes = voting.predict_classes(neighbours, training, vote, k, backend)
        for i, query in enumerate(queries):
            shares, winner, tied = reference.vote(train, labels.tolist(), query, k, **rule)
            assert votes.probabilities[i] == pytest.approx([shares.get(c, 0) for c in range(4)])
            assert (votes.y_pred[i], winners[i], votes.tied[i]) == (winner, winner, tied)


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
        before = fitted(rows, labels, **settings).predict(queries, Backend())
        after = fitted(rows[order][:, columns], names[labels[order]], **settings).predict(
            queries[:, columns], Backend()
        )
        assert np.array_equal(names[before.y_pred], after.y_pred)
        assert np.array_equal(before.tied, after.tied)


def test_neighbours_are_named_to_a_depth_and_their_shares_make_the_probabilities():
    model = fitted([1] + [2] * 50 + [9], [0] + [1] * 30 + [0] * 21, k=3, priors="uniform")
    query = np.array([[0.0]])
    (neighbours,) = model.explain(query, 10, Backend()).iter_queries(1)
    assert [neighbour.row for neighbour in neighbours] == [*range(10), None, None]
    assert sum(neighbour.n_rows for neighbour in neighbours) == 51
    shares = np.bincount([int(v.label) for v in neighbours], [v.share for v in neighbours])
    assert shares == pytest.approx(model.predict(query, Backend()).probabilities[0])
    first = replace(model.members[0], candidate=Candidate(3, vote=VoteSpec(distance_ties="first")))
    (first_three,) = replace(model, members=[first]).explain(query, 10, Backend()).iter_queries(1)
    assert [neighbour.row for neighbour in first_three] == [0, 1, 2]
