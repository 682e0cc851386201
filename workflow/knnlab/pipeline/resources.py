"""The threads and the memory that a job asks Snakemake for."""

from dataclasses import dataclass

from knnlab.pipeline.plan.cost import MOST_THREADS
from knnlab.pipeline.work import LEAST_TO_SHARE
from knnlab.store.task import Task

_IDLE_JOB_MEMORY_MB = 1000


@dataclass(frozen=True)
class JobResources:
    """The threads and the megabytes of memory of one job."""

    threads: int
    memory_mb: int


def estimate_resources(tasks: list[Task], cores: int, expects_more_tasks: bool) -> JobResources:
    """Return what a job needs for its tasks, of which the single-threaded ones run side by side."""
    n_tasks = len(tasks)
    if expects_more_tasks:
        n_tasks += LEAST_TO_SHARE
    n_workers = min(n_tasks, cores, MOST_THREADS) if n_tasks >= LEAST_TO_SHARE else 1
    threads = max([n_workers, *(task.threads for task in tasks)])
    memories_mb = [
        task.memory_mb * n_workers if task.threads == 1 else task.memory_mb for task in tasks
    ]
    return JobResources(threads, max(memories_mb, default=_IDLE_JOB_MEMORY_MB))
