"""The whole default workflow through Snakemake, from an empty folder."""

from collections.abc import Iterator
from functools import partial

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
    measure_seconds,
    run_python,
    run_workflow,
)

SUBSET_ROWS = 20_000
# Changes after which a second run should need no new search.
CHANGES = {"other weights": {"model.weights": "inverse"}, "other k": {"model.k": "2:2:32"}}


def _run_peer(method: str, file: str) -> Usage:
    environment = {"OMP_NUM_THREADS": str(THREADS)}
    return run_python(ROOT / "benchmarks/sklearn_study.py", method, file, environment=environment)


def _time_subset(images: np.ndarray, labels: np.ndarray) -> str:
    np.savez("subset.npz", X=images[:SUBSET_ROWS], y=labels[:SUBSET_ROWS])
    runs = {
        "ours": partial(run_workflow, {"data.path": "subset.npz"}),
        "peer": partial(_run_peer, "grid", "subset.npz"),
    }
    seconds = measure_seconds(runs)
    measured = f"{seconds['ours']:.1f} s; `GridSearchCV` {seconds['peer']:.1f} s"
    speedup = seconds["peer"] / seconds["ours"]
    return format_row(f"Fashion-MNIST, {SUBSET_ROWS:,} rows", measured, speedup, "x")


def _count_search_jobs(snakemake_output: str) -> int:
    return sum(snakemake_output.count(f"(Rule: {rule})") for rule in ("neighbours", "shard"))


def _time_all_rows(images: np.ndarray, labels: np.ndarray) -> Iterator[str]:
    np.savez("all.npz", X=images, y=labels)
    data = {"data.path": "all.npz"}
    runs = {"ours": partial(run_workflow, data), "peer": partial(_run_peer, "once", "all.npz")}
    for name, change in CHANGES.items():
        runs[name] = partial(run_workflow, data | change, fresh=False)
    usages = measure_medians(runs)
    ours = usages["ours"]
    peer = usages["peer"]
    measured = f"{ours.seconds:.1f} s; one search a fold in scikit-learn {peer.seconds:.1f} s"
    yield format_row(f"all {len(labels):,} rows", measured, peer.seconds / ours.seconds, "x")
    yield format_row("", "the largest job's memory", ours.gigabytes, " GB")
    for name in CHANGES:
        n_searches = _count_search_jobs(usages[name].output)
        measured = f"again with {name}: {n_searches} searches"
        yield format_row("", measured, usages[name].seconds, " s")


def make_rows() -> Iterator[str]:
    """Yield the times of the demo, and of Fashion-MNIST with its reruns."""
    demo_seconds = measure_seconds({"demo": partial(run_workflow, {})})["demo"]
    yield format_row("the demo", "", demo_seconds, " s")
    if not FASHION.is_dir():
        yield format_skipped("Fashion-MNIST", "dataset-fashion-mnist")
        return
    images, labels = load_fashion_mnist()
    yield _time_subset(images, labels)
    yield from _time_all_rows(images, labels)
