import numpy as np
import pytest

import reference
from knnlab import nearest
from knnlab.arrays.column_types import ColumnTypes
from knnlab.backend.choice import Backend
from knnlab.methods.candidates import DistanceSpec
from knnlab.model_selection.folds import leave_one_out
from knnlab.model_selection.preprocessing import PreprocessingCache
from knnlab.model_selection.split_search import SplitSearch
from knnlab.model_selection.splits import Splits
from knnlab.preprocess.encoding import encode
from knnlab.preprocess.scaling import fit_scaler
from knnlab.search.neighbours import Neighbours
from labelled import make_labelled_data


def encoded(train, method, others=None, n_categories=None, metric="euclidean"):
    train = np.array(train, float).reshape(len(train), -1)
    types = ColumnTypes(np.array(n_categories or [0] * train.shape[1]))
    rows = train if others is None else np.array(others, float).reshape(len(others), -1)
    return encode(rows, types, fit_scaler(train, types, method), metric)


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
    train, options = [[20, 0], [60, 1]], {"n_categories": [0, 3], "metric": "manhattan"}
    rows, query = (
        encoded(train, "minmax", **options),
        encoded(train, "minmax", [[30, 1]], **options),
    )
    distances, order = nearest(rows, query, 2, "manhattan")
    assert (distances.tolist(), order.tolist()) == ([[0.75, 1.25]], [[1, 0]])


@pytest.mark.parametrize("metric", reference.METRICS)
def test_other_and_unseen_categories_are_one_away(metric):
    rows = encoded([0, 1], "zscore", [0, 1, 2], n_categories=[3], metric=metric)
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
    elif kind == "duplicates":
        rows = random.randint(2, size=(30, 4)) * np.array([1.0, 2, 3, 0])
    return rows, random.randint(3, size=30)


@pytest.mark.parametrize("groups_duplicates", [False, True])
@pytest.mark.parametrize("kind", ["plain", "only extreme", "missing", "duplicates"])
@pytest.mark.parametrize("metric", reference.METRICS)
@pytest.mark.parametrize("method", reference.SCALINGS)
def test_leave_one_out_equals_separate_fits(method, metric, kind, groups_duplicates):
    rows, labels = _loo_data(kind)
    depth = 3
    if groups_duplicates:
        rows = rows[np.r_[np.arange(14), [3, 7, 7, 1], [5] * 9, 14, 15, 16]]
    data = make_labelled_data(rows, labels)
    folds = leave_one_out(30, data.duplicate_ids if groups_duplicates else None)
    splits = Splits.build([folds])
    distance = DistanceSpec(scaling=method, metric=metric)
    fitted = PreprocessingCache(data, splits, [distance], Backend()).fit(distance)
    search = SplitSearch(fitted, depth, Backend())
    chunks = [*search.iter_chunks(range(9)), *search.iter_chunks(range(9, 30))]
    neighbours = Neighbours.concatenate(chunks).take(np.argsort(splits.repeats[0].test_rows))
    assert splits.measure(data.duplicate_ids).n_searches == 1
    for row in range(30):
        others = np.flatnonzero(folds != folds[row])
        train, query = reference.scaled(rows[others], rows[[row]], method)
        order = reference.ranked(train, query[0], metric)
        assert neighbours.distances[row] == pytest.approx(
            [tie for tie, *_ in order[:depth]], rel=1e-6, abs=1e-15
        )
        if (kind, metric) != ("only extreme", "cosine"):  # All rows then point nearly one way.
            assert neighbours.indices[row].tolist() == [others[i] for _, i, _ in order[:depth]]
            beyond = [
                labels[others[i]] for tie, i, _ in order[depth:] if tie == order[depth - 1][0]
            ]
            ties = neighbours.take_range(row, row + 1).tie_totals
            assert np.repeat(ties.column, ties.total.astype(int)).tolist() == sorted(beyond)
