"""The `ingest` job on a 60,000 x 785 CSV, against a bare `pandas.read_csv`. Both start Python."""

import os
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.measure import (
    FASHION,
    ROOT,
    THREADS,
    Usage,
    format_row,
    format_skipped,
    load_fashion_mnist,
    measure_medians,
    run_python,
)
from knnlab.config.load import validate
from knnlab.pipeline.lifetime import SNAKEMAKE_PID
from knnlab.pipeline.plan.study import make_plan
from knnlab.pipeline.schedule import RunRequest

N_ROWS = 60_000
FILE = "table.csv"
_READ_ALONE = f"""
from pathlib import Path
from knnlab.io.read import read_table
from knnlab.io.readers.request import Request
read_table(Request(Path({FILE!r}), threads={THREADS}))
"""


def _run_ingest_job() -> Usage:
    """Plan a run as Snakemake would, and then time its first job alone."""
    shutil.rmtree("results", ignore_errors=True)
    folder = Path("run")
    config = validate({"data": {"path": FILE}})
    make_plan(config, THREADS).write(folder)
    RunRequest(config.model_dump(), data_may_be_new=False).write(folder)
    script = ROOT / "workflow/knnlab/pipeline/job.py"
    environment = {SNAKEMAKE_PID: str(os.getpid())}
    return run_python("-P", script, folder, "ingest", THREADS, "log", environment=environment)


def _compare(work: str, table: np.ndarray, number_format: str) -> Iterator[str]:
    """Write a table of labels and pixels, and yield the time and the memory of reading it."""
    header = ",".join(["label", *(f"pixel{number}" for number in range(table.shape[1] - 1))])
    np.savetxt(FILE, table, number_format, delimiter=",", header=header, comments="")
    runs = {
        "ours": _run_ingest_job,
        "reader": partial(run_python, "-c", _READ_ALONE),
        "peer": partial(run_python, "-c", f"import pandas; pandas.read_csv({FILE!r})"),
    }
    usages = measure_medians(runs)
    ours = usages["ours"]
    peer = usages["peer"]
    reader = usages["reader"]
    measured = f"the reader alone: {reader.seconds:.2f} s over {peer.seconds:.2f} s"
    yield format_row(work, measured, reader.seconds / peer.seconds, "x")
    measured = f"the whole job: {ours.seconds:.2f} s over {peer.seconds:.2f} s"
    yield format_row("", measured, ours.seconds / peer.seconds, "x")
    array_gigabytes = table.size * 8 / 1e9
    measured = f"memory: {ours.gigabytes:.2f} GB over the float64 array's {array_gigabytes:.2f} GB"
    yield format_row("", measured, ours.gigabytes / array_gigabytes, "x")


def make_rows() -> Iterator[str]:
    """Yield the costs of reading Fashion-MNIST's pixels as whole numbers, and as fractions."""
    if not FASHION.is_dir():
        yield format_skipped("Fashion-MNIST", "dataset-fashion-mnist")
        return
    images, labels = load_fashion_mnist()
    images = images[:N_ROWS]
    labels = labels[:N_ROWS]
    yield from _compare("whole numbers", np.column_stack([labels, images]), "%d")
    yield from _compare("fractions", np.column_stack([labels, images / 255 + 0.01]), "%.6g")
