"""`knnlab.nearest`, as users call it."""

import numpy as np
import pytest

import reference
from knnlab import nearest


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


@pytest.mark.parametrize("dtype", [np.float32, np.uint8, np.int64, bool])
def test_nearest_takes_any_real_array_in_any_layout(dtype):
    rows = (np.random.RandomState(0).rand(60, 8) * 200).astype(dtype)[::2, ::-2]
    exact = np.ascontiguousarray(rows, dtype=float)
    for neighbours, expected in zip(
        nearest(rows, np.asfortranarray(rows), 3), nearest(exact, exact, 3), strict=True
    ):
        assert np.array_equal(neighbours, expected)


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
