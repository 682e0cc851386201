"""Sharing a loop among threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


def for_each(items: Sequence[T], work: Callable[[T], None], threads: int) -> None:
    """Each item should be worth a millisecond or so."""
    if threads == 1 or len(items) < 4:
        for item in items:
            work(item)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)
