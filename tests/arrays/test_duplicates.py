"""Finding equal rows."""

import numpy as np

from knnlab.arrays.duplicates import factorize_rows


def test_equal_rows_are_duplicates_whatever_their_bits():
    rows = np.array([[0.0, np.nan], [1, 2], [-0.0, -np.nan], [2, 1], [1, 2]])
    first, numbers = factorize_rows(rows)
    assert (first.tolist(), numbers.tolist()) == ([0, 1, 3], [0, 1, 0, 2, 1])
