"""A metric needs nothing but its pairwise distances."""

import numpy as np
import pytest

from knnlab import KnnlabError, nearest
from knnlab.arrays.sparse import to_sparse_rows
from knnlab.backend.choice import Backend
from knnlab.methods.metrics import METRICS, Metric
from knnlab.search import blockwise
from knnlab.search.index import NeighbourIndex
from knnlab.search.neighbours import RowValues
from search.cases import DATA, assert_same_neighbours, search


@pytest.mark.parametrize("convert", [np.array, to_sparse_rows])
@pytest.mark.parametrize("kind", ["plain", "grid", "chained ties", "zero vectors"])
def test_the_blockwise_search_equals_the_fast_one(kind, convert, monkeypatch):
    monkeypatch.setitem(METRICS, "slow", Metric("slow", METRICS["manhattan"].pairwise))
    monkeypatch.setattr(blockwise, "_CELLS_PER_CALL", 5000)
    random = np.random.RandomState(0)
    rows = DATA[kind](random, random.randn(300, 3))
    labels = random.randint(3, size=300)
    done = []
    index = NeighbourIndex(convert(rows), "slow", RowValues.one_hot(labels))
    neighbours = index.search(convert(rows), 5, Backend(2), progress=done.append)
    assert_same_neighbours(neighbours, search(rows, rows, 5, "manhattan", labels))
    assert len(done) > 1
    assert sum(done) == 300


@pytest.mark.parametrize("value", [np.nan, np.inf, -1.0])
def test_an_impossible_distance_is_refused(value, monkeypatch):
    metric = Metric("broken", lambda queries, rows: np.full((len(queries), len(rows)), value))
    monkeypatch.setitem(METRICS, "broken", metric)
    with pytest.raises(KnnlabError, match="broken distance between two rows is negative"):
        nearest([[0], [1]], [[0]], 1, "broken")
