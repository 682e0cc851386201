"""Sparse rows give the results of the same rows dense."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse

import reference
from knnlab import KNNClassifier, KnnlabError, load_model, nearest
from knnlab.arrays import sparse as sparse_rows
from knnlab.arrays.sparse import to_sparse_rows
from knnlab.io.readers import matrices
from search.cases import list_totals, search


@pytest.fixture(autouse=True)
def small_tables_stay_sparse(monkeypatch):
    monkeypatch.setattr(matrices, "FEWEST_SPARSE_CELLS", 0)


def mostly_zeros(seed, kind="fractions", shape=(260, 30)):
    random = np.random.RandomState(seed)
    values = {
        "fractions": random.randn(*shape),
        "ties": random.randint(-1, 3, shape),
        "near copies": 1e6 + 1e-3 * random.randn(*shape),
        "huge": random.randn(*shape) * 1e200,
    }[kind]
    shares = np.geomspace(0.02, 0.9 if kind != "ties" else 0.1, shape[1])
    present = random.rand(*shape) < shares
    return values * (present[np.arange(shape[0]) % 9] if kind == "near copies" else present) * 1.0


@pytest.mark.parametrize("metric", reference.METRICS)
@pytest.mark.parametrize("kind", ["fractions", "ties", "near copies", "huge"])
@pytest.mark.parametrize("depth", [1, 7, 200])
def test_the_search_is_the_dense_one(metric, kind, depth):
    rows, labels = mostly_zeros(depth, kind), np.arange(200) % 3
    rows[[5, 230]], rows[231] = 0, rows[17]
    if (metric, kind) == ("cosine", "near copies"):
        rows = (rows > 0) + 10 * (rows - 1e6) * (rows > 0)  # Else rounding alone orders them.
    dense = search(rows[:200], rows[200:], depth, metric, labels)
    train, queries = map(to_sparse_rows, (rows[:200], rows[200:]))
    neighbours = search(train, queries, depth, metric, labels, threads=2)
    np.testing.assert_array_equal(neighbours.indices, dense.indices)
    assert list_totals(neighbours) == list_totals(dense)
    np.testing.assert_allclose(neighbours.distances, dense.distances, rtol=1e-11)


def test_rows_that_share_nothing_with_a_query_cost_no_memory():
    train, queries = sparse.eye_array(20_000, 30_000), sparse.eye_array(1000, 30_000, k=25_000)
    nearest(train.tocsr()[:9], queries, 3, "cosine")
    tracemalloc.start()
    distances, rows = nearest(train, queries, 3, "cosine")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (distances == 1).all()
    assert (rows == [0, 1, 2]).all()
    assert peak < 10**7  # All pairs would take 160 MB.


@pytest.mark.parametrize(
    "settings",
    [
        {"scaling": ["zscore", "minmax", "robust", "none"], "metric": list(reference.METRICS)},
        {"editing": ["wilson", "condense", "multiedit"], "k": [1, 3]},
        {"transform": ["pca", "nca_diagonal"], "dimensions": 4},
        {"cv": "loo", "k": [1, 3]},
    ],
)
def test_the_estimator_tunes_and_saves_as_on_dense_rows(settings):
    rows = mostly_zeros(0, shape=(120, 12))
    labels = (rows[:, -1] + rows[:, -2] > 0).astype(int)
    dense = KNNClassifier(**settings).fit(rows[:90], labels[:90])
    on_sparse = KNNClassifier(**settings).fit(sparse.csc_matrix(rows[:90]), labels[:90])
    np.testing.assert_allclose(*(m.cv_results_["mean_test_score"] for m in (on_sparse, dense)))
    on_sparse.save("m.npz")
    assert sparse.issparse(load_model("m.npz").fitted.rows)
    for model in (on_sparse, dense, load_model("m.npz")):
        for queries in (rows[90:], sparse.csr_array(rows[90:])):
            np.testing.assert_allclose(
                model.predict_proba(queries), dense.predict_proba(rows[90:]), atol=1e-6
            )


def test_a_scaled_cosine_stops_past_the_limit(monkeypatch):
    monkeypatch.setattr(sparse_rows, "MOST_DENSE_CELLS", 1000)
    with pytest.raises(KnnlabError, match=r"over the limit of 1,000.*model.scaling: none"):
        KNNClassifier(metric="cosine").fit(sparse.csr_array(mostly_zeros(0)), np.arange(260) % 2)
