"""Ablation studies on `wine.data`: a grid of 96 variants, and others with 10 repeats."""

from collections.abc import Iterator
from functools import partial

from benchmarks.measure import (
    ROOT,
    SHARED,
    format_rerun,
    format_row,
    format_skipped,
    measure_seconds,
    run_empty_workflow,
    run_python,
    run_workflow,
)

WINE = SHARED / "wine.data"
DATA = {"data.path": str(WINE), "data.label": "first"}
TWELVE_VARIANTS = {
    "model.scaling": ["none", "minmax", "robust"],
    "model.metric": ["cosine", "manhattan", "chebyshev"],
    "model.editing": ["wilson", "condense"],
    "data.drop": [2, 8, 14],
    "model.weights": ["inverse"],
}
GRID = {
    "model.scaling": ["zscore", "minmax", "robust", "none"],
    "model.metric": ["euclidean", "manhattan", "chebyshev", "cosine"],
    "split.seed": list(range(6)),
}
MANY_SEEDS = {"split.seed": list(range(100, 300))}


def _time_grid() -> str:
    settings = DATA | {"ablation": {"vary": GRID, "design": "full_grid"}}
    runs = {
        "knnlab": partial(run_workflow, settings),
        "peer": partial(run_python, ROOT / "benchmarks/sklearn_grid.py", WINE),
    }
    seconds = measure_seconds(runs)
    measured = f"{seconds['knnlab']:.1f} s; a loop over `GridSearchCV` {seconds['peer']:.1f} s"
    speedup = seconds["peer"] / seconds["knnlab"]
    return format_row("4 scalings x 4 metrics x 6 seeds", measured, speedup, "x")


def _time_variants() -> Iterator[str]:
    base = DATA | {"split.repeats": 10}
    study = base | {"ablation.vary": TWELVE_VARIANTS}
    runs = {
        "first": partial(run_workflow, study),
        "rerun": partial(run_workflow, study, fresh=False),
        "empty": run_empty_workflow,
        "dry run": partial(run_workflow, base | {"ablation.vary": MANY_SEEDS}, "-n"),
    }
    seconds = measure_seconds(runs)
    yield format_row("12 variants", "", seconds["first"], " s")
    yield format_rerun(seconds["rerun"], seconds["empty"])
    work = "200 variants, each with its own split"
    yield format_row(work, "`snakemake -n`", seconds["dry run"], " s")


def make_rows() -> Iterator[str]:
    """Yield the times of the grid, of a study and its rerun, and of planning a large study."""
    if not WINE.exists():
        yield format_skipped("all", f"../shared/data/{WINE.name}")
        return
    yield _time_grid()
    yield from _time_variants()
