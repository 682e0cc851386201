"""Intervals and tests in simulated regressions, and in simulated studies of several labels."""

from collections.abc import Iterator

from benchmarks.measure import join_cells
from benchmarks.simulation import summary
from benchmarks.simulation.other_targets import TargetScenario, judge_study
from benchmarks.simulation.study import Design

COLUMNS = ["label", "rows", *summary.COLUMNS[2:]]
DESIGNS = {"one split": Design(), "5 folds": Design("kfold"), "5 repeats": Design(repeats=5)}
# Each has the label, the number of rows, the design, and whether the rows come in groups.
SCENARIOS = [
    *(
        (label, n_rows, design, False)
        for label in ("normal", "skewed", "lognormal", "t(3)", 6)
        for n_rows, design in ((100, "one split"), (1000, "one split"), (200, "5 folds"))
    ),
    ("normal", 200, "5 repeats", False),
    ("lognormal", 200, "5 repeats", False),
    ("normal", 400, "one split", True),
    ("skewed", 400, "5 folds", True),
    (6, 200, "5 repeats", False),
    (6, 400, "5 folds", True),
    (30, 500, "one split", False),
]


def make_rows() -> Iterator[str]:
    """Yield a row for each scenario."""
    for label, n_rows, design, is_grouped in SCENARIOS:
        scenario = TargetScenario(label, n_rows, DESIGNS[design], is_grouped)
        name = f"{label} errors" if isinstance(label, str) else f"{label} labels"
        rows = f"{n_rows:,} in groups of 10" if is_grouped else f"{n_rows:,}"
        cells = summary.format_cells(summary.measure(scenario, judge_study))
        yield join_cells(name, rows, design, *cells)
