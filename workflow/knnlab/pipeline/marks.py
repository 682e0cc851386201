"""The files through which Snakemake knows which rules have work to do.

Artifacts are named by their keys, which no rule can know beforehand. So each rule's output is a
mark. Before Snakemake looks, the marks are set to agree with the store.
"""

import os
import shutil
import time
from collections.abc import Collection, Iterable
from pathlib import Path

RULES = (
    *("ingest", "new_rows", "split", "folds", "sizes", "normalize", "transform", "edit"),
    *("neighbours", "sweep", "select", "test_neighbours", "predict", "evaluate", "fit", "apply"),
    *("rival", "compare", "report", "publish"),
)
SHARD_RULES = {"shard": "neighbours", "test_shard": "test_neighbours"}  # With the rule each feeds.
STALE = "stale"  # This mark is newer than the published files while they are another run's.


def mark(folder: Path, rule: str) -> Path:
    return folder / f"{rule}.done"


def agree(folder: Path, to_run: Collection[str], published: Iterable[Path]) -> None:
    """Remove the marks of the rules `to_run`, and make the others' so that they start nothing."""
    now = time.time_ns()
    then = now if "publish" in to_run else min(file.stat().st_mtime_ns for file in published)
    folder.mkdir(parents=True, exist_ok=True)
    for rule in SHARD_RULES:
        shutil.rmtree(folder / rule, ignore_errors=True)
    for rule in (*RULES, STALE):
        if rule in to_run:
            mark(folder, rule).unlink(missing_ok=True)
        else:
            # Snakemake passes over a newer input whose bytes are as they were.
            mark(folder, rule).write_text(str(now) * (rule == STALE))
            os.utime(mark(folder, rule), ns=(then, then))
