import numpy as np
import pytest
from imblearn.under_sampling import EditedNearestNeighbours

import reference
from knnlab.backend.choice import Backend
from knnlab.methods.editings import EDITINGS
from knnlab.preprocess import editing


def kept(method, rows, labels, k=3, metric="euclidean"):
    labels = np.unique(list(labels), return_inverse=True)[1]
    rows = np.array(rows, float).reshape(len(labels), -1)
    return EDITINGS[method].edit(editing.EditingSet(rows, labels, metric, k, Backend())).tolist()


def test_the_cases_of_the_method():
    x = [0, 1, 2, 3, 1.4, 10, 11, 12, 13, 11.4, 4.2]
    assert kept("wilson", x, "AAAABBBBBAA") == [0, 1, 2, 3, 5, 6, 7, 8, 10]
    assert kept("wilson", [0, 0, 5, 6, 20, 21], "ABAABB", k=1) == [2, 3, 4, 5]
    assert kept("condense", [0, 1, 10, 11, 12], "AABBB") == [0, 2]


@pytest.mark.parametrize("method", ["wilson", "repeated", "multiedit"])
def test_no_class_is_emptied(method):
    assert 10 in kept(method, [*range(10), 4.5], "A" * 10 + "B")


@pytest.mark.parametrize("metric", reference.METRICS)
@pytest.mark.parametrize("method", sorted(EDITINGS.keys() - {"none"}))
def test_editing_equals_the_reference_with_and_without_ties(method, metric, monkeypatch):
    monkeypatch.setattr(editing, "_CONDENSE_BLOCK_ROWS", 16)
    for seed, digits in enumerate([0, 0, 8]):
        random = np.random.RandomState(seed)
        labels = random.randint(3, size=50)
        rows = (random.randn(50, 2) + 1.5 * np.eye(3, 2)[labels]).round(digits)
        expected = getattr(reference, method)(rows, labels.tolist(), seed + 2, metric)
        assert kept(method, rows, labels, seed + 2, metric) == expected


@pytest.mark.parametrize("k", [1, 3, 7])
def test_wilson_keeps_what_imbalanced_learn_keeps(k):
    random = np.random.RandomState(k)
    labels = random.randint(2, size=300)
    rows = random.randn(300, 3) + labels[:, None]
    peer = EditedNearestNeighbours(n_neighbors=k, kind_sel="mode", sampling_strategy="all")
    peer.fit_resample(rows, labels)
    assert kept("wilson", rows, labels, k) == sorted(peer.sample_indices_)
