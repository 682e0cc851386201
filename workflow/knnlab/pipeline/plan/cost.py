"""Rough costs, from the rates in `docs/performance.md`. They steer scheduling, not results."""

import math
import os
from dataclasses import dataclass, replace

from knnlab.errors import KnnlabError
from knnlab.methods.candidates import DistanceSpec
from knnlab.methods.metrics import get_metric
from knnlab.records.splitting import SplitSizes

MOST_THREADS = 8
BYTES_READ_PER_SECOND = 5e7
_SCAN_STEPS_PER_SECOND = 4e10  # A step is one feature of one pair of rows, on one core.
_SCAN_STEPS_PER_PAIR = 10  # What a pair costs beside its features.
_BLOCKWISE_STEPS_PER_PAIR = 150  # The same, where all of a query's distances are ranked.
_STEPS_PER_WARPED_CELL = 5
_MOST_TREE_COLUMNS = 4
_TREE_QUERIES_PER_SECOND = 1e5
_CELLS_SCALED_PER_SECOND = 1e8
_MOST_SHARDS = 500
_SHORTEST_SHARED_TASK = 0.1  # In seconds. A shorter task, or call, does not repay more threads.
_SHORTEST_SHARED_CALL = 0.02
_PROCESS_MB = 700
_MOST_NEIGHBOURS_IN_MEMORY = 2**23


def shard_seconds() -> float:
    """Return how many seconds of searching one job should do."""
    try:
        return max(1e-9, float(os.environ.get("KNNLAB_SHARD_SECONDS", "20")))
    except ValueError:
        raise KnnlabError("KNNLAB_SHARD_SECONDS must be a number of seconds.") from None


@dataclass(frozen=True)
class Workload:
    """A data set's rows and encoded columns, and the sizes of some of its splits.

    `steps_per_pair` is the cost of comparing two rows, if the metric has no scan or tree.
    """

    n_rows: int
    n_columns: int
    splits: SplitSizes = SplitSizes()
    steps_per_pair: float | None = None

    def under(self, distance: DistanceSpec, n_channels: int, n_windows: int = 1) -> "Workload":
        """Return the workload of a search under that distance, which so many DTW windows share."""
        metric = get_metric(distance.get_metric_spec(n_channels))
        if distance.window is not None:
            length = self.n_columns // max(1, n_channels)
            band = 10 + length * (1 - (1 - distance.window) ** 2)
            steps = _STEPS_PER_WARPED_CELL * self.n_columns * band * min(n_windows, 2)
        elif metric.steps_per_feature != 1:
            steps = metric.steps_per_feature * self.n_columns
        else:
            return self
        return replace(self, steps_per_pair=steps + _BLOCKWISE_STEPS_PER_PAIR)

    def estimate_search_seconds(self) -> float:
        """Estimate the time on one core of finding the neighbours of all the splits' test rows."""
        n_queries = self.splits.n_test_rows
        if self.steps_per_pair is None and self.n_columns <= _MOST_TREE_COLUMNS:
            seconds = n_queries / _TREE_QUERIES_PER_SECOND
        else:
            n_pairs = n_queries * self.splits.largest_training_set
            steps_per_pair = self.steps_per_pair or self.n_columns + _SCAN_STEPS_PER_PAIR
            seconds = n_pairs * steps_per_pair / _SCAN_STEPS_PER_SECOND
        return seconds + self.estimate_scaling_seconds()

    def estimate_scaling_seconds(self) -> float:
        """Estimate the time of scaling the training rows for each search."""
        n_cells = self.splits.n_searches * self.splits.largest_training_set * self.n_columns
        return n_cells / _CELLS_SCALED_PER_SECOND

    def estimate_transform_seconds(self) -> float:
        """Estimate a transform's fits by NCA's time on up to 8 blocks of 1,000 rows."""
        n_rows = self.splits.largest_training_set
        n_pairs = min(n_rows, 8000) * min(n_rows, 1000)
        return self.splits.n_splits * (0.02 + 3e-9 * n_pairs * (20 + min(self.n_columns, 100)))

    def count_shards(self) -> int:
        """Return how many jobs should share the search."""
        n_shards = math.ceil(self.estimate_search_seconds() / shard_seconds())
        if n_shards > 1:
            n_shards += n_shards % 2  # Cores come in pairs, so an odd shard would run alone.
        return max(1, min(_MOST_SHARDS, self.splits.n_test_rows, n_shards))

    def estimate_memory_mb(self, depth: int = 0) -> int:
        """Estimate the memory for the data, its scaled copies, the scalers and the neighbours."""
        data_bytes = self.n_rows * (self.n_columns * 32 + 400)
        scaler_bytes = self.splits.n_splits * self.n_columns * 24
        neighbour_bytes = min(self.splits.n_test_rows * depth, _MOST_NEIGHBOURS_IN_MEMORY) * 40
        return _PROCESS_MB + (data_bytes + scaler_bytes + neighbour_bytes) // 10**6

    def estimate_tables_mb(self, n_classes: int) -> int:
        """Estimate the memory with the splits, probabilities and confusion matrix as text."""
        split_cells = 5 * self.n_rows * self.splits.n_splits
        class_cells = (self.splits.n_test_rows + n_classes) * n_classes
        return self.estimate_memory_mb() + 40 * (split_cells + class_cells) // 10**6


def choose_threads(seconds: float, cores: int, n_jobs: int = 1, n_calls: int = 1) -> int:
    """Return the threads for each of `n_jobs` jobs that take `seconds` in all, in `n_calls`.

    Long tasks share all the cores. Short ones get one core each, and run side by side.
    """
    if seconds < _SHORTEST_SHARED_TASK or seconds / n_calls < _SHORTEST_SHARED_CALL:
        return 1
    return max(1, min(MOST_THREADS, cores // n_jobs))


def wants_numba(seconds: float, n_tasks: int) -> bool:
    """Return whether so many tasks, with so much reading and searching, will likely load numba."""
    return seconds > 0.004 or n_tasks > 40


def estimate_reading_mb(file_bytes: int) -> int:
    """Estimate the memory for reading a file, in which a cell may take as few as 2 bytes."""
    return 1000 + 12 * file_bytes // 10**6
