"""Does editing help under label noise? 3 variants, 4 levels and 10 splits on each data set."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.measure import (
    ROOT,
    SHARED,
    command,
    empty_workflow,
    medians,
    row,
    skipped,
    snakemake,
)

FILES = {
    "iris": {"path": "iris.data"},
    "wine": {"path": "wine.data", "label": "first"},
    "glass": {"path": "glass.data"},
    "wheat": {"path": "wheat-kernels.txt"},
    "dating": {"path": "dating.txt"},
}
STUDY = {
    "split.repeats": 10,
    "ablation.vary": {"model.editing": ["wilson", "repeated"]},
    "ablation.across": {"split.label_noise": [0, 0.1, 0.2, 0.4]},
}


def _growth() -> Iterator[str]:
    def cost(count: int) -> tuple[float, float]:
        sets = {f"d{i}": {"generate": {"per_class": 50, "seed": i}} for i in range(count)}
        seconds = snakemake(STUDY | {"datasets": sets}).seconds
        return seconds, sum(file.stat().st_size for file in Path("results").rglob("*")) / 1e6

    for what, unit, few, many in zip(("time", "disk"), ("s", "MB"), cost(4), cost(40), strict=True):
        measured = f"{what}: {many:.0f} {unit} over {few:.0f} {unit} (one run)"
        yield row("40 generated data sets, over 4", measured, many / few, "x")


def rows() -> Iterator[str]:
    yield from _growth()
    if not SHARED.exists():
        yield skipped("5 data sets", "../shared/data")
        return
    sets = {name: own | {"path": str(SHARED / own["path"])} for name, own in FILES.items()}
    run = partial(snakemake, STUDY | {"datasets": sets})
    calls = {"first": run, "again": partial(run, fresh=False), "bare": empty_workflow}
    first, again, bare = (usage.seconds for usage in medians(calls).values())
    # A kept model holds its table as numbers.
    peer = command(ROOT / "benchmarks/sklearn_editing.py", *Path().glob("results/*/*/*/model.npz"))
    measured = f"{first:.1f} s; imbalanced-learn and `GridSearchCV` {peer.seconds:.0f} s (one run)"
    yield row("iris, wine, glass, wheat and dating", measured, peer.seconds / first, "x")
    yield row(
        "the same again", f"{again:.2f} s over an empty workflow's {bare:.2f} s", again / bare, "x"
    )
