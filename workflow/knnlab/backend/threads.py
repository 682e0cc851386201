"""Sharing a loop among threads."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

_FEWEST_ITEMS_TO_SHARE = 4


def count_cores() -> int:
    """Return the number of cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def run_on_threads(items: Sequence[T], function: Callable[[T], None], threads: int) -> None:
    """Call `function` on each item. Threads pay only if a call takes about a millisecond."""
    if threads == 1 or len(items) < _FEWEST_ITEMS_TO_SHARE:
        for item in items:
            function(item)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        list(pool.map(function, items))
    finally:
        pool.shutdown(cancel_futures=True)  # Ctrl-C then waits for the running calls only.
