"""The `ingest` job on a 60,000 x 785 CSV, against a bare `pandas.read_csv`. Both start Python."""

import json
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
    command,
    fashion_mnist,
    medians,
    row,
    skipped,
)
from knnlab.config.load import validate
from knnlab.pipeline.plan.study import make_plan
from knnlab.pipeline.schedule import REQUEST


def _ingest() -> Usage:
    shutil.rmtree("results", ignore_errors=True)
    make_plan(validate({"data": {"path": "table.csv"}}), THREADS).write(Path("run"))
    Path("run", REQUEST).write_text(
        json.dumps({"data_may_be_new": False, "config": {"ablation": None}})
    )
    return command("-P", ROOT / "workflow/knnlab/pipeline/job.py", "run", "ingest", THREADS, "log")


def rows() -> Iterator[str]:
    if not FASHION.is_dir():
        yield skipped("Fashion-MNIST", "dataset-fashion-mnist")
        return
    images, labels = (array[:60_000] for array in fashion_mnist())
    header = ",".join(["label", *(f"pixel{i}" for i in range(784))])
    for work, values, form in (
        ("whole numbers", images, "%d"),
        ("fractions", images / 255 + 0.01, "%.6g"),
    ):
        np.savetxt(
            "table.csv", np.column_stack([labels, values]), form, ",", header=header, comments=""
        )
        ours, peer = medians(
            {
                "ours": _ingest,
                "peer": partial(command, "-c", "import pandas; pandas.read_csv('table.csv')"),
            }
        ).values()
        yield row(
            work,
            f"time: {ours.seconds:.2f} s over {peer.seconds:.2f} s",
            ours.seconds / peer.seconds,
            "x",
        )
        array = 60_000 * 785 * 8 / 1e9
        yield row(
            "",
            f"memory: {ours.gigabytes:.2f} GB over the float64 array's {array:.2f} GB",
            ours.gigabytes / array,
            "x",
        )
