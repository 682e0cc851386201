"""Ablation studies on `wine.data`: a grid of 96 variants, and others with 10 repeats."""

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

TWELVE = {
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


def _grid(file: Path) -> str:
    ablation = {"vary": GRID, "design": "full_grid"}
    settings = {"data.path": str(file), "data.label": "first", "ablation": ablation}
    calls = {
        "ours": partial(snakemake, settings),
        "peer": partial(command, ROOT / "benchmarks/sklearn_grid.py", file),
    }
    ours, peer = (usage.seconds for usage in medians(calls).values())
    measured = f"{ours:.1f} s; a loop over `GridSearchCV` {peer:.1f} s"
    return row("4 scalings x 4 metrics x 6 seeds", measured, peer / ours, "x")


def rows() -> Iterator[str]:
    if not (file := SHARED / "wine.data").exists():
        yield skipped("all", f"../shared/data/{file.name}")
        return
    yield _grid(file)
    base = {"data.path": str(file), "data.label": "first", "split.repeats": 10}
    first, again, bare, planned = (
        usage.seconds
        for usage in medians(
            {
                "first": partial(snakemake, base | {"ablation.vary": TWELVE}),
                "again": partial(snakemake, base | {"ablation.vary": TWELVE}, fresh=False),
                "bare": empty_workflow,
                "planned": partial(
                    snakemake, base | {"ablation.vary": {"split.seed": list(range(100, 300))}}, "-n"
                ),
            }
        ).values()
    )
    yield row("12 variants", "", first, " s")
    yield row(
        "the same again", f"{again:.2f} s over an empty workflow's {bare:.2f} s", again / bare, "x"
    )
    yield row("200 variants, each with its own split", "`snakemake -n`", planned, " s")
