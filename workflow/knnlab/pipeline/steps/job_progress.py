"""Notes on the progress of a long task, which `knnlab run` passes on to the terminal."""

import sys
import time

from knnlab.store.job_messages import NOTE

_SECONDS_BETWEEN_NOTES = 5


class JobProgress:
    """A function to call with each further amount of work done, out of a `total`."""

    def __init__(self, activity: str, total: int) -> None:
        self._activity = activity
        self._total = total
        self._done = 0
        self._last_note_time = time.monotonic()

    def __call__(self, amount: int) -> None:
        """Count more work as done, and say how much is if the last note was some time ago."""
        self._done += amount
        if time.monotonic() - self._last_note_time > _SECONDS_BETWEEN_NOTES:
            self._last_note_time = time.monotonic()
            share = self._done / self._total
            print(f"{NOTE}{self._activity}: {share:.0%}", file=sys.stderr, flush=True)
