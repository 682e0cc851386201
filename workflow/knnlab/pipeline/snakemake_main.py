"""Snakemake's command line, as `standby.py` starts it.

Standard input is a pipe from the launcher, which writes one line to it: the order to run. The pipe
closes when the launcher wants the run to stop, and also when the launcher is killed. Either has the
effect of Ctrl-C: Snakemake cancels its cluster jobs and unlocks the folder, and its local jobs end.
"""

import json
import os
import signal
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

# The Snakefile must use the same copy of knnlab as the launcher, even if it is not installed.
_PACKAGE_PARENT = str(Path(__file__).parents[2])
if _PACKAGE_PARENT not in sys.path:
    sys.path.insert(0, _PACKAGE_PARENT)

from knnlab.pipeline import lifetime, server  # noqa: E402
from knnlab.store.layout import SCRATCH  # noqa: E402

_GRACE_SECONDS = 30  # How long Snakemake may take to cancel its jobs and unlock the folder.


def _take_standard_input() -> int:
    """Return a descriptor of standard input that no job inherits, and give jobs an empty input."""
    descriptor = os.dup(sys.stdin.fileno())
    with open(os.devnull, "rb") as empty:
        os.dup2(empty.fileno(), sys.stdin.fileno())
    return descriptor


def _kill_local_jobs() -> None:
    """Kill the jobs and the fork server, but no helper of Snakemake's such as `scancel`."""
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if server.JOB_SCRIPT in process.cmdline():
                process.kill()


def _stop_when_closed(pipe: int) -> None:
    """Wait until the pipe closes, and then interrupt Snakemake and end its jobs."""
    os.read(pipe, 1)
    if sys.platform == "win32":
        signal.raise_signal(signal.SIGINT)
    else:
        # Only a signal to the main thread itself wakes it from waiting for a lock.
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
    # Snakemake waits for its local jobs, and one may be just starting, so look again and again.
    deadline = time.monotonic() + _GRACE_SECONDS
    while time.monotonic() < deadline:
        _kill_local_jobs()
        time.sleep(lifetime.POLL_SECONDS)
    os._exit(1)


def _is_writable(folder: Path) -> bool:
    """Return whether the folder exists or can be made, and takes a new file."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


def _provide_cache_folder() -> None:
    """Keep the caches in the working directory if the user's cache folder cannot be written.

    Snakemake does not start without one, and Matplotlib would list the fonts again in every run.
    """
    from snakemake.common import get_appdirs

    if not _is_writable(Path(get_appdirs().user_cache_dir)):
        cache = (SCRATCH / "cache").absolute()
        os.environ["XDG_CACHE_HOME"] = str(cache)
        os.environ.setdefault("MPLCONFIGDIR", str(cache / "matplotlib"))


def _await_order() -> dict[str, Any]:
    """Import Snakemake, and then take the arguments, folder, environment and log of the order."""
    # `main` meets any error of this import again, when there is a log for it.
    server.import_modules(["snakemake.cli"])
    line = sys.stdin.buffer.readline()
    if not line:
        sys.exit(1)
    order: dict[str, Any] = json.loads(line)
    sys.argv[1:] = order["arguments"]
    os.chdir(order["folder"])
    os.environ.update(order["variables"])
    # The user's default profile is meant for other workflows, and may send jobs to a cluster.
    os.environ.pop("SNAKEMAKE_PROFILE", None)
    if order["log"]:
        with open(order["log"], "ab") as log:
            os.dup2(log.fileno(), sys.stdout.fileno())
            os.dup2(log.fileno(), sys.stderr.fileno())
    return order


def main() -> None:
    """Run Snakemake until it finishes or the launcher lets go of it."""
    order = _await_order()
    lifetime.interrupt_once_on([signal.SIGINT, *lifetime.list_termination_signals()])
    threading.Thread(target=_stop_when_closed, args=[_take_standard_input()], daemon=True).start()
    _provide_cache_folder()

    from snakemake import cli

    # Started here, the server loads its modules while Snakemake is still reading the Snakefile.
    with server.run_server(server.JOB_PROGRAM, order["server_folder"], order["import_stages"]):
        cli.main()


if __name__ == "__main__":
    main()
