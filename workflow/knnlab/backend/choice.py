"""The choice between NumPy and compiled kernels, and of the number of threads.

Algorithms are handed a `Backend`, and never choose one. No result depends on it.
"""

import sys
from dataclasses import dataclass

_SECONDS_TO_LOAD_NUMBA = 0.2


@dataclass(frozen=True)
class Backend:
    """A computation may use this many `threads`, and numba's kernels if `compiled` is true."""

    threads: int = 1
    compiled: bool = False


class BackendChooser:
    """A running total of work, by which NumPy is chosen until loading numba would have paid."""

    def __init__(self) -> None:
        self._numpy_seconds = 0.0

    def choose(self, threads: int, numpy_seconds: float) -> Backend:
        """Return the back end for work that NumPy would do in about `numpy_seconds`."""
        self._numpy_seconds += numpy_seconds
        is_loaded = "knnlab.backend.numba_kernels" in sys.modules  # As in a fork of the server.
        return Backend(threads, compiled=is_loaded or self._numpy_seconds >= _SECONDS_TO_LOAD_NUMBA)


# numba is loaded once in a process, so all of the process's entry points share one account.
choose_backend = BackendChooser().choose
