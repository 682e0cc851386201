"""One writer at a time in a working directory.

Snakemake's own lock lets two runs proceed when their files differ, but both would publish.
This one is the operating system's, so it ends with its process.
"""

from filelock import BaseFileLock, FileLock, Timeout

from knnlab.errors import KnnlabError
from knnlab.store.layout import SCRATCH


def acquire(purpose: str = "run") -> BaseFileLock:
    """Held until it is released or the process ends."""
    SCRATCH.mkdir(parents=True, exist_ok=True)
    lock = FileLock(SCRATCH / f"{purpose}.lock", timeout=0, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise KnnlabError(
            "This folder is locked: another knnlab run is working in it. "
            "Wait until it ends, or use another folder."
        ) from None
    return lock
