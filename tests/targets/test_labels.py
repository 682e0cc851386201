"""Several labels for each row, against scikit-learn and against one classifier for each label."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn import metrics
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from knnlab import KNNClassifier, KnnlabError, load_model
from knnlab.arrays.label_sets import find_distinct_sets
from knnlab.evaluation.label_cutoff import tune_shared_cutoff
from knnlab.evaluation.predictions import Predictions
from knnlab.evaluation.scoring import score
from knnlab.model_selection.splitters import make_test_splits
from knnlab.records.splitting import SplitSettings
from knnlab.targets.make import make_target

SCORERS = {
    "hamming_loss": metrics.hamming_loss,
    "subset_accuracy": metrics.accuracy_score,
    "micro_f1": lambda *y: metrics.f1_score(*y, average="micro", zero_division=0),
    "macro_f1": lambda *y: metrics.f1_score(*y, average="macro", zero_division=0),
}


def draw(n_labels, n_rows=200):
    random = np.random.RandomState(0)
    X = random.randn(n_rows, 4)
    signal = X @ random.randn(4, n_labels) + random.randn(n_rows, n_labels)
    return X, (signal > 1).astype(int)


@pytest.mark.parametrize("to_form", [np.asarray, csr_array])
def test_the_scores_are_scikit_learns(to_form):
    for seed in range(20):
        random = np.random.RandomState(seed)
        y_true = random.rand(25, 5) < random.rand(5) ** 2
        probabilities = random.randint(5, size=y_true.shape) / 4
        y_pred = probabilities > 0.5
        ours = Predictions(*(to_form(m.astype(float)) for m in (y_true, y_pred, probabilities)))
        for name, scorer in SCORERS.items():
            assert score(name, ours) == pytest.approx(scorer(y_true, y_pred))
        expected = metrics.label_ranking_average_precision_score(y_true, probabilities)
        assert score("label_ranking_average_precision", ours) == pytest.approx(expected)


@pytest.mark.parametrize("n_labels", [4, 80])  # With so many, the matrices are sparse.
def test_predictions_and_cross_validation_equal_scikit_learns(n_labels):
    X, y = draw(n_labels)
    ours = KNNClassifier([4, 9], weights="uniform", cv=KFold(4)).fit(X, csr_array(y))
    peers = {k: make_pipeline(StandardScaler(), KNeighborsClassifier(k)) for k in (4, 9)}
    expected = [
        SCORERS["micro_f1"](y, cross_val_predict(p, X, y, cv=KFold(4))) for p in peers.values()
    ]
    np.testing.assert_allclose(ours.cv_results_["mean_test_score"], expected)
    peer = peers[ours.best_params_["k"]].fit(X, y)
    assert np.array_equal(ours.predict(X + 0.1), peer.predict(X + 0.1))


@pytest.mark.parametrize("weights", ["uniform", "inverse_square", "triangular"])
def test_each_label_gets_the_vote_that_it_would_get_alone_even_in_long_ties(weights):
    X, y = draw(3, n_rows=400)
    X = np.sign(X[:, :2])
    queries = np.array([[1, 1], [1, -0.5], [0, 0], [-1, 0]])
    model = KNNClassifier(5, weights=weights, scaling="none")
    together = model.fit(X, y).predict_proba(queries)
    alone = [model.fit(X, column).predict_proba(queries)[:, 1] for column in y.T]
    np.testing.assert_allclose(together, np.transpose(alone), atol=1e-9)


@pytest.mark.parametrize("name", SCORERS)
def test_no_cutoff_beats_the_tuned_one(name):
    X, y = draw(5)
    probabilities = KNNClassifier(10, weights="uniform").fit(X, y).predict_proba(X + 0.3)
    cutoff = tune_shared_cutoff(Predictions(y > 0, y > 0, probabilities), name)
    sign = -1 if name == "hamming_loss" else 1
    merits = [
        sign * SCORERS[name](y, probabilities >= at) for at in (cutoff, *np.arange(0.05, 1, 0.1))
    ]
    assert merits[0] == pytest.approx(max(merits))


def test_a_rare_label_is_on_both_sides_of_every_split():
    _, y = draw(6)
    y[:, 5] = np.arange(len(y)) < 3
    sets, codes = find_distinct_sets(y)
    strata = make_target("multilabel", list("abcdef"), sets).get_strata(codes)
    for split in make_test_splits(strata, None, SplitSettings("stratified", repeats=30)):
        assert y[split.train, 5].any()
        assert y[split.test, 5].any()


def test_a_frame_of_labels_keeps_its_type_and_its_names_in_the_saved_model():
    X, y = draw(3)
    model = KNNClassifier(preset="auto").fit(X, pd.DataFrame(y > 0, columns=["z", "a", "m"]))
    assert model.predict(X).dtype == bool
    assert model.cutoff_ is None
    model.save("model.npz")
    saved = load_model("model.npz")
    assert saved.classes == ["z", "a", "m"]
    assert np.array_equal(saved.predict(X), model.predict(X))


def test_a_matrix_of_other_numbers_is_refused():
    X, y = draw(3)
    with pytest.raises(KnnlabError, match="must hold 0 or 1"):
        KNNClassifier().fit(X, 2 * y)


def test_the_classifier_says_how_to_give_lists_of_labels():
    with pytest.raises(KnnlabError, match="MultiLabelBinarizer"):
        KNNClassifier(k=1).fit(np.eye(6), [["a"], ["a", "b"]] * 3)
