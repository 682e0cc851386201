"""The defaults that depend on the training rows: the scaling and the positive class."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from knnlab import KNNClassifier, KnnlabError
from knnlab.arrays.column_types import ColumnTypes
from knnlab.arrays.sparse import to_sparse_rows
from knnlab.model_selection import rival_features, rivals
from knnlab.model_selection.data import LabelledData
from knnlab.model_selection.split_scalers import fit_split_scalers
from knnlab.model_selection.splits import Splits
from knnlab.targets.classes import ClassTarget


def make_fingerprints(n_rows=300):
    """Twenty common bits tell the class, and 600 rare ones are noise."""
    random = np.random.RandomState(0)
    labels = np.arange(n_rows) % 2
    common = random.rand(n_rows, 20) < np.where(np.arange(20) % 2 == labels[:, None], 0.7, 0.1)
    return np.hstack([common, random.rand(n_rows, 600) < 0.01]).astype(float), labels


def list_scalings(model):
    return list(dict.fromkeys(model.cv_results_["param_scaling"]))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_rows_that_are_mostly_zeros_do_as_well_as_in_scikit_learn(form):
    rows, labels = make_fingerprints()
    model = KNNClassifier().fit(form(rows[:200]), labels[:200])
    assert (list_scalings(model), model.best_params_["scaling"]) == (["zscore", "none"], "none")
    peer = KNeighborsClassifier().fit(rows[:200], labels[:200])
    accuracy = model.score(form(rows[200:]), labels[200:])
    assert accuracy == pytest.approx(peer.score(rows[200:], labels[200:]), abs=0.02)


@pytest.mark.parametrize(
    ("parameters", "offset", "scalings"),
    [
        ({"preset": "auto", "transform": "none"}, 0, ["zscore", "none"]),
        ({}, 1, ["zscore"]),
        ({"max_distance": 3}, 0, ["zscore"]),
        ({"cv": "none", "k": 3, "weights": "uniform"}, 0, ["zscore"]),
        ({"scaling": "minmax"}, 0, ["minmax"]),
    ],
)
def test_when_both_scalings_are_tried(parameters, offset, scalings):
    rows, labels = make_fingerprints(40)
    assert list_scalings(KNNClassifier(**parameters).fit(rows + offset, labels)) == scalings


def make_rare_negatives(negative, positive):
    is_positive = np.arange(90) % 3 > 0
    rows = np.random.RandomState(0).randn(90, 2) + is_positive[:, None]
    return rows, np.where(is_positive, positive, negative)


@pytest.mark.parametrize(
    ("rarer", "commoner", "positive"),
    [
        (0, 1, 1),
        (-1, 1, 1),
        (1, 0, 1),
        (False, True, True),
        ("no", "Yes", "Yes"),
        ("NEGATIVE", "positive", "positive"),
        (1, 2, 1),
        ("ham", "spam", "ham"),
    ],
)
def test_the_positive_class_is_the_conventional_one_or_else_the_rarer(rarer, commoner, positive):
    rows, labels = make_rare_negatives(rarer, commoner)
    folds = StratifiedKFold(3)
    model = KNNClassifier([3, 5], weights="uniform", scaling="none", scoring="f1", cv=folds)
    model.fit(rows, labels)
    y_pred = cross_val_predict(KNeighborsClassifier(3), rows, labels, cv=folds)
    expected = f1_score(labels, y_pred, pos_label=positive)
    assert model.cv_results_["mean_test_score"][0] == pytest.approx(expected)
    assert model.positive_class_ == positive


@pytest.mark.parametrize("parameters", [{"cutoff": 0.3}, {"costs": {"false_negative": 5}}])
def test_costs_or_a_cutoff_ask_where_the_conventional_class_is_not_the_rarer(parameters):
    rows, labels = make_rare_negatives(0, 1)
    with pytest.raises(KnnlabError, match=r"“1”, but the rarer class is “0”\. Set data\.positive"):
        KNNClassifier(**parameters).fit(rows, labels)
    assert KNNClassifier(positive=0, **parameters).fit(rows, labels).positive_class_ == 0
    assert KNNClassifier(**parameters).fit(rows, 1 - labels).positive_class_ == 1


@pytest.mark.parametrize("most_dense_cells", [10**7, 0], ids=["small", "large"])
@pytest.mark.parametrize("name", ["logistic", "forest"])
def test_a_rival_is_the_same_on_sparse_and_dense_rows(name, most_dense_cells, monkeypatch):
    monkeypatch.setattr(rival_features, "_MOST_DENSE_CELLS", most_dense_cells)
    rows, labels = make_fingerprints(120)
    rows[:, 0] += 2000 + np.arange(120) % 7  # A year, which the solver needs centred.
    splits = Splits.build([(np.arange(120) >= 80).astype(int)])

    def predict(features):
        types = ColumnTypes.for_numbers(620)
        data = LabelledData(features, types, labels, ClassTarget(["a", "b"]), np.arange(120))
        scalers = fit_split_scalers(data, splits, "zscore")
        return rivals.fit_rival(name, data, splits, scalers, 1).probabilities

    np.testing.assert_allclose(predict(to_sparse_rows(rows)), predict(rows), atol=1e-7)
    assert (predict(rows).argmax(axis=1) == labels[80:]).mean() > 0.8
