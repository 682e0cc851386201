"""How the workflow grows with the rows, the classes and k, on generated data."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.measure import medians, row, snakemake


def _generated(rows: int, features: int, classes: int = 4) -> dict[str, object]:
    return {
        "generate": {
            "per_class": rows // classes,
            "classes": classes,
            "features": features,
            "noise": 2,
        }
    }


def _seconds_of(step: str) -> float:
    manifests = [
        json.loads(path.read_bytes())
        for path in Path("results/store", step).glob("*/manifest.json")
    ]
    return sum(own["seconds"] + own["facts"].get("shard_seconds", 0) for own in manifests)


def rows() -> Iterator[str]:
    # Ten times the rows cost a tree about 12 times as much, and a scan of all pairs 100 times.
    for count, features in ((1_000_000, 3), (200_000, 16)):
        calls = {
            str(size): partial(snakemake, _generated(size, features))
            for size in (count // 10, count)
        }
        small, large = medians(calls).values()
        times = f"time: {large.seconds:.1f} s over {small.seconds:.1f} s"
        yield row(
            f"{count:,} x {features}, over a tenth of it", times, large.seconds / small.seconds, "x"
        )
        memory = f"memory: {large.gigabytes:.2f} GB over {small.gigabytes:.2f} GB"
        yield row("", memory, large.gigabytes / small.gigabytes, "x")
    for work, settings in {
        "50,000 x 64, 1,000 classes": _generated(50_000, 64, 1000),
        "50,000 x 64, k = 1:2:999": _generated(50_000, 64) | {"model.k": "1:2:999"},
        "50,000 x 64, both": _generated(50_000, 64, 1000) | {"model.k": "1:2:999"},
    }.items():
        whole = snakemake(settings).seconds
        sweep, search = _seconds_of("sweep"), _seconds_of("neighbours")
        yield row(
            work,
            f"sweep {sweep:.1f} s over search {search:.1f} s; whole run {whole:.1f} s (one run)",
            sweep / search,
            "x",
        )
