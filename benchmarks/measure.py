"""Timing, memory, data and the rows of the tables."""

import gzip
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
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
# A child's peak memory starts at its parent's, so commands are started from a small process.
_WATCH = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def row(work: str, measured: str, value: float, unit: str) -> str:
    return f"| {work} | {measured} | {value:.2f}{unit} |"


def skipped(work: str, missing: object) -> str:
    return f"| {work} | not measured: needs {missing} | |"


@dataclass(frozen=True)
class Usage:
    """Wall time, and the peak resident memory of the largest single process."""

    seconds: float
    gigabytes: float
    output: str


def command(*arguments: object, environment: dict[str, str] | None = None) -> Usage:
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", _WATCH, sys.executable, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=os.environ | (environment or {}),
        check=False,
    )
    if done.returncode:
        sys.exit(done.stderr[-3000:])
    return Usage(
        time.perf_counter() - start,
        int(done.stdout.split()[-1]) * 1024 / 1e9,
        done.stdout + done.stderr,
    )


def snakemake(settings: dict[str, Any], *options: str, fresh: bool = True) -> Usage:
    for folder in ("results", ".snakemake") if fresh else ():
        shutil.rmtree(folder, ignore_errors=True)
    Path("config.yaml").write_text(yaml.safe_dump(override({}, settings), sort_keys=False))
    return command("-m", "snakemake", "-s", ROOT / "Snakefile", "--cores", THREADS, *options)


def timed(call: Callable[[], object], times: int = 1) -> Usage:
    """The mean of so many calls. They are within this process, so without its memory."""
    start = time.perf_counter()
    for _ in range(times):
        call()
    return Usage((time.perf_counter() - start) / times, 0, "")


def empty_workflow() -> Usage:
    Path("bare").mkdir(exist_ok=True)
    Path("bare/Snakefile").write_text('rule all:\n    input: "Snakefile"\n')
    return command("-m", "snakemake", "-s", "bare/Snakefile", "-d", "bare", "-c", THREADS)


def medians(calls: dict[str, Callable[[], Usage]]) -> dict[str, Usage]:
    """Each call in turn, `REPEATS` times over, so that a slow spell falls on all alike."""
    rounds = [{name: call() for name, call in calls.items()} for _ in range(REPEATS)]
    return {
        name: Usage(
            statistics.median(one[name].seconds for one in rounds),
            max(one[name].gigabytes for one in rounds),
            rounds[-1][name].output,
        )
        for name in calls
    }


def fashion_mnist() -> tuple[np.ndarray, np.ndarray]:
    """All 70,000 images and labels, the 10,000 test rows last."""

    def joined(kind: str, offset: int) -> np.ndarray:
        files = (next(FASHION.glob(f"{part}-{kind}*")) for part in ("train", "t10k"))
        return np.concatenate(
            [np.frombuffer(gzip.decompress(f.read_bytes()), np.uint8, offset=offset) for f in files]
        )

    return joined("images", 16).reshape(-1, 784), joined("labels", 8)
