"""Sparse rows give the results of the same rows dense."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse

import reference
from knnlab import nearest
from knnlab.arrays.sparse import to_sparse_rows
from search.cases import list_totals, search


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
