"""What more repeats buy: how often a worse variant is detected, and the interval's mean width."""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks.measure import join_cells
from benchmarks.simulation.scenarios import get_scenario
from benchmarks.simulation.summary import measure

REPEATS = (1, 2, 3, 10)
COLUMNS = [
    *("rows", "kNN", "design", "score"),
    *(f"power, {n}" for n in REPEATS),
    *(f"width, {n}" for n in REPEATS),
]
CASES = [
    ("300", "k = 5", "one split", "accuracy"),
    ("300", "k = 5", "one split, 30% flipped", "accuracy"),
    ("300", "k = 5", "one split, 70% tested", "accuracy"),
    ("chequerboard, 150", "tuned k", "one split", "accuracy"),
    ("300, 10 classes", "k = 5", "one split", "macro_f1"),
    ("60 patients", "k = 5", "one split", "balanced_accuracy"),
    ("600", "k = 15, cut at the base rate", "one split", "roc_auc"),
]


def make_rows() -> Iterator[str]:
    """Yield a row for each case, with its design repeated each number of times in `REPEATS`."""
    for *name, score in CASES:
        scenario = replace(get_scenario(*name), scores=(score,), variant_is_worse=True)
        designs = [replace(scenario.design, repeats=n) for n in REPEATS]
        rates = [measure(replace(scenario, design=design))[score] for design in designs]
        powers = [f"{of_design.called_worse:.0%}" for of_design in rates]
        widths = [f"{of_design.width:.3f}" for of_design in rates]
        yield join_cells(*name, score, *powers, *widths)
