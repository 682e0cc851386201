"""Ending a process when it is asked to, or when the process that it works for has gone."""

import os
import signal
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from types import FrameType

import psutil

SNAKEMAKE_PID = "KNNLAB_SNAKEMAKE_PID"  # The environment variable that tells a job who started it.
POLL_SECONDS = 0.1


def list_termination_signals() -> list[signal.Signals]:
    """Return SIGTERM and SIGHUP, unless the system lacks one or ignores it, as under `nohup`."""
    signals = [member for member in signal.Signals if member.name in ("SIGTERM", "SIGHUP")]
    return [member for member in signals if signal.getsignal(member) != signal.SIG_IGN]


def interrupt_once_on(signals: Iterable[signal.Signals]) -> None:
    """Raise `KeyboardInterrupt` at the first of these signals, and disregard the later ones.

    One request to stop often arrives twice: `timeout` signals its child and then its whole process
    group. A second exception would cut short the cleaning up that the first one started.
    """
    is_interrupted = False

    def interrupt(number: int, frame: FrameType | None) -> None:
        nonlocal is_interrupted
        if not is_interrupted:
            is_interrupted = True
            raise KeyboardInterrupt

    for member in signals:
        signal.signal(member, interrupt)


def exit_with(pid: int) -> None:
    """Start a thread that ends this process as soon as the process `pid` has ended.

    Nothing is cleaned up. A job needs no more, because an artifact is either whole or absent.
    """

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(pid)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(POLL_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
