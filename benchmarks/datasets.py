"""Does editing help under label noise? 3 variants, 4 levels and 10 splits on each data set."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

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

REAL_DATASETS = {
    "iris": {"path": str(SHARED / "iris.data")},
    "wine": {"path": str(SHARED / "wine.data"), "label": "first"},
    "glass": {"path": str(SHARED / "glass.data")},
    "wheat": {"path": str(SHARED / "wheat-kernels.txt")},
    "dating": {"path": str(SHARED / "dating.txt")},
}
STUDY = {
    "split.repeats": 10,
    "ablation.vary": {"model.editing": ["wilson", "repeated"]},
    "ablation.across": {"split.label_noise": [0, 0.1, 0.2, 0.4]},
}
FEW_DATASETS = 4
MANY_DATASETS = 40


def _measure_generated_study(n_datasets: int) -> dict[str, float]:
    """Return the study's "time" in seconds, and the "disk" that its results take in megabytes."""
    datasets = {
        f"d{seed}": {"generate": {"per_class": 50, "seed": seed}} for seed in range(n_datasets)
    }
    seconds = run_workflow(STUDY | {"datasets": datasets}).seconds
    n_bytes = sum(file.stat().st_size for file in Path("results").rglob("*"))
    return {"time": seconds, "disk": n_bytes / 1e6}


def _measure_growth() -> Iterator[str]:
    few = _measure_generated_study(FEW_DATASETS)
    many = _measure_generated_study(MANY_DATASETS)
    work = f"{MANY_DATASETS} generated data sets, over {FEW_DATASETS}"
    for cost, unit in (("time", "s"), ("disk", "MB")):
        measured = f"{cost}: {many[cost]:.0f} {unit} over {few[cost]:.0f} {unit} (one run)"
        yield format_row(work, measured, many[cost] / few[cost], "x")


def _time_real_study() -> Iterator[str]:
    settings = STUDY | {"datasets": REAL_DATASETS}
    runs = {
        "first": partial(run_workflow, settings),
        "rerun": partial(run_workflow, settings, fresh=False),
        "empty": run_empty_workflow,
    }
    seconds = measure_seconds(runs)
    ours = seconds["first"]
    models = Path().glob("results/*/*/*/model.npz")  # Each holds its table as numbers.
    peer = run_python(ROOT / "benchmarks/sklearn_editing.py", *models).seconds
    measured = f"{ours:.1f} s; imbalanced-learn and `GridSearchCV` {peer:.0f} s (one run)"
    yield format_row("iris, wine, glass, wheat and dating", measured, peer / ours, "x")
    yield format_rerun(seconds["rerun"], seconds["empty"])


def make_rows() -> Iterator[str]:
    """Yield how the study's cost grows with its data sets, and its time on five real ones."""
    yield from _measure_growth()
    if SHARED.exists():
        yield from _time_real_study()
    else:
        yield format_skipped("5 data sets", "../shared/data")
