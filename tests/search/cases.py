"""Awkward data for the search, and a way to force each of its paths."""

import numpy as np

from knnlab.backend.choice import Backend
from knnlab.search.dense.choice import FilterOverrides
from knnlab.search.index import NeighbourIndex
from knnlab.search.neighbours import RowValues
from knnlab.search.norm_search import NormSearch
from knnlab.search.scan.processor import HAS_INTEGER_PRODUCT

PATHS = [(), ("tree",), ("float32",), ("float64",), ("float32", "float64")]


def list_paths(metric):
    """Return every sequence of filters that this processor has for the metric."""
    available = [*PATHS, ("mostly_zero",)]
    if metric in ("euclidean", "cosine"):
        available.append(("product",))
        if HAS_INTEGER_PRODUCT:
            available += [("int16",), ("int16", "float32", "float64")]
    return available


def with_outlier(random, rows):
    rows[random.randint(len(rows) - 8)] *= 1e15
    return rows


def with_zero_vectors(random, rows):
    rows[random.rand(len(rows)) < 0.3] = 0
    return rows


def far_clusters(random, rows):
    return rows + 1e8 * random.randint(2, size=(len(rows), 1))


DATA = {
    "plain": lambda random, rows: rows,
    "offset": lambda random, rows: rows + 10.0 ** random.randint(6, 13),
    "timestamp": lambda random, rows: rows + 1.7e9 * (np.arange(rows.shape[1]) == 0),
    "tiny": lambda random, rows: rows * 1e-20,
    "huge": lambda random, rows: rows * 1e20,
    "overflowing squares": lambda random, rows: rows * 1e200,
    "underflowing squares": lambda random, rows: rows * 1e-200,
    "mixed scales": lambda random, rows: rows * 10.0 ** random.randint(-20, 21, rows.shape[1]),
    "outlier": with_outlier,
    "far clusters": far_clusters,
    "grid": lambda random, rows: np.round(rows),
    "decimal grid": lambda random, rows: np.round(rows * 2) / 10,
    "duplicates": lambda random, rows: rows[random.choice(3, len(rows), p=[0.9, 0.07, 0.03])],
    "chained ties": lambda random, rows: (
        np.sign(rows) * (1 + 3.7e-10 * random.randint(9, size=rows.shape))
    ),
    "mostly zero": lambda random, rows: (rows > 1.6) * 1.0,
    "scaled flags": lambda random, rows: ((rows > 1.6) - 0.1) / random.rand(rows.shape[1]),
    "heavy tails": lambda random, rows: rows**5,
    "zero vectors": with_zero_vectors,
    "sorted": lambda random, rows: np.sort(rows, axis=0),
}


def search(rows, queries, depth, metric, labels=None, weights=None, threads=1, **overrides):
    """Search with numba allowed, counting the `labels` of long ties."""
    row_values = None if labels is None else RowValues.one_hot(labels)
    fast_search = NormSearch(metric, FilterOverrides(**overrides))
    index = NeighbourIndex(rows, metric, row_values, fast_search=fast_search)
    return index.search(queries, depth, Backend(threads, compiled=True), weights)


def list_totals(neighbours):
    """Return the tie totals as a list of [query, column, total]."""
    totals = neighbours.tie_totals
    return np.column_stack([totals.query, totals.column, totals.total]).tolist()


def assert_same_neighbours(actual, expected):
    np.testing.assert_array_equal(actual.indices, expected.indices)
    np.testing.assert_array_equal(actual.distances, expected.distances)
    assert list_totals(actual) == list_totals(expected)
