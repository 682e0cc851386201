"""The table of metrics."""

import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import reference
from knnlab import nearest
from knnlab.methods.metrics import METRICS, Metric
from knnlab.search.index import estimate_numpy_seconds
from search.cases import DATA


def test_the_table_imports_no_numpy():
    code = "import sys, knnlab.methods.metrics; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("metric", reference.METRICS)
@pytest.mark.parametrize(
    "kind", ["plain", "zero vectors", "overflowing squares", "underflowing squares", "mixed scales"]
)
@pytest.mark.parametrize("n_features", [3, 7, 8, 300])
def test_pairwise_gives_the_bits_that_the_search_reports(metric, kind, n_features):
    random = np.random.RandomState(0)
    rows = DATA[kind](random, random.randn(250, n_features))
    distances, indices = nearest(rows, rows[:20], 250, metric)
    pairwise = METRICS[metric].pairwise(rows[:20], rows)
    np.testing.assert_array_equal(np.take_along_axis(pairwise, indices, axis=1), distances)


def test_a_metric_that_is_no_norm_takes_one_entry(monkeypatch):
    monkeypatch.setitem(METRICS, "canberra", Metric("Canberra", partial(cdist, metric="canberra")))
    rows = np.random.RandomState(0).rand(200, 4)
    expected = np.argsort(cdist(rows, rows, "canberra"))[:, :3]
    np.testing.assert_array_equal(nearest(rows, rows, 3, "canberra")[1], expected)
    assert estimate_numpy_seconds(10**6, 10**6, 50, "canberra") == 0


def test_only_a_search_that_numba_would_speed_up_has_a_time():
    assert estimate_numpy_seconds(10**5, 10**4, 50, "euclidean") > 1
    assert estimate_numpy_seconds(10**5, 10**4, 3, "euclidean") == 0
    assert estimate_numpy_seconds(100, 20, 50, "euclidean") == 0
