"""Ablation studies on `wine.data`, with 10 repeats."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.measure import SHARED, command, medians, row, skipped, snakemake

TWELVE = {
    "model.scaling": ["none", "minmax", "robust"],
    "model.metric": ["cosine", "manhattan", "chebyshev"],
    "model.editing": ["wilson", "condense"],
    "data.drop": [2, 8, 14],
    "model.weights": ["inverse"],
}


def rows() -> Iterator[str]:
    if not (file := SHARED / "wine.data").exists():
        yield skipped("all", f"../shared/data/{file.name}")
        return
    base = {"data.path": str(file), "data.label": "first", "split.repeats": 10}
    Path("bare").mkdir()
    Path("bare/Snakefile").write_text('rule all:\n    input: "Snakefile"\n')
    first, again, bare, planned = (
        usage.seconds
        for usage in medians(
            {
                "first": partial(snakemake, base | {"ablation.vary": TWELVE}),
                "again": partial(snakemake, base | {"ablation.vary": TWELVE}, fresh=False),
                "bare": partial(
                    command, "-m", "snakemake", "-s", "bare/Snakefile", "-d", "bare", "-c", 2
                ),
                "planned": partial(
                    snakemake, base | {"ablation.vary": {"split.seed": list(range(100, 300))}}, "-n"
                ),
            }
        ).values()
    )
    yield row("12 variants", "", first, " s", most=45)
    yield row(
        "the same again",
        f"{again:.2f} s over an empty workflow's {bare:.2f} s",
        again / bare,
        "x",
        most=2,
    )
    yield row("200 variants, each with its own split", "`snakemake -n`", planned, " s", most=10)
