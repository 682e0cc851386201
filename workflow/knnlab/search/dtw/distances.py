"""The distances under DTW between queries and the training series that may be their neighbours."""

import numpy as np

from knnlab.arrays.series import count_points
from knnlab.arrays.types import Floats, Numbers
from knnlab.errors import KnnlabError
from knnlab.search.dtw.pruning import PaddedSeries, find_near_costs, make_state
from knnlab.search.dtw.warping import make_workspace
from knnlab.search.norms import choose_exponent, undo_exponent

_SECONDS_PER_CELL = 1e-10


class WarpingDistances:
    """The `BlockDistances` of training series under one or several `windows`."""

    def __init__(self, rows: Numbers, windows: tuple[float, ...], n_channels: int) -> None:
        self._n_channels = n_channels
        self._windows = np.array(windows, dtype=np.float64)
        self._exponent = choose_exponent(_find_largest_magnitude(rows, "train"))
        self._series = self._convert(rows)
        length = self._series.lengths.max()
        cells_per_point = 10 + length * min(1, 2 * max(windows))
        self.seconds_per_pair = _SECONDS_PER_CELL * n_channels * length * cells_per_point

    def measure(self, queries: Numbers, depth: int) -> Floats:
        """Return the distances (n_queries * n_windows, n_rows), each query's windows together.

        Most of those past the depth are inf.
        """
        _find_largest_magnitude(queries, "queries")
        query_series = self._convert(queries)
        longest = max(self._series.lengths.max(), query_series.lengths.max())
        n_rows = len(self._series.rows)
        costs = np.full((len(queries), len(self._windows), n_rows), np.inf)
        workspace = make_workspace(longest, self._n_channels)
        state = make_state(n_rows, depth)
        widest_first = np.argsort(-self._windows)
        find_near_costs(
            query_series, self._series, self._windows, widest_first, state, workspace, costs
        )
        return undo_exponent(np.sqrt(costs, out=costs).reshape(-1, n_rows), self._exponent)

    def _convert(self, rows: Numbers) -> PaddedSeries:
        """Return the series on a scale on which their squares neither overflow nor underflow."""
        values = np.ascontiguousarray(rows, dtype=np.float64)
        lengths = count_points(values, self._n_channels)
        if lengths.min() * self._n_channels < values.shape[1]:
            values = np.nan_to_num(values)
        if self._exponent:
            with np.errstate(over="ignore"):  # The search refuses distances that overflow.
                values = np.ldexp(values, -self._exponent)
        return PaddedSeries(values, lengths.astype(np.int64), self._n_channels)


def _find_largest_magnitude(rows: Numbers, name: str) -> float:
    """Return the largest absolute value, not counting the padding, and refuse an infinite one."""
    largest = max(float(np.fmax.reduce(rows, axis=None)), -float(np.fmin.reduce(rows, axis=None)))
    if not np.isfinite(largest):
        raise KnnlabError(f"{name} holds an infinite value. Distances need finite numbers.")
    return largest
