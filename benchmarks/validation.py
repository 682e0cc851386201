"""Intervals and tests in scenarios that had no part in choosing their constants."""

from collections.abc import Iterator

from benchmarks.simulation import summary
from benchmarks.simulation.scenarios import VALIDATION

COLUMNS = summary.COLUMNS


def make_rows() -> Iterator[str]:
    """Yield a row for each scenario."""
    return summary.make_rows(VALIDATION)
