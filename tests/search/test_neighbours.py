"""The sums over long ties, and the operations on results."""

import numpy as np
import pytest
from scipy import sparse

from knnlab.arrays.duplicates import factorize_rows
from knnlab.arrays.sparse import to_sparse_rows
from knnlab.backend.choice import Backend
from knnlab.search.index import find_neighbours
from knnlab.search.neighbours import Neighbours, RowValues
from search.cases import assert_same_neighbours, list_totals, search


@pytest.mark.parametrize("convert", [np.array, to_sparse_rows])
def test_any_row_values_are_summed_over_the_unlisted_tie(convert):
    rows = convert([[1.0], [1], [1], [1], [1], [5]])
    matrix = sparse.csr_array(
        [[9, 9, 9], [1, -2.5, 1], [0, 0, 0], [1, 1, 0], [1, 0, -1], [9, 9, 9]]
    )
    row_values = RowValues(matrix.indptr, matrix.indices, matrix.data, 3)
    queries = convert([[5.0], [0], [0]])
    neighbours = find_neighbours(rows, queries, 1, "manhattan", Backend(), row_values)
    assert list_totals(neighbours) == [[1, 0, 3], [1, 1, -1.5], [2, 0, 3], [2, 1, -1.5]]


def test_taking_and_joining_keep_each_total_with_its_query():
    rows = np.random.RandomState(0).randint(4, size=(60, 2)) * 1.0
    labels = np.arange(60) % 3
    whole = search(rows, rows, 3, "manhattan", labels)
    parts = [whole.take_range(0, 7), Neighbours.empty(3), whole.take_range(7, 99)]
    assert_same_neighbours(Neighbours.concatenate(parts), whole)
    chosen = np.array([40, 2, 2, 59])
    assert_same_neighbours(whole.take(chosen), search(rows, rows[chosen], 3, "manhattan", labels))


@pytest.mark.parametrize("n_listed", [12, 30])
def test_excluding_a_set_equals_a_search_without_it(n_listed):
    rows = np.random.RandomState(0).randint(5, size=(60, 2)) * 1.0
    labels = np.arange(60) % 3
    first, set_of_row = factorize_rows(rows)
    deep = search(rows, rows[first], n_listed, "manhattan", labels).level_ties()
    others = deep.exclude_own_rows(set_of_row[first], set_of_row, RowValues.one_hot(labels), 4)
    for number, row in enumerate(first):
        kept = np.flatnonzero(set_of_row != number)
        expected = search(rows[kept], rows[[row]], 4, "manhattan", labels[kept]).reindex(kept, 4)
        assert_same_neighbours(others.take_range(number, number + 1), expected)


def test_unlisted_rows_of_an_excluded_set_leave_the_totals():
    labels = np.array([0, 0, 0, 0, 1, 0])
    deep = search(np.zeros((6, 1)), np.zeros((1, 1)), 3, "euclidean", labels)
    set_of_row = np.array([0, 1, 1, 1, 0, 1])
    others = deep.exclude_own_rows(np.array([0]), set_of_row, RowValues.one_hot(labels), 1)
    assert others.indices.tolist() == [[1]]
    assert list_totals(others) == [[0, 0, 3]]
