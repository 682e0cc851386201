"""A process that imports the libraries once, and forks for each job of a local run on Linux.

Importing NumPy, numba and Matplotlib takes longer than most steps do. A job asks the server to do
its work, and waits; where none answers, it does the work itself. Every job loads this module, so it
is light.
"""

import gc
import marshal
import os
import select
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module

_SOCKET = "server"  # In the run's folder, and only for its owner.
_TAKEN = b"\xff"
Work = Callable[[list[str]], None]


def ask(folder: str, arguments: list[str]) -> int | None:
    """The work's exit status, or None if no server took it."""
    if sys.platform != "linux":
        return None
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as line:
        try:
            line.connect(os.path.join(folder, _SOCKET))
            line.send(marshal.dumps((arguments, dict(os.environ))))
            if line.recv(1) != _TAKEN:
                return None
        except OSError:
            return None
        return (line.recv(1) or b"\x01")[0]  # Silence means that it was killed.


def _do(line: socket.socket, work: Work) -> None:
    """In a fork, which ends at once if the job that asked does."""
    import fcntl

    arguments, environment = marshal.loads(line.recv(2**20))
    os.environ.update(environment)
    fcntl.fcntl(line, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(line, fcntl.F_SETFL, os.O_ASYNC)  # The line's closing now raises SIGIO.
    line.send(_TAKEN)
    status = 0
    try:
        work(arguments)
    except SystemExit:
        status = 1
    sys.stdout.flush()
    sys.stderr.flush()
    line.send(bytes([status]))


def _answer(listener: socket.socket, until: int, work: Work) -> None:
    """Until that pipe is closed. Then wait for the forks, and end."""
    while until not in select.select([listener.fileno(), until], [], [])[0]:
        with suppress(BlockingIOError), listener.accept()[0] as line:  # Another may be quicker.
            if not os.fork():
                try:
                    listener.close()
                    _do(line, work)
                finally:
                    os._exit(0)
    listener.close()
    with suppress(ChildProcessError):
        while True:
            os.wait()
    os._exit(0)


def serve(descriptor: int, stages: list[list[str]], work: Work) -> None:
    """Until the input is closed. A successor imports each later stage, so that no job waits."""
    listener = socket.socket(fileno=descriptor)
    listener.setblocking(False)
    for number, stage in enumerate(stages):
        ready, busy = os.pipe()
        if number and os.fork():
            os.close(busy)
            _answer(listener, ready, work)
        gc.disable()
        for module in stage:
            with suppress(Exception):  # The job that needs it will say what is wrong.
                import_module(module)
        gc.freeze()  # No fork then looks for garbage among the modules, and so copies them.
        gc.enable()
        os.close(busy)
    _answer(listener, sys.stdin.fileno(), work)


@contextmanager
def running(program: list[str], folder: str, stages: list[list[str]]) -> Iterator[None]:
    """`program` is `job.py`. On a file system without sockets, there is no server."""
    import subprocess

    path, process = os.path.join(folder, _SOCKET), None
    with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        with suppress(FileNotFoundError):
            os.unlink(path)
        listener.bind(path)
        os.chmod(path, 0o600)
        listener.listen(1024)
        process = subprocess.Popen(
            [*program, "--serve", str(listener.fileno()), *map(" ".join, stages)],
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # A process with threads must not fork.
        )
    try:
        yield
    finally:
        with suppress(OSError):
            os.unlink(path)
        if process:
            process.communicate()
