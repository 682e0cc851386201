import tracemalloc

import numpy as np
import pandas as pd
import pytest

import reference
from knnlab import KnnlabError, nearest
from knnlab.arrays.series import stack_series
from knnlab.backend.choice import Backend
from knnlab.methods.metrics import MetricSpec
from knnlab.search.dtw.bounds import bound_corner
from knnlab.search.dtw.path import find_warping_path
from knnlab.search.index import find_neighbours
from knnlab.search.neighbours import RowValues


def make_walks(random, n_series, n_channels, lengths, digits=8):
    shapes = [(n_channels, random.randint(*lengths)) for _ in range(n_series)]
    return [random.randn(*shape).cumsum(axis=1).round(digits) for shape in shapes]


@pytest.mark.parametrize("seed", range(24))
def test_several_windows_give_the_neighbours_and_ties_of_the_whole_matrix(seed):
    random = np.random.RandomState(seed)
    n_channels = 1 + 2 * (seed % 3 == 0)
    longest = random.randint(1, 45)
    lengths = (1 if seed % 2 else longest, longest + 1)
    digits = 0 if seed % 4 < 2 else 8
    rows = make_walks(random, random.randint(1, 90), n_channels, lengths, digits)
    queries = make_walks(random, 2, n_channels, lengths, digits)
    windows = tuple(random.choice([0, 0.02, 0.07, 0.3, 0.6, 1], 3, replace=False))
    depth = random.randint(1, min(len(rows), 20) + 1)
    neighbours = find_neighbours(
        stack_series(rows, "")[0],
        stack_series(queries, "")[0],
        depth,
        MetricSpec("dtw", windows=windows, n_channels=n_channels),
        Backend(2),
        RowValues.one_hot(np.zeros(len(rows), int)),
    )
    expected = np.array([[reference.dtw(q, x, w) for x in rows] for q in queries for w in windows])
    order = np.argsort(expected, axis=1, kind="stable")[:, :depth]
    np.testing.assert_array_equal(neighbours.indices, order)
    np.testing.assert_allclose(neighbours.distances, np.sort(expected)[:, :depth], 1e-12)
    n_unlisted = (expected <= neighbours.distances[:, -1:] * (1 + 1e-10)).sum(axis=1) - depth
    totals = neighbours.tie_totals
    assert np.bincount(totals.query, totals.total, 6).tolist() == n_unlisted.tolist()


@pytest.mark.parametrize("unit", [1, 1e-200, 1e200])
def test_a_window_of_0_is_the_euclidean_distance(unit):
    rows = np.random.RandomState(0).randn(60, 2, 25) * unit
    warped, plain = nearest(rows, rows[:9], 4, "dtw", window=0), nearest(rows, rows[:9], 4)
    np.testing.assert_array_equal(warped[1], plain[1])
    np.testing.assert_allclose(warped[0], plain[0], 1e-12)


def test_a_window_is_not_rounded_up_by_float_error():
    spike = np.eye(100)
    assert nearest(spike[[20]], spike[[27, 28]], 1, "dtw", window=0.07)[0].round(3).tolist() == [
        [0],
        [1.414],
    ]


def test_gaps_are_interpolated_and_padding_is_not():
    gappy = [[np.nan, 1, np.nan, np.nan, 4, np.nan, np.nan]]
    assert nearest([[1, 1, 2, 3, 4]], gappy, 1, "dtw", window=0)[0].tolist() == [[0]]


@pytest.mark.parametrize(
    ("queries", "metric", "message"),
    [
        (np.ones((1, 3, 5)), "dtw", "2 channels, and those in queries 3"),
        (np.full((1, 2, 5), np.nan), "dtw", "series 1 has no values"),
        (np.full((1, 2, 5), np.inf), "dtw", "infinite"),
        (np.ones((1, 2, 4)), "euclidean", "differ in length"),
    ],
)
def test_unfit_series_are_refused(queries, metric, message):
    with pytest.raises(KnnlabError, match=message):
        nearest(np.ones((3, 2, 5)), queries, 1, metric)


def test_the_drawn_path_has_the_distance_as_its_cost():
    first, second = make_walks(np.random.RandomState(1), 2, 2, (20, 40))
    i, j = find_warping_path(first.T, second.T, 0.1).T
    cost = np.square(first[:, i] - second[:, j]).sum()
    assert cost**0.5 == pytest.approx(reference.dtw(first, second, 0.1))


def test_memory_never_holds_all_pairs():
    rows = np.random.RandomState(0).randn(4000, 4)
    nearest(rows[:9], rows[:9], 1, "dtw")
    tracemalloc.start()
    nearest(rows, rows, 1, "dtw", threads=1, window=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(rows) ** 2 * 8 / 4


@pytest.mark.parametrize(("n_train_points", "n_query_points"), [(6, 9), (9, 6)])
def test_frames_may_hold_series_of_other_lengths(n_train_points, n_query_points):
    values = np.random.RandomState(0).randn(5, 9)
    train, queries = values[:, :n_train_points], values[:, :n_query_points]
    frames = [pd.DataFrame(rows).add_prefix("t") for rows in (train, queries)]
    np.testing.assert_equal(nearest(*frames, 2, "dtw"), nearest(train, queries, 2, "dtw"))


def test_time_before_a_single_channel_is_refused():
    series = np.ones((5, 9, 1))
    with pytest.raises(KnnlabError, match="9 channels of one point"):
        nearest(series, series, 1, "dtw")


@pytest.mark.parametrize("n_channels", [1, 2])
def test_the_corners_never_bound_above_the_cost(n_channels):
    random = np.random.RandomState(0)
    n_positive = 0
    for _ in range(200):
        query, row = make_walks(random, 2, n_channels, (1, 12))
        pair = row.T.reshape(1, -1).copy(), 0, row.size, query.T.flatten(), n_channels
        bound = bound_corner(*pair, False)[0] + bound_corner(*pair, True)[0]
        assert bound <= reference.dtw(query, row, 1) ** 2 * (1 + 1e-12)
        n_positive += bound > 0
    assert n_positive > 100
