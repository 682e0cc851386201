"""What saves memory on large inputs changes no result."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers import SMALL, blobs, comparable, full, write_table
from knnlab import KNNClassifier, load_model
from knnlab.arrays.types import is_sparse
from knnlab.pipeline.steps import stored_neighbours
from knnlab.preprocess import encoding
from knnlab.store.artifact import Artifact

pytestmark = pytest.mark.usefixtures("blank_figures")


def artifact(step):
    return Artifact(step, next(Path("results/store", step).iterdir()).name)


@pytest.mark.parametrize(
    "settings",
    [
        {"model.k": "sqrt", "split.repeats": 2, "split.label_noise": 0.1},
        {"cv.folds": "loo"},
        {"generate.classes": 2, "select": {"by": "brier", "blend": 3, "cutoff": "tuned"}},
    ],
)
def test_neighbours_that_wait_on_disk(settings, monkeypatch, clean_run):
    expected = clean_run(SMALL | settings)
    for module in (
        "search.neighbours",
        "model_selection.split_search",
        "pipeline.steps.stored_neighbours",
    ):
        monkeypatch.setattr(f"knnlab.{module}.NEIGHBOURS_IN_MEMORY", 300)
    monkeypatch.setattr("knnlab.targets.voting._NEIGHBOURS_AT_ONCE", 300)
    monkeypatch.setattr("knnlab.model_selection.candidate_scores._MOST_BYTES_OF_PREDICTIONS", 1000)
    monkeypatch.setenv("KNNLAB_SHARD_SECONDS", "0.0005")
    full(SMALL | settings)
    assert comparable("results/demo") == expected
    search = artifact("neighbours")
    neighbours = stored_neighbours.load(search)
    assert not isinstance(neighbours.indices, np.ndarray)
    whole = np.load(search.folder / "neighbours.npz")["indices"]
    assert np.array_equal(neighbours.take(np.array([20, 3, 4])).indices, whole[[20, 3, 4]])


@pytest.mark.parametrize(
    "settings",
    [
        {"model.editing": "wilson", "split.repeats": 2, "predict.path": "t.csv"},
        {"model.metric": ["euclidean", "manhattan"], "select": {"score": "roc_auc", "blend": 3}},
        {"ablation.variants": {"one": {"model.k": 1}}, "select.score": "log_loss"},
    ],
)
def test_sparse_probabilities(settings, monkeypatch, clean_run):
    settings = settings | {"name": "t", "data.path": write_table("t.csv", *blobs(240, 3, 8))}
    expected = clean_run(settings)
    monkeypatch.setattr("knnlab.targets.voting._MOST_CLASSES_ALWAYS_DENSE", 2)
    monkeypatch.setattr("knnlab.targets.voting._MOST_DENSE_PROBABILITIES", 200)
    full(settings)
    assert comparable("results/t") == expected
    assert "probabilities.indices" in np.load(artifact("predict").folder / "predictions.npz")
    assert load_model("results/t").predict_proba(blobs(240)[0]).shape == (240, 8)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan", "chebyshev"])
@pytest.mark.parametrize("numbers", [0, 2])
def test_a_category_of_very_many_values_stays_sparse(numbers, metric, monkeypatch):
    random = np.random.RandomState(0)
    table = (
        pd.DataFrame(random.randn(1600, numbers) + 5)
        .add_prefix("x")
        .mask(lambda values: values > 7)
    )
    table["shop"], labels = (
        pd.Categorical(random.randint(800, size=1600)),
        random.randint(3, size=1600),
    )

    def fitted():
        estimator = KNNClassifier([1, 5], metric=metric, editing=["none", "wilson"], cv=2).fit(
            table[:1500], labels[:1500]
        )
        (member,) = estimator.model_.fitted.members
        rows = estimator.model_.fitted.rows
        with pytest.warns(UserWarning, match="unseen_category"):
            shares = estimator.predict_proba(table[1500:])
        return (
            is_sparse(member.preprocessor.transform(rows)),
            estimator.cv_results_["mean_test_score"],
            shares,
        )

    was_sparse, *results = fitted()
    monkeypatch.setattr(encoding, "_MOST_DENSE_CATEGORIES", 10**6)
    is_still_sparse, *expected = fitted()
    assert (was_sparse, is_still_sparse) == (True, False)
    for values, expected_values in zip(results, expected, strict=True):
        np.testing.assert_allclose(values, expected_values, atol=1e-9)
