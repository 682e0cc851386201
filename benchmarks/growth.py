"""How the workflow grows, on generated data: each at a size over a tenth of it (one run)."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.measure import THREADS, medians, snakemake, timed
from knnlab import nearest

COLUMNS = ["work", "seconds", "GB"]


def _generated(features: int, classes: int, more: dict[str, Any], rows: int) -> dict[str, Any]:
    shape = {"per_class": rows // classes, "classes": classes, "features": features}
    return {"generate": shape | {"noise": 2}} | more


def _shops(rows: int) -> dict[str, Any]:
    random = np.random.RandomState(0)
    table, shops = (
        pd.DataFrame(random.randn(rows, 8)).add_prefix("x"),
        random.randint(rows // 10, size=rows),
    )
    labels = np.where(table.x0 + shops % 3 + random.randn(rows) > 1, "a", "b")
    table.assign(shop=[f"s{own}" for own in shops], label=labels).to_csv("shops.csv", index=False)
    return {"data.path": "shops.csv", "data.categorical": "shop"}


WORK: dict[str, tuple[int, Callable[[int], dict[str, Any]]]] = {
    "3 features": (1_000_000, partial(_generated, 3, 4, {})),
    "16 features": (200_000, partial(_generated, 16, 4, {})),
    "8 features, `k: sqrt`": (200_000, partial(_generated, 8, 4, {"model.k": "sqrt"})),
    "16 features, 1,000 classes": (200_000, partial(_generated, 16, 1000, {})),
    "8 numbers and a category with a tenth as many values": (50_000, _shops),
}


def _flags(count: int) -> str:
    random, queries = np.random.RandomState(0), count // 10
    tables = {
        "flags": (random.rand(count + queries, 200) < 0.02) * 1.0,
        "normal": random.randn(count + queries, 200),
    }
    calls = {
        name: partial(timed, partial(nearest, own[:count], own[count:], 21, threads=THREADS))
        for name, own in tables.items()
    }
    flags, normal = (own.seconds for own in medians(calls).values())
    work = f"`nearest` on {count:,} x 200 of 0 and 1, 2% ones, over Gaussian rows"
    return f"| {work} | {flags:.3f} / {normal:.3f} = {flags / normal:.1f}x | |"


def rows() -> Iterator[str]:
    for name, (count, settings) in WORK.items():
        small, large = (snakemake(settings(size)) for size in (count // 10, count))
        time = f"{large.seconds:.1f} / {small.seconds:.1f} = {large.seconds / small.seconds:.1f}x"
        memory = (
            f"{large.gigabytes:.2f} / {small.gigabytes:.2f} = "
            f"{large.gigabytes / small.gigabytes:.1f}x"
        )
        yield f"| {count:,} rows, {name} | {time} | {memory} |"
    yield from map(_flags, (20_000, 200_000))
