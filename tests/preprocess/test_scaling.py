import numpy as np
import pytest

import reference
from knnlab import nearest
from knnlab.arrays.duplicates import factorize_rows
from knnlab.backend.choice import Backend
from knnlab.methods.candidates import DistanceSpec
from knnlab.model_selection import splitters
from knnlab.model_selection.data import LabelledData
from knnlab.model_selection.split_scalers import fit_scalers
from knnlab.model_selection.split_search import PartSearch
from knnlab.model_selection.splits import Folds
from knnlab.preprocess import scaling
from knnlab.search.neighbours import join


def encoded(train, method, others=None, levels=None, metric="euclidean"):
    train = np.array(train, float).reshape(len(train), -1)
    levels = np.zeros(train.shape[1], int) if levels is None else np.array(levels)
    rows = train if others is None else np.array(others, float).reshape(len(others), -1)
    return scaling.fit(train, levels, method).encode(rows, levels, metric)


@pytest.mark.parametrize(
    ("train", "method", "others", "expected"),
    [
        ([0.1, 0.1, 0.1], "zscore", [0.1, 0.6], [0, 0.5]),
        ([1e-20, 2e-20, 3e-20], "minmax", None, [0, 0.5, 1]),
        ([1, 2, 3, 10], "robust", None, [-1 / 2, -1 / 6, 1 / 6, 5 / 2]),
        ([0, 0, 0, 0, 5], "robust", [2], [1]),
        ([1e200, 3e200], "zscore", None, [-1, 1]),
        ([0, 10], "minmax", [-10, 30], [-1, 3]),
        ([1, np.nan, 3, 11], "none", [np.nan], [3]),
        ([np.nan, np.nan], "zscore", [np.nan, 4], [0, 4]),
    ],
)
def test_the_cases_of_the_method(train, method, others, expected):
    assert encoded(train, method, others).ravel() == pytest.approx(expected)


def test_a_category_is_one_apart_beside_a_scaled_number():
    train, options = [[20, 0], [60, 1]], {"levels": [0, 3], "metric": "manhattan"}
    rows, query = (
        encoded(train, "minmax", **options),
        encoded(train, "minmax", [[30, 1]], **options),
    )
    distances, order = nearest(rows, query, 2, "manhattan")
    assert (distances.tolist(), order.tolist()) == ([[0.75, 1.25]], [[1, 0]])


@pytest.mark.parametrize("metric", reference.METRICS)
def test_other_and_unseen_categories_are_one_away(metric):
    rows = encoded([0, 1], "zscore", [0, 1, 2], levels=[3], metric=metric)
    assert nearest(rows[:2], rows, 2, metric)[0] == pytest.approx(
        np.array([[0, 1], [0, 1], [1, 1]])
    )


def _loo_data(kind):
    random = np.random.RandomState(5)
    rows = random.randn(30, 4) * [1, 100, 0.01, 1]
    if kind == "only extreme":
        rows[3, 0], rows[:, 3] = 1e9, np.arange(30) == 7  # Without row 7, that column is constant.
    elif kind == "missing":
        rows[random.rand(30, 4) < 0.15] = np.nan
    elif kind == "twins":
        rows = random.randint(2, size=(30, 4)) * np.array([1.0, 2, 3, 0])
    return rows, random.randint(3, size=30)


@pytest.mark.parametrize("copies", [False, True])
@pytest.mark.parametrize("kind", ["plain", "only extreme", "missing", "twins"])
@pytest.mark.parametrize("metric", reference.METRICS)
@pytest.mark.parametrize("method", reference.SCALINGS)
def test_leave_one_out_equals_separate_fits(method, metric, kind, copies):
    (rows, labels), levels, depth = _loo_data(kind), np.zeros(4, int), 3
    if copies:
        rows = rows[np.r_[np.arange(14), [3, 7, 7, 1], [5] * 9, 14, 15, 16]]
    duplicate_ids = factorize_rows(rows)[1]
    parts = Folds(splitters.leave_one_out(labels, duplicate_ids if copies else None)[None])
    data, folds = LabelledData(rows, levels, labels, 3, duplicate_ids), parts.folds[0]
    scalers = fit_scalers(data, parts, method)
    search = PartSearch(data, parts, DistanceSpec(method, metric), scalers, Backend())
    found = join([search.neighbours(None, depth, span) for span in (range(9), range(9, 30))])
    found = found.take(np.argsort(parts.draws[0].held))
    assert parts.sizes(duplicate_ids)["searches"] == 1
    for row in range(30):
        others = np.flatnonzero(folds != folds[row])
        train, query = reference.scaled(rows[others], rows[[row]], method)
        order = reference.ranked(train, query[0], metric)
        assert found.distances[row] == pytest.approx(
            [tie for tie, *_ in order[:depth]], rel=1e-6, abs=1e-15
        )
        if (kind, metric) != ("only extreme", "cosine"):  # All rows then point nearly one way.
            assert found.rows[row].tolist() == [others[i] for _, i, _ in order[:depth]]
            beyond = [
                labels[others[i]] for tie, i, _ in order[depth:] if tie == order[depth - 1][0]
            ]
            overflow = found.span(row, row + 1).overflow
            assert np.repeat(overflow[:, 1], overflow[:, 2]).tolist() == sorted(beyond)
