"""What the benchmarks share: measuring time and memory, loading data, and formatting tables."""

import gzip
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from knnlab.config.load import override

ROOT = Path(__file__).resolve().parent.parent
THREADS = 2
REPEATS = int(os.environ.get("REPEATS", "5"))
FASHION = Path("/usr/share/datasets/fashion-mnist")
SHARED = ROOT.parent / "shared" / "data"
# A child's peak memory starts at its parent's, so commands are started from this small program.
# It runs its arguments, and then prints their peak memory in KiB.
_MEMORY_WATCHER = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)

Settings = dict[str, Any]  # A config, whose keys may be dotted.


def join_cells(*cells: object) -> str:
    """Return one line of a Markdown table."""
    return "|" + "".join(" |" if cell == "" else f" {cell} |" for cell in cells)


def format_row(work: str, measured: str, result: float, unit: str) -> str:
    """Return a line with the default columns: the work, what was measured, and one number."""
    return join_cells(work, measured, f"{result:.2f}{unit}")


def format_skipped(work: str, missing: str) -> str:
    """Return the line of a benchmark that cannot run, because something is `missing`."""
    return join_cells(work, f"not measured: needs {missing}", "")


def format_rerun(rerun_seconds: float, empty_seconds: float) -> str:
    """Return the line that compares a run that has nothing to do with an empty workflow."""
    measured = f"{rerun_seconds:.2f} s over an empty workflow's {empty_seconds:.2f} s"
    return format_row("the same again", measured, rerun_seconds / empty_seconds, "x")


@dataclass(frozen=True)
class Usage:
    """The wall time of some work, the peak memory of its largest process, and what it printed."""

    seconds: float
    gigabytes: float = 0
    output: str = ""


def run_python(*arguments: object, environment: dict[str, str] | None = None) -> Usage:
    """Run Python with these arguments in a new process. If it fails, exit with its error."""
    start = time.perf_counter()
    process = subprocess.run(
        [sys.executable, "-c", _MEMORY_WATCHER, sys.executable, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=os.environ | (environment or {}),
        check=False,
    )
    seconds = time.perf_counter() - start
    if process.returncode:
        sys.exit(process.stderr[-3000:])
    peak_kibibytes = int(process.stdout.split()[-1])
    return Usage(seconds, peak_kibibytes * 1024 / 1e9, process.stdout + process.stderr)


def run_workflow(settings: Settings, *options: str, fresh: bool = True) -> Usage:
    """Run knnlab through Snakemake with these `options`. If `fresh`, first delete all results."""
    if fresh:
        shutil.rmtree("results", ignore_errors=True)
        shutil.rmtree(".snakemake", ignore_errors=True)
    Path("config.yaml").write_text(yaml.safe_dump(override({}, settings), sort_keys=False))
    return run_python("-m", "snakemake", "-s", ROOT / "Snakefile", "--cores", THREADS, *options)


def run_empty_workflow() -> Usage:
    """Run a workflow that does nothing, which shows the time that Snakemake itself takes."""
    Path("bare").mkdir(exist_ok=True)
    Path("bare/Snakefile").write_text('rule all:\n    input: "Snakefile"\n')
    return run_python("-m", "snakemake", "-s", "bare/Snakefile", "-d", "bare", "-c", THREADS)


def time_call(call: Callable[[], object], n_calls: int = 1) -> Usage:
    """Return the mean time of some calls in this process. Their memory is not measured."""
    start = time.perf_counter()
    for _ in range(n_calls):
        call()
    return Usage((time.perf_counter() - start) / n_calls)


def measure_medians(runs: dict[str, Callable[[], Usage]]) -> dict[str, Usage]:
    """Return each run's median time, highest memory and last output, over `REPEATS` rounds.

    Each round makes every run in turn, so that a slow spell of the machine falls on all alike.
    """
    usages: dict[str, list[Usage]] = {name: [] for name in runs}
    for _ in range(REPEATS):
        for name, run in runs.items():
            usages[name].append(run())
    return {
        name: Usage(
            seconds=statistics.median(usage.seconds for usage in of_run),
            gigabytes=max(usage.gigabytes for usage in of_run),
            output=of_run[-1].output,
        )
        for name, of_run in usages.items()
    }


def measure_seconds(runs: dict[str, Callable[[], Usage]]) -> dict[str, float]:
    """Return each run's median time alone, as `measure_medians` finds it."""
    return {name: usage.seconds for name, usage in measure_medians(runs).items()}


def time_calls(calls: dict[str, Callable[[], object]], n_calls: int = 1) -> dict[str, float]:
    """Return each function's median time in this process, with `n_calls` calls in each round."""
    return measure_seconds({name: partial(time_call, calls[name], n_calls) for name in calls})


def load_fashion_mnist() -> tuple[np.ndarray, np.ndarray]:
    """Return all 70,000 images (rows, 784) and their labels, with the 10,000 test rows last."""

    def read(kind: str, header_bytes: int) -> np.ndarray:
        arrays = []
        for subset in ("train", "t10k"):
            content = gzip.decompress(next(FASHION.glob(f"{subset}-{kind}*")).read_bytes())
            arrays.append(np.frombuffer(content, np.uint8, offset=header_bytes))
        return np.concatenate(arrays)

    return read("images", header_bytes=16).reshape(-1, 784), read("labels", header_bytes=8)
