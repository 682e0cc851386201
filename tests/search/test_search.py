import itertools
from collections import Counter

import numpy as np
import pytest

import reference
from knnlab import nearest
from knnlab.arrays.duplicates import factorize_rows
from knnlab.search import engine, scan
from knnlab.search.engine import SearchOptions, search
from knnlab.search.kernels import HAS_INTEGER_PRODUCT
from knnlab.search.metrics import METRICS
from knnlab.search.packing import NORMS, Packed
from knnlab.search.problem import Problem, Rows

PATHS = [(), ("tree",), ("float32",), ("float64",), ("float32", "float64")]


def paths(metric):
    """All that this processor has for the metric."""
    integers = HAS_INTEGER_PRODUCT and metric in ("euclidean", "cosine")
    short = [("product",)] * (metric in ("euclidean", "cosine"))
    return [*PATHS, ("inverted",), *short] + [
        ("int16",),
        ("int16", "float32", "float64"),
    ] * integers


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
        overflow = [
            [query, label, number]
            for query, order in enumerate(expected)
            for label, number in sorted(
                Counter(
                    labels[row] for tie, row, _ in order[depth:] if tie == order[depth - 1][0]
                ).items()
            )
        ]
        first = None
        for path, sketch in itertools.product(paths(metric), [False, True]):
            options = SearchOptions(
                random.choice([1, 2, 5]), filters=path, tile=random.choice([0, 1, 7]), sketch=sketch
            )
            found = search(train, queries, depth, metric, labels, options=options)
            first = first or found
            assert np.array_equal(found.distances, first.distances)
            assert np.array_equal(found.rows, first.rows)
            assert np.array_equal(found.overflow, first.overflow)
        # Nearly parallel unit vectors carry their own rounding, which no two programs share.
        if metric != "cosine" or kind not in (
            "offset",
            "timestamp",
            "far clusters",
            "mixed scales",
            "chained ties",
        ):
            assert first.rows.tolist() == [
                [row for _, row, _ in order[:depth]] for order in expected
            ]
            assert first.overflow.tolist() == overflow
        own = [sorted(d for *_, d in order)[:depth] for order in expected]
        np.testing.assert_allclose(
            np.sort(first.distances), own, rtol=2e-9, atol=1e-18 * (metric == "cosine")
        )


@pytest.mark.parametrize("metric", reference.METRICS)
@pytest.mark.parametrize("kind", ["plain", "offset", "timestamp", "tiny", "huge", "outlier"])
def test_the_fast_filter_needs_no_fallback_on_ordinary_data(kind, metric, monkeypatch):
    random = np.random.RandomState(1)
    rows = DATA[kind](random, random.randn(3000, 20))
    monkeypatch.setattr(engine, "Plain", None)
    for path in {("float32",), ("int16",)}.intersection(paths(metric)):
        found = search(rows[:2995], rows[2995:], 21, metric, options=SearchOptions(filters=path))
        assert found.rows.shape == (5, 21)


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
    found = search(train, queries, 7, metric, weights=weights, options=SearchOptions(filters=path))
    for rows, query, own in zip(found.rows, queries, weights, strict=True):
        assert rows.tolist() == [
            row for _, row, _ in reference.ranked(train * own, query * own, metric)[:7]
        ]


@pytest.mark.parametrize("features", [2, 20, 41])
def test_the_automatic_choice_and_threads_change_nothing_at_size(features):
    rows = np.random.RandomState(3).randn(9000, features).round(1)
    plain = search(rows[:8000], rows[8000:], 21, "euclidean", options=SearchOptions(filters=()))
    for threads in (1, 3):
        found = search(
            rows[:8000], rows[8000:], 21, "euclidean", options=SearchOptions(threads, searches=100)
        )
        assert np.array_equal(found.rows, plain.rows)
        assert np.array_equal(found.distances, plain.distances)


@pytest.mark.parametrize("padding", [0, 63])
def test_a_large_offset_loses_nothing(padding):
    train = np.pad(1e9 + np.array([[0.0], [1], [3]]), ((0, 0), (0, padding)))
    assert nearest(train, np.pad([[1e9 + 2.9]], ((0, 0), (0, padding))), 1)[1].tolist() == [[2]]


@pytest.mark.parametrize("metric", reference.METRICS)
def test_a_training_row_is_exactly_zero_from_itself(metric):
    train = np.random.RandomState(0).rand(50, 784) * 1e6
    distances, rows = nearest(train, train[[7]], 1, metric)
    assert (distances.item(), rows.item()) == (0, 7)


def test_cosine_ignores_length_and_puts_zero_vectors_at_one():
    train = [[1, 0], [10, 10], [0, 0]]
    assert nearest(train, [[1, 1]], 1)[1].item() == 0
    distances, rows = nearest(train, [[1, 1], [0, 0]], 3, "cosine")
    assert rows.tolist() == [[1, 0, 2], [0, 1, 2]]
    assert distances.tolist() == [[0, pytest.approx(1 - 0.5**0.5), 1], [1, 1, 1]]


def test_the_first_k_of_a_deeper_search_are_a_search_for_k():
    rows = np.random.RandomState(0).randint(4, size=(300, 3))
    assert np.array_equal(nearest(rows, rows, 64)[1][:, :5], nearest(rows, rows, 5)[1])


def test_a_long_tie_is_counted_not_listed():
    found = search(
        np.zeros((1200, 1)), np.zeros((1, 1)), 32, "euclidean", np.repeat([0, 1], [700, 500])
    )
    assert found.rows.shape == (1, 32)
    assert found.overflow.tolist() == [[0, 0, 668], [0, 1, 500]]


@pytest.mark.parametrize("dtype", [np.float32, np.uint8, np.int64, bool])
def test_nearest_takes_any_real_array_in_any_layout(dtype):
    rows = (np.random.RandomState(0).rand(60, 8) * 200).astype(dtype)[::2, ::-2]
    exact = np.ascontiguousarray(rows, dtype=float)
    for found, expected in zip(
        nearest(rows, np.asfortranarray(rows), 3), nearest(exact, exact, 3), strict=True
    ):
        assert np.array_equal(found, expected)


def test_no_queries_give_empty_arrays():
    assert nearest(np.ones((3, 2)), np.ones((0, 2)), 2)[1].shape == (0, 2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"train": [[0, 1], [np.nan, 1]]}, r"train\[1, 0\] is NaN"),
        ({"queries": [[0, -np.inf]]}, r"queries\[0, 1\] is infinite"),
        ({"queries": [[0, 1, 2]]}, "train has 2 features and queries has 3"),
        ({"queries": [0, 1]}, "must be 2-D"),
        ({"train": [["a", "b"]]}, "real numbers"),
        ({"train": [[1j, 1]]}, "real numbers"),
        ({"k": 3}, "from 1 to the 2 training rows"),
        ({"k": 0}, "k is 0"),
        ({"k": 1.5}, "whole number"),
        ({"metric": "euclidian"}, "Did you mean euclidean"),
        ({"threads": 0}, "threads is 0"),
    ],
)
def test_nearest_refuses_bad_input(change, message):
    with pytest.raises(ValueError, match=message):
        nearest(**{"train": [[0, 1], [2, 3]], "queries": [[0, 0]], "k": 1} | change)


def test_equal_rows_are_twins_whatever_their_bits():
    rows = np.array([[0.0, np.nan], [1, 2], [-0.0, -np.nan], [2, 1], [1, 2]])
    first, twin = factorize_rows(rows)
    assert (first.tolist(), twin.tolist()) == ([0, 1, 3], [0, 1, 0, 2, 1])


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("noise", [0, 1e-7, 0.3])
def test_sketches_of_wide_rows_lose_no_neighbour(noise, metric):
    """Rows near a few axes, where a sketch is almost the whole row and its bound is tight."""
    random = np.random.RandomState(4)
    rows = random.randn(3200, 4).round(1) @ random.randn(4, 200) + noise * random.randn(3200, 200)
    plain = search(rows[:3001], rows[3000:], 9, metric, options=SearchOptions(filters=()))
    for path in paths(metric)[2:]:
        found = search(
            rows[:3001], rows[3000:], 9, metric, options=SearchOptions(2, filters=path, sketch=True)
        )
        assert np.array_equal(found.rows, plain.rows)
        assert np.array_equal(found.distances, plain.distances)


@pytest.mark.parametrize("metric", reference.METRICS)
@pytest.mark.parametrize("kind", ["plain", "scaled flags", "zero vectors"])
@pytest.mark.parametrize("features", [2, 40])
def test_an_index_serves_later_queries_of_any_size(features, kind, metric):
    random = np.random.RandomState(5)
    rows, labels = DATA[kind](random, random.randn(9000, features)), random.randint(3, size=8000)
    index, queries = engine.Index(rows[:8000], metric, labels), rows[8000:]
    for some in (
        queries,
        queries[:1],
        queries[:50] * 1e30,
        queries[:50] * 1e200,
        0 * queries[:20],
        queries[:30] + 0.3,
    ):
        depth = random.choice([1, 7])
        found = index.search(some, depth, options=SearchOptions(2, searches=1000))
        plain = search(rows[:8000], some, depth, metric, labels, options=SearchOptions(filters=()))
        assert all(map(np.array_equal, vars(found).values(), vars(plain).values()))


@pytest.mark.parametrize(("share", "filters"), [(0.02, ["inverted"]), (0.5, ["float32"])])
def test_rows_are_prepared_once_and_flags_need_no_scan(share, filters, monkeypatch):
    built, build = [], engine._build
    monkeypatch.setattr(
        engine, "_build", lambda name, *more: built.append(name) or build(name, *more)
    )
    rows = (np.random.RandomState(0).rand(9000, 200) < share) * 1.0
    index = engine.Index(rows[:8000], "manhattan")
    for queries in (rows[8000:], rows[-1:], rows[-9:]):
        index.search(queries, 5)
    assert built == filters


@pytest.mark.parametrize("precision", ["int8", "int16"])
@pytest.mark.parametrize("kind", ["plain", "heavy tails", "grid", "mostly zero", "mixed scales"])
def test_the_bound_on_rounding_holds_for_every_pair(kind, precision):
    random = np.random.RandomState(6)
    for features in (1, 5, 300):
        rows = DATA[kind](random, random.randn(60, features)) / 1e5
        packed = Packed(60, 1, features, NORMS[2], precision)
        packed.put(0, Rows(rows), np.arange(60), (np.zeros(features), np.ones(features)))
        rounded = packed.values[:, :features] * packed.as_rows()[1][:, None].astype(float)
        error = packed.bounds()[1]
        assert (np.abs(rounded @ rounded.T - rows @ rows.T) <= error + error[:, None]).all()


@pytest.mark.parametrize("surprise", [scan._SURPRISE, 1e-3])
def test_a_guessed_limit_seldom_fails_and_changes_no_result(surprise, monkeypatch):
    monkeypatch.setattr(scan, "_SURPRISE", surprise)
    random = np.random.RandomState(0)
    train, queries = np.round(random.randn(3000, 14), 1), random.randn(300, 14)
    problem = Problem(Rows(train), queries, METRICS["euclidean"], 64, 10.0)
    first = scan.Scan(problem, "float32", map, 7, False).candidates(problem, np.arange(300))
    assert first.resolved.all() if surprise > 1 else first.resolved.mean() < 0.5
    exact = search(train, queries, 64, "euclidean", options=SearchOptions(filters=()))
    for path in paths("euclidean"):
        found = search(train, queries, 64, "euclidean", options=SearchOptions(filters=path, tile=7))
        np.testing.assert_array_equal(found.rows, exact.rows)
