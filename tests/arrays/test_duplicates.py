"""Finding equal rows."""

import numpy as np

from knnlab.arrays import duplicates
from knnlab.arrays.duplicates import factorize_rows


def test_equal_rows_are_duplicates_whatever_their_bits():
    rows = np.array([[0.0, np.nan], [1, 2], [-0.0, -np.nan], [2, 1], [1, 2]])
    first, numbers = factorize_rows(rows)
    assert (first.tolist(), numbers.tolist()) == ([0, 1, 3], [0, 1, 0, 2, 1])


def test_rows_whose_hashes_collide_are_still_told_apart(monkeypatch):
    monkeypatch.setattr(duplicates, "_hash_rows", lambda rows: np.zeros(len(rows), np.uint64))
    first, numbers = factorize_rows(np.array([[1, 2], [2, 1], [1, 2]]))
    assert (first.tolist(), numbers.tolist()) == ([0, 1], [0, 1, 0])
