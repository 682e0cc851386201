"""Leave-one-out and editing on `letter-recognition.data`, as whole workflows."""

from collections.abc import Iterator
from functools import partial

from benchmarks.measure import SHARED, format_row, format_skipped, measure_seconds, run_workflow

LETTERS = SHARED / "letter-recognition.data"
CHANGES = {
    "5 folds": {},
    "`loo`": {"cv.folds": "loo"},
    "`wilson`": {"model.editing": "wilson"},
    "`condense`": {"model.editing": "condense"},
}


def make_rows() -> Iterator[str]:
    """Yield the time of a run with each of the `CHANGES` to the default settings."""
    if not LETTERS.exists():
        yield format_skipped("all", f"../shared/data/{LETTERS.name}")
        return
    data = {"data.path": str(LETTERS), "data.label": "first"}
    runs = {name: partial(run_workflow, data | change) for name, change in CHANGES.items()}
    seconds = measure_seconds(runs)
    default = seconds["5 folds"]
    for name in ("`loo`", "`wilson`"):
        measured = f"{seconds[name]:.1f} s over 5 folds' {default:.1f} s"
        yield format_row(name, measured, seconds[name] / default, "x")
    yield format_row("`condense`", "", seconds["`condense`"], " s")
