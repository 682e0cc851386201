"""The search of rows whose distances were given.

Such a row holds its distance to each row of the training file, and then one more number: its own
position in that file. Any subset of the training rows thus knows which columns are its own.
"""

import numpy as np

from knnlab.arrays.types import Floats, Numbers


class GivenDistances:
    """The `BlockDistances` that looks up the columns of the training `rows` in each query."""

    seconds_per_pair = 5e-9

    def __init__(self, rows: Numbers) -> None:
        self._columns = rows[:, -1].astype(np.intp)

    def measure(self, queries: Numbers, depth: int) -> Floats:
        """Return the distances (n_queries, n_rows)."""
        return np.asarray(queries.take(self._columns, axis=1), dtype=np.float64)
