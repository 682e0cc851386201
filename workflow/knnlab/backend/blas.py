"""Limiting BLAS to one thread inside the context manager `ONE_BLAS_THREAD`.

Its threads would compete with ours, and the last digits of its sums would depend on their number.
"""

import sys
import threading
from contextlib import ExitStack
from functools import lru_cache

from threadpoolctl import ThreadpoolController


@lru_cache(maxsize=1)
def _find_libraries(n_imported_modules: int) -> ThreadpoolController:
    """Return a controller of the BLAS libraries that are loaded.

    Finding them is slow, and only an import can load another. The argument is the cache's key.
    """
    return ThreadpoolController()


class _OneBlasThread:
    """A context that threads may enter at once.

    The limit holds for the whole process, so the first to enter sets it and the last lifts it.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._n_users = 0
        self._limit = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if self._n_users == 0:
                libraries = _find_libraries(len(sys.modules))
                self._limit.enter_context(libraries.limit(limits=1, user_api="blas"))
            self._n_users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._n_users -= 1
            if self._n_users == 0:
                self._limit.close()


ONE_BLAS_THREAD = _OneBlasThread()
