"""Rough costs, from the rates in `docs/performance.md`. They steer scheduling, never a result."""

import math
import os
from dataclasses import dataclass

from knnlab.errors import KnnlabError

_STEPS_PER_SECOND = 4e10  # Of one core's scan: a step is one feature of one pair of rows.
_TREE_QUERIES_PER_SECOND = 1e5
_CELLS_PER_SECOND = 1e8  # Of scaling and packing a part's training rows.
BYTES_PER_SECOND = 5e7  # Of reading text.
_MOST_SHARDS, MOST_THREADS = 500, 8


def shard_seconds() -> float:
    """How much searching one job should do."""
    try:
        return max(1e-9, float(os.environ.get("KNNLAB_SHARD_SECONDS", "20")))
    except ValueError:
        raise KnnlabError("KNNLAB_SHARD_SECONDS must be a number of seconds.") from None


@dataclass(frozen=True)
class Size:
    """A data set's rows and encoded columns, and the sizes of a family of parts."""

    rows: int
    width: int
    parts: int = 1
    held: int = 0
    largest: int = 0
    searches: int = 1

    def search_seconds(self) -> float:
        """On one core."""
        if self.width <= 4:
            seconds = self.held / _TREE_QUERIES_PER_SECOND
        else:
            seconds = self.held * self.largest * (self.width + 10) / _STEPS_PER_SECOND
        return seconds + self.scaling_seconds()

    def scaling_seconds(self) -> float:
        return self.searches * self.largest * self.width / _CELLS_PER_SECOND

    def learning_seconds(self) -> float:
        """Of a transform, at about the rate of NCA's 30 passes over blocks of 1,000 rows."""
        pairs = min(self.largest, 8000) * min(self.largest, 1000)
        return self.parts * (0.02 + 3e-9 * pairs * (20 + min(self.width, 100)))

    def shards(self) -> int:
        shards = math.ceil(self.search_seconds() / shard_seconds())
        shards += (
            shards % 2 * (shards > 1)
        )  # Cores come in pairs, and an odd shard would run alone.
        return max(1, min(_MOST_SHARDS, self.held, shards))

    def memory_mb(self, depth: int = 0) -> int:
        """The data with its scaled copies, the parts, and the neighbours with theirs."""
        found = min(self.held * depth, 2**23)  # More are kept on disk.
        size = self.rows * (self.width * 32 + 400) + self.parts * self.width * 24 + found * 40
        return 700 + size // 10**6

    def tables_mb(self, classes: int) -> int:
        """With each split's rows, the probabilities and the confusion matrix as text."""
        cells = 5 * self.rows * self.parts + (self.held + classes) * classes
        return self.memory_mb() + 40 * cells // 10**6


def threads(seconds: float, cores: int, jobs: int = 1, calls: int = 1) -> int:
    """Long tasks share all the cores. The others run side by side on one core each.

    So do those whose `seconds` are spread over many `calls`, each too short to share out.
    """
    is_short = seconds < 0.1 or seconds / calls < 0.02
    return 1 if is_short else max(1, min(MOST_THREADS, cores // jobs))


def wants_numba(seconds: float, tasks: int) -> bool:
    """Whether so many tasks, of so much reading and searching, are likely to load it."""
    return seconds > 0.004 or tasks > 40


def reading_mb(file_bytes: int) -> int:
    """Before anything is known of a file but its size. A one-digit cell takes 2 bytes in it."""
    return 1000 + 12 * file_bytes // 10**6
