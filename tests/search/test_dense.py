"""Every filter leads to the neighbours of the slow reference."""

import itertools
from collections import Counter

import numpy as np
import pytest

import reference
from knnlab.backend.choice import Backend
from knnlab.search.dense import searcher
from knnlab.search.index import NeighbourIndex
from knnlab.search.neighbours import RowValues
from search.cases import DATA, PATHS, assert_same_neighbours, list_paths, list_totals, search


@pytest.mark.parametrize("metric", reference.METRICS)
@pytest.mark.parametrize("kind", DATA)
def test_every_path_finds_the_neighbours_of_the_reference(kind, metric):
    for seed, (count, features) in enumerate(
        [(1, 2), (37, 1), (400, 3), (700, 19), (90, 70), (40, 200)]
    ):
        random = np.random.RandomState(seed)
        rows = DATA[kind](
            random, random.randn(count + 8, features) if count > 1 else random.randn(9, 2)
        )
        train, queries = rows[:count], rows[count - 1 :][: random.choice([1, 9])]
        labels, depth = random.randint(4, size=count), min(count, random.choice([1, 5, 21, count]))
        expected = [reference.ranked(train, query, metric) for query in queries]
        tie_totals = [
            [query, label, number]
            for query, order in enumerate(expected)
            for label, number in sorted(
                Counter(
                    labels[row] for tie, row, _ in order[depth:] if tie == order[depth - 1][0]
                ).items()
            )
        ]
        first = None
        for path, sketch in itertools.product(list_paths(metric), [False, True]):
            neighbours = search(
                train,
                queries,
                depth,
                metric,
                labels,
                threads=random.choice([1, 2, 5]),
                filters=path,
                groups_per_tile=random.choice([None, 1, 7]),
                use_sketch=sketch,
            )
            first = first or neighbours
            assert np.array_equal(neighbours.distances, first.distances)
            assert np.array_equal(neighbours.indices, first.indices)
            assert list_totals(neighbours) == list_totals(first)
        # Nearly parallel unit vectors carry their own rounding, which no two programs share.
        if metric != "cosine" or kind not in (
            "offset",
            "timestamp",
            "far clusters",
            "mixed scales",
            "chained ties",
        ):
            assert first.indices.tolist() == [
                [row for _, row, _ in order[:depth]] for order in expected
            ]
            assert list_totals(first) == tie_totals
        distances = [sorted(d for *_, d in order)[:depth] for order in expected]
        np.testing.assert_allclose(
            np.sort(first.distances), distances, rtol=2e-9, atol=1e-18 * (metric == "cosine")
        )


@pytest.mark.parametrize("metric", reference.METRICS)
@pytest.mark.parametrize("kind", ["plain", "offset", "timestamp", "tiny", "huge", "outlier"])
def test_the_fast_filter_needs_no_fallback_on_ordinary_data(kind, metric, monkeypatch):
    random = np.random.RandomState(1)
    rows = DATA[kind](random, random.randn(3000, 20))
    monkeypatch.setattr(searcher, "PlainFilter", None)
    for path in {("float32",), ("int16",)}.intersection(list_paths(metric)):
        neighbours = search(rows[:2995], rows[2995:], 21, metric, filters=path)
        assert neighbours.indices.shape == (5, 21)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev"])
@pytest.mark.parametrize("path", PATHS)
def test_weights_equal_scaling_the_rows_for_each_query(path, metric):
    random = np.random.RandomState(2)
    train, queries = (
        random.randn(500, 4) * [1, 1e6, 1e-6, 1],
        random.randn(40, 4) * [1, 1e6, 1e-6, 1],
    )
    weights = random.uniform(0.9, 1.1, queries.shape) / [1, 1e6, 1e-6, 1]
    weights[0, 0] *= 1e4
    neighbours = search(train, queries, 7, metric, weights=weights, filters=path)
    for rows, query, query_weights in zip(neighbours.indices, queries, weights, strict=True):
        assert rows.tolist() == [
            row
            for _, row, _ in reference.ranked(train * query_weights, query * query_weights, metric)[
                :7
            ]
        ]


@pytest.mark.parametrize("features", [2, 20, 41])
def test_the_automatic_choice_and_threads_change_nothing_at_size(features):
    rows = np.random.RandomState(3).randn(9000, features).round(1)
    plain = search(rows[:8000], rows[8000:], 21, "euclidean", filters=())
    for threads in (1, 3):
        neighbours = search(rows[:8000], rows[8000:], 21, "euclidean", threads=threads)
        assert np.array_equal(neighbours.indices, plain.indices)
        assert np.array_equal(neighbours.distances, plain.distances)


def test_a_long_tie_is_counted_not_listed():
    neighbours = search(
        np.zeros((1200, 1)), np.zeros((1, 1)), 32, "euclidean", np.repeat([0, 1], [700, 500])
    )
    assert neighbours.indices.shape == (1, 32)
    assert list_totals(neighbours) == [[0, 0, 668], [0, 1, 500]]


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("noise", [0, 1e-7, 0.3])
def test_sketches_of_wide_rows_lose_no_neighbour(noise, metric):
    """Rows near a few axes, where a sketch is almost the whole row and its bound is tight."""
    random = np.random.RandomState(4)
    rows = random.randn(3200, 4).round(1) @ random.randn(4, 200) + noise * random.randn(3200, 200)
    plain = search(rows[:3001], rows[3000:], 9, metric, filters=())
    for path in list_paths(metric)[2:]:
        neighbours = search(
            rows[:3001], rows[3000:], 9, metric, threads=2, filters=path, use_sketch=True
        )
        assert np.array_equal(neighbours.indices, plain.indices)
        assert np.array_equal(neighbours.distances, plain.distances)


@pytest.mark.parametrize("metric", reference.METRICS)
@pytest.mark.parametrize("kind", ["plain", "scaled flags", "zero vectors"])
@pytest.mark.parametrize("features", [2, 40])
def test_an_index_serves_later_queries_of_any_size(features, kind, metric):
    random = np.random.RandomState(5)
    rows, labels = DATA[kind](random, random.randn(9000, features)), random.randint(3, size=8000)
    index, queries = NeighbourIndex(rows[:8000], metric, RowValues.one_hot(labels)), rows[8000:]
    for batch in (
        queries,
        queries[:1],
        queries[:50] * 1e30,
        queries[:50] * 1e200,
        0 * queries[:20],
        queries[:30] + 0.3,
    ):
        depth = random.choice([1, 7])
        neighbours = index.search(batch, depth, Backend(2, compiled=True))
        plain = search(rows[:8000], batch, depth, metric, labels, filters=())
        assert_same_neighbours(neighbours, plain)


@pytest.mark.parametrize(("share", "filters"), [(0.02, ["mostly_zero"]), (0.5, ["float32"])])
def test_rows_are_prepared_once_and_flags_need_no_scan(share, filters, monkeypatch):
    built = []
    build = searcher.DenseSearcher._build_filter
    monkeypatch.setattr(
        searcher.DenseSearcher,
        "_build_filter",
        lambda self, name, *more: built.append(name) or build(self, name, *more),
    )
    rows = (np.random.RandomState(0).rand(9000, 200) < share) * 1.0
    index = NeighbourIndex(rows[:8000], "manhattan")
    for queries in (rows[8000:], rows[-1:], rows[-9:]):
        index.search(queries, 5, Backend(compiled=True))
    assert built == filters
