"""Intervals and tests in the simulated scenarios on which their constants were chosen."""

from collections.abc import Iterator

from benchmarks.simulation import summary
from benchmarks.simulation.scenarios import DEVELOPMENT

COLUMNS = summary.COLUMNS


def make_rows() -> Iterator[str]:
    """Yield a row for each scenario."""
    return summary.make_rows(DEVELOPMENT)
