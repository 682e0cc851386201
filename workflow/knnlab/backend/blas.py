"""Keeping BLAS to one thread: beside ours it would be slower, and its sums would depend on them."""

import sys
import threading
from contextlib import ExitStack
from functools import lru_cache

from threadpoolctl import ThreadpoolController


@lru_cache(maxsize=1)
def _controller(modules: int) -> ThreadpoolController:
    """Finding the libraries is slow, and only an import can load another."""
    return ThreadpoolController()


class _OneBlasThread:
    """The limit is the whole process's, so of users that overlap, only the last may lift it."""

    def __init__(self) -> None:
        self._lock, self._users, self._limit = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit.enter_context(
                    _controller(len(sys.modules)).limit(limits=1, user_api="blas")
                )
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.close()


ONE_BLAS_THREAD = _OneBlasThread()
