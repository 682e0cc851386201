"""Locks that admit one writer at a time to a store, from whichever folder it is reached.

Snakemake's own lock lets two runs proceed when their files differ, but both would publish. These
locks are the operating system's, so each ends with its process. There is one for each purpose.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from knnlab.errors import KnnlabError
from knnlab.store.layout import STORE


def _get_lock_path(purpose: str) -> Path:
    return STORE / f".{purpose}.lock"


@contextmanager
def hold(purpose: str = "run") -> Iterator[None]:
    """Hold a lock during the block, or raise `KnnlabError` at once if it is taken."""
    STORE.mkdir(parents=True, exist_ok=True)
    lock = FileLock(_get_lock_path(purpose), timeout=0, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise KnnlabError(
            "results/ is locked: another knnlab run is working in it. "
            "Wait until it ends, or use another folder."
        ) from None
    try:
        yield
    finally:
        lock.release()


def wait_for(purpose: str) -> FileLock:
    """Return a lock for a `with` block, which waits for its turn where `hold` would refuse."""
    return FileLock(_get_lock_path(purpose))


def require_free() -> None:
    """Raise `KnnlabError` if a run is under way."""
    with hold():
        pass
