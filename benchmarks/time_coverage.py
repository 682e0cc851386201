"""Intervals and tests in simulated studies of autocorrelated rows, tested on the future."""

from collections.abc import Iterator

from benchmarks.measure import join_cells
from benchmarks.simulation import summary
from benchmarks.simulation.series import SeriesScenario, judge_study

COLUMNS = ["task", "rows and correlation", *summary.COLUMNS[2:]]
DESIGNS = {"one split": "stratified", "5 folds": "kfold"}
# Each has the number of rows, the correlation of consecutive values, and the design.
SCENARIOS = [
    (300, 0, "one split"),
    (300, 0.8, "one split"),
    (1000, 0.9, "one split"),
    (1000, 0.98, "one split"),
    (5000, 0.98, "one split"),
    (1000, 0.9, "5 folds"),
    (1000, 0.98, "5 folds"),
]


def make_rows() -> Iterator[str]:
    """Yield a row for each task and scenario."""
    for task in ("classification", "regression"):
        for n_rows, correlation, design in SCENARIOS:
            scenario = SeriesScenario(task, n_rows, correlation, DESIGNS[design])
            cells = summary.format_cells(summary.measure(scenario, judge_study))
            yield join_cells(task, f"{n_rows:,} at {correlation}", design, *cells)
