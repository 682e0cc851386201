"""`knnlab.nearest` with k = 21 (training rows x features / queries)."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec

import numpy as np

from benchmarks.measure import (
    FASHION,
    ROOT,
    THREADS,
    Usage,
    format_row,
    format_skipped,
    load_fashion_mnist,
    measure_seconds,
    run_python,
)

FASHION_FEATURES = 784


@dataclass(frozen=True)
class Workload:
    """A search to time, and the other tools of `searcher.py` to time it with."""

    n_rows: int
    n_features: int
    n_queries: int
    metric: str
    peers: list[str]

    @property
    def is_fashion_mnist(self) -> bool:
        """Whether the rows are Fashion-MNIST's images. Others are Gaussian."""
        return self.n_features == FASHION_FEATURES

    @property
    def title(self) -> str:
        """The workload's name in the table."""
        sizes = f"{self.n_rows:,} x {self.n_features} / {self.n_queries:,}, {self.metric}"
        return f"Fashion-MNIST {sizes}" if self.is_fashion_mnist else sizes


FAST_PEERS = ["sklearn", "faiss", "sklearnex"]
WORKLOADS = [
    Workload(100_000, 16, 20_000, "euclidean", FAST_PEERS),
    Workload(100_000, 64, 10_000, "euclidean", [*FAST_PEERS, "product"]),
    Workload(50_000, 256, 6_000, "euclidean", [*FAST_PEERS, "product"]),
    Workload(50_000, 768, 4_000, "euclidean", [*FAST_PEERS, "product"]),
    Workload(48_000, 784, 4_000, "euclidean", [*FAST_PEERS, "product"]),
    Workload(48_000, 784, 4_000, "cosine", [*FAST_PEERS, "product"]),
    Workload(500_000, 3, 100_000, "euclidean", ["sklearn"]),
    Workload(50_000, 64, 5_000, "manhattan", ["sklearn"]),
]
PEER_NAMES = {"sklearn": "scikit-learn", "sklearnex": "intelex", "faiss": "faiss"}


def _time_tool(tool: str, metric: str, threads: int = THREADS, **environment: str) -> Usage:
    """Time one search in a new process, and return the time of the search alone."""
    environment = {
        "OMP_NUM_THREADS": str(threads),
        "OPENBLAS_NUM_THREADS": str(threads),
    } | environment
    # Without -P, numba would take our coverage.py for the package of that name.
    usage = run_python(
        "-P", ROOT / "benchmarks/searcher.py", tool, metric, threads, environment=environment
    )
    return replace(usage, seconds=float(re.findall(r"seconds (\S+)", usage.output)[0]))


def _find_best_environment(tool: str, metric: str) -> dict[str, str]:
    """Return the BLAS settings under which a tool is fastest.

    An OpenBLAS that does not know the processor falls back to slow kernels unless it is told.
    """
    with open("/proc/cpuinfo") as cpu_info:
        flags = cpu_info.read()
    options = [{}, {"OPENBLAS_NUM_THREADS": "1"}]
    options += [
        {"OPENBLAS_CORETYPE": core}
        for core, flag in (("Haswell", "avx2"), ("SkylakeX", "avx512f"))
        if flag in flags
    ]
    return min(options, key=lambda settings: _time_tool(tool, metric, **settings).seconds)


def _save_data(workload: Workload) -> None:
    n_all_rows = workload.n_rows + workload.n_queries
    if workload.is_fashion_mnist:
        data, _ = load_fashion_mnist()
    else:
        data = np.random.RandomState(0).randn(n_all_rows, workload.n_features)
    np.save("train", data[: workload.n_rows])
    np.save("queries", data[workload.n_rows : n_all_rows])


def _time_all_tools(workload: Workload) -> dict[str, float]:
    """Return the median seconds of knnlab, of knnlab on one thread, and of each installed peer."""
    calls = {
        "knnlab": partial(_time_tool, "knnlab", workload.metric),
        "one thread": partial(_time_tool, "knnlab", workload.metric, 1),
    }
    for tool in workload.peers:
        if tool == "product" or find_spec(tool):
            environment = _find_best_environment(tool, workload.metric)
            calls[tool] = partial(_time_tool, tool, workload.metric, **environment)
    return measure_seconds(calls)


def make_rows() -> Iterator[str]:
    """Yield the lines of the table: one for each workload, and one for each of its peers."""
    for workload in WORKLOADS:
        if workload.is_fashion_mnist and not FASHION.is_dir():
            yield format_skipped(workload.title, "dataset-fashion-mnist")
            continue
        _save_data(workload)
        seconds = _time_all_tools(workload)
        ours = seconds["knnlab"]
        measured = f"{ours:.2f} s; one thread {seconds['one thread']:.2f} s"
        yield format_row(workload.title, measured, seconds["one thread"] / ours, "x")
        for tool in workload.peers:
            if tool not in seconds:
                yield format_skipped("", PEER_NAMES[tool])
            elif tool == "product":
                measured = f"time over a float32 product's {seconds[tool]:.2f} s"
                yield format_row("", measured, ours / seconds[tool], "x")
            else:
                yield format_row(
                    "", f"{PEER_NAMES[tool]} {seconds[tool]:.2f} s", seconds[tool] / ours, "x"
                )
