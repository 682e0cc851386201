"""A process that imports the libraries once, and forks for each job of a local run on Linux.

Importing NumPy, numba and Matplotlib takes longer than most steps do. So a job asks the server to
do its work, and waits. Where no server answers, the job does the work itself. Every job loads this
module, so it imports nothing that is slow.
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

# -P keeps the script's folder off the search path. -S puts off finding the installed packages until
# `job.py` needs them, which it does not if the server does its work.
_FLAGS = ["-P", "-S"] if sys.platform == "linux" else ["-P"]
JOB_SCRIPT = os.path.join(os.path.dirname(__file__), "job.py")
JOB_PROGRAM = [sys.executable, *_FLAGS, JOB_SCRIPT]
_SOCKET_NAME = "server"  # The socket is in the run's scratch folder.
_OWNER_ONLY = 0o600
_MAX_WAITING_JOBS = 1024
_MAX_REQUEST_BYTES = 2**20
_ACCEPTED = b"\xff"  # The server's first reply. Its second is one byte with the exit status.
_FAILURE = 1

# A function that does a job's work, given the job's command-line arguments.
JobFunction = Callable[[list[str]], None]

# `snakemake_main` may start a folder's server early, and `session` must then start no second one.
_served_folders: set[str] = set()


def request_work(folder: str, arguments: list[str]) -> int | None:
    """Have the folder's server do a job. Return the exit status, or None if no server accepts."""
    if sys.platform != "linux":
        return None
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as connection:
        try:
            connection.connect(os.path.join(folder, _SOCKET_NAME))
            connection.send(marshal.dumps((arguments, dict(os.environ))))
            if connection.recv(1) != _ACCEPTED:
                return None
        except OSError:
            return None
        reply = connection.recv(1)
        return reply[0] if reply else _FAILURE  # A fork that is killed does not reply.


def _handle_request(connection: socket.socket, do_work: JobFunction) -> None:
    """Do one job's work in this fork, which ends at once if that job does."""
    import fcntl

    arguments, environment = marshal.loads(connection.recv(_MAX_REQUEST_BYTES))
    os.environ.update(environment)
    # From here on, the closing of the connection raises SIGIO, which ends the process.
    fcntl.fcntl(connection, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(connection, fcntl.F_SETFL, os.O_ASYNC)
    connection.send(_ACCEPTED)
    exit_status = 0
    try:
        do_work(arguments)
    except SystemExit:
        exit_status = _FAILURE
    sys.stdout.flush()
    sys.stderr.flush()
    connection.send(bytes([exit_status]))


def _accept_requests(listener: socket.socket, stop_pipe: int, do_work: JobFunction) -> None:
    """Fork for each request until `stop_pipe` closes. Then wait for the forks, and exit."""
    while True:
        readable, _, _ = select.select([listener.fileno(), stop_pipe], [], [])
        if stop_pipe in readable:
            break
        try:
            connection, _ = listener.accept()
        except BlockingIOError:  # The process of another import stage was quicker.
            continue
        with connection:
            if os.fork() == 0:
                try:
                    listener.close()
                    _handle_request(connection, do_work)
                finally:
                    os._exit(0)
    listener.close()
    with suppress(ChildProcessError):
        while True:
            os.wait()
    os._exit(0)


def import_modules(modules: list[str], after_import: Callable[[str], None] | None = None) -> None:
    """Import the modules with garbage collection paused, and exempt their objects from it."""
    gc.disable()
    for module in modules:
        with suppress(Exception):  # The code that needs the module will say what is wrong.
            import_module(module)
            if after_import:
                after_import(module)
    gc.freeze()  # A fork that looked for garbage among these objects would have to copy them.
    gc.enable()


def serve(
    socket_descriptor: int,
    import_stages: list[list[str]],
    after_import: Callable[[str], None],
    do_work: JobFunction,
) -> None:
    """Work for jobs until standard input closes. `after_import` gets each module's name.

    No job waits for a later stage of imports: a child process imports that stage while its parent
    goes on accepting requests, and takes over once it is ready.
    """
    listener = socket.socket(fileno=socket_descriptor)
    listener.setblocking(False)
    first_stage, *later_stages = import_stages
    import_modules(first_stage, after_import)
    for modules in later_stages:
        read_end, write_end = os.pipe()
        is_parent = os.fork() != 0
        if is_parent:
            os.close(write_end)
            _accept_requests(listener, read_end, do_work)
        import_modules(modules, after_import)
        os.close(write_end)  # This tells the parent to stop.
    _accept_requests(listener, sys.stdin.fileno(), do_work)


@contextmanager
def run_server(program: list[str], folder: str, import_stages: list[list[str]]) -> Iterator[None]:
    """Keep a server running in the folder during the block, if its file system has sockets.

    `program` is the command that starts `job.py`. Without any `import_stages`, or if this process
    has a server in the folder already, none is started.
    """
    import subprocess

    if not import_stages or folder in _served_folders:
        yield
        return
    _served_folders.add(folder)
    socket_path = os.path.join(folder, _SOCKET_NAME)
    process = None
    with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        os.makedirs(folder, exist_ok=True)
        with suppress(FileNotFoundError):
            os.unlink(socket_path)
        listener.bind(socket_path)
        os.chmod(socket_path, _OWNER_ONLY)
        listener.listen(_MAX_WAITING_JOBS)
        process = subprocess.Popen(
            [*program, "--serve", str(listener.fileno()), *map(" ".join, import_stages)],
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # A process with threads must not fork.
        )
    try:
        yield
    finally:
        _served_folders.remove(folder)
        with suppress(OSError):
            os.unlink(socket_path)
        if process:
            process.communicate()
