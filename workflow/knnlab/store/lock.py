"""One writer at a time in a store, from whichever working directory it is reached.

Snakemake's own lock lets two runs proceed when their files differ, but both would publish.
This one is the operating system's, so it ends with its process.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from knnlab.errors import KnnlabError
from knnlab.store.layout import STORE


@contextmanager
def held(purpose: str = "run") -> Iterator[None]:
    STORE.mkdir(parents=True, exist_ok=True)
    lock = FileLock(STORE / f".{purpose}.lock", timeout=0, thread_local=False)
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
    """Return a lock for a `with` block, which waits for its turn where `held` would refuse."""
    return FileLock(STORE / f".{purpose}.lock")


def is_held() -> bool:
    """Whether a run is under way. Asking makes no folder."""
    try:
        if STORE.is_dir():
            require_free()
    except KnnlabError:
        return True
    return False


def require_free() -> None:
    with held():
        pass
