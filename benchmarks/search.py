"""`knnlab.nearest` with k = 21 (training rows x features / queries)."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from importlib.util import find_spec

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
)

# Rows, features, queries, metric, and the peers.
FAST = ["sklearn", "faiss", "sklearnex"]
WORK = [
    (100_000, 16, 20_000, "euclidean", FAST),
    (100_000, 64, 10_000, "euclidean", [*FAST, "product"]),
    (50_000, 256, 6_000, "euclidean", [*FAST, "product"]),
    (50_000, 768, 4_000, "euclidean", [*FAST, "product"]),
    (48_000, 784, 4_000, "euclidean", [*FAST, "product"]),
    (48_000, 784, 4_000, "cosine", [*FAST, "product"]),
    (500_000, 3, 100_000, "euclidean", ["sklearn"]),
    (50_000, 64, 5_000, "manhattan", ["sklearn"]),
]
NAMES = {"sklearn": "scikit-learn", "sklearnex": "intelex", "faiss": "faiss"}


def _timed(tool: str, metric: str, threads: int = THREADS, **environment: str) -> Usage:
    environment = {
        "OMP_NUM_THREADS": str(threads),
        "OPENBLAS_NUM_THREADS": str(threads),
    } | environment
    # Without -P, numba would take our coverage.py for the package of that name.
    usage = command(
        "-P", ROOT / "benchmarks/searcher.py", tool, metric, threads, environment=environment
    )
    return replace(usage, seconds=float(re.findall(r"seconds (\S+)", usage.output)[0]))


def _best_settings(tool: str, metric: str) -> dict[str, str]:
    """An OpenBLAS that does not know the processor falls back to slow kernels unless it is told."""
    with open("/proc/cpuinfo") as about:
        flags = about.read()
    options = [{}, {"OPENBLAS_NUM_THREADS": "1"}]
    options += [
        {"OPENBLAS_CORETYPE": core}
        for core, flag in (("Haswell", "avx2"), ("SkylakeX", "avx512f"))
        if flag in flags
    ]
    return min(options, key=lambda settings: _timed(tool, metric, **settings).seconds)


def rows() -> Iterator[str]:
    for count, features, queries, metric, tools in WORK:
        work = (
            f"{'Fashion-MNIST ' * (features == 784)}{count:,} x {features} / {queries:,}, {metric}"
        )
        if features == 784 and not FASHION.is_dir():
            yield skipped(work, "dataset-fashion-mnist")
            continue
        data = (
            fashion_mnist()[0]
            if features == 784
            else np.random.RandomState(0).randn(count + queries, features)
        )
        np.save("train", data[:count])
        np.save("queries", data[count : count + queries])
        peers = [tool for tool in tools if tool == "product" or find_spec(tool)]
        calls = {
            "knnlab": partial(_timed, "knnlab", metric),
            "alone": partial(_timed, "knnlab", metric, 1),
        }
        calls |= {
            tool: partial(_timed, tool, metric, **_best_settings(tool, metric)) for tool in peers
        }
        times = {name: usage.seconds for name, usage in medians(calls).items()}
        ours = times["knnlab"]
        yield row(
            work, f"{ours:.2f} s; one thread {times['alone']:.2f} s", times["alone"] / ours, "x"
        )
        for tool in tools:
            if tool not in peers:
                yield skipped("", NAMES[tool])
            elif tool == "product":
                yield row(
                    "",
                    f"time over a float32 product's {times[tool]:.2f} s",
                    ours / times[tool],
                    "x",
                )
            else:
                yield row("", f"{NAMES[tool]} {times[tool]:.2f} s", times[tool] / ours, "x")
