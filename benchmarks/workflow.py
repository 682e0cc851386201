"""The whole default workflow through Snakemake, from an empty folder."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.measure import (
    FASHION,
    ROOT,
    THREADS,
    Usage,
    command,
    fashion_mnist,
    medians,
    row,
    skipped,
    snakemake,
)


def _peer(way: str, file: str) -> Usage:
    return command(
        ROOT / "benchmarks/sklearn_study.py",
        way,
        file,
        environment={"OMP_NUM_THREADS": str(THREADS)},
    )


def rows() -> Iterator[str]:
    demo = medians({"demo": partial(snakemake, {})})["demo"]
    yield row("the demo", "", demo.seconds, " s")
    if not FASHION.is_dir():
        yield skipped("Fashion-MNIST", "dataset-fashion-mnist")
        return
    images, labels = fashion_mnist()
    np.savez("some", X=images[:20_000], y=labels[:20_000])
    np.savez("all", X=images, y=labels)

    calls = {
        "ours": partial(snakemake, {"data.path": "some.npz"}),
        "peer": partial(_peer, "grid", "some.npz"),
    }
    ours, peer = (usage.seconds for usage in medians(calls).values())
    yield row(
        "Fashion-MNIST, 20,000 rows", f"{ours:.1f} s; `GridSearchCV` {peer:.1f} s", peer / ours, "x"
    )

    data = {"data.path": "all.npz"}
    changes = {"other weights": {"model.weights": "inverse"}, "other k": {"model.k": "2:2:32"}}
    calls = {"ours": partial(snakemake, data), "peer": partial(_peer, "once", "all.npz")}
    found = medians(
        calls | {name: partial(snakemake, data | own, fresh=False) for name, own in changes.items()}
    )
    ours, peer = found["ours"].seconds, found["peer"].seconds
    yield row(
        "all 70,000 rows",
        f"{ours:.1f} s; one search a fold in scikit-learn {peer:.1f} s",
        peer / ours,
        "x",
    )
    yield row("", "the largest job's memory", found["ours"].gigabytes, " GB")
    for name in changes:
        searches = sum(
            found[name].output.count(f"(Rule: {rule})") for rule in ("neighbours", "shard")
        )
        yield row("", f"again with {name}: {searches} searches", found[name].seconds, " s")
