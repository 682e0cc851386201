"""Leave-one-out and editing on `letter-recognition.data`, as whole workflows."""

from collections.abc import Iterator
from functools import partial

from benchmarks.measure import SHARED, medians, row, skipped, snakemake

CHANGES = {
    "5 folds": {},
    "`loo`": {"cv.folds": "loo"},
    "`wilson`": {"model.editing": "wilson"},
    "`condense`": {"model.editing": "condense"},
}


def rows() -> Iterator[str]:
    if not (file := SHARED / "letter-recognition.data").exists():
        yield skipped("all", f"../shared/data/{file.name}")
        return
    data = {"data.path": str(file), "data.label": "first"}
    found = medians({name: partial(snakemake, data | own) for name, own in CHANGES.items()})
    base = found["5 folds"].seconds
    for name in ("`loo`", "`wilson`"):
        own = found[name].seconds
        yield row(name, f"{own:.1f} s over 5 folds' {base:.1f} s", own / base, "x")
    yield row("`condense`", "", found["`condense`"].seconds, " s")
