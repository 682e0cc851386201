"""Cutting a search into pieces, and running them on a pool of threads."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from typing import Any, TypeVar

from knnlab.arrays.types import Ints
from knnlab.backend.blas import ONE_BLAS_THREAD

T = TypeVar("T")
# The built-in `map`, or that of a pool of threads. Either gives its results in order.
ParallelMap = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]

CELLS_IN_CACHE = 2**16  # So many float64 values fit in a core's own cache.
FEW_QUERIES = 8  # So few are not worth sharing among threads, or preparing anything for.
_CHUNKS_PER_TASK = 8  # One chunk is too little work to hand to a thread.


@contextmanager
def open_thread_pool(threads: int, uses_blas: bool) -> Iterator[ParallelMap]:
    """Yield a `map` that runs on `threads`. With `uses_blas`, BLAS starts none beside them."""
    pool = ThreadPoolExecutor(threads)
    try:
        with ONE_BLAS_THREAD if uses_blas else nullcontext():
            yield pool.map if threads > 1 else map
    finally:
        pool.shutdown(cancel_futures=True)  # Ctrl-C then waits for the running calls only.


def map_row_chunks(
    parallel_map: ParallelMap, function: Callable[[slice], T], n_rows: int, n_columns: int
) -> list[T]:
    """Call `function` on consecutive slices of a matrix's rows, each small enough for the cache."""
    step = max(1, CELLS_IN_CACHE // n_columns)
    chunks = [slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]
    if len(chunks) == 1:
        return [function(chunks[0])]

    def run_task(first: int) -> list[T]:
        return [function(chunk) for chunk in chunks[first : first + _CHUNKS_PER_TASK]]

    tasks = parallel_map(run_task, range(0, len(chunks), _CHUNKS_PER_TASK))
    return [result for task in tasks for result in task]


def split_into_blocks(queries: Ints, size: int) -> list[Ints]:
    """Cut the numbers of queries into consecutive blocks of `size`, or of 1 if that is less."""
    size = max(1, size)
    return [queries[start : start + size] for start in range(0, len(queries), size)]
