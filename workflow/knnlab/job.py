"""What each Snakemake job runs: `python job.py TASK_FILE THREADS`."""

import signal
import sys
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path

# Steps must run the very source files that their keys were made from.
if (_home := str(Path(__file__).parent.parent)) not in sys.path:
    sys.path.insert(0, _home)

from knnlab.errors import FAULTS, explain
from knnlab.store import faults
from knnlab.store.layout import log_of
from knnlab.store.task import Task
from knnlab.text import escape_unencodable


def perform(task: Task) -> None:
    step = import_module(f"knnlab.steps.{task.step}")
    if task.step in ("publish", "archive"):  # They write outside the store.
        step.run(task)
        return
    inputs = {role: artifact.key for role, artifact in task.inputs.items()}
    task.artifact.create(
        {"settings": task.settings, "inputs": inputs}, lambda out: step.run(task, out)
    )
    for piece in task.pieces.values():
        piece.discard()


def main(task_file: str, threads: str) -> int:
    # Artifacts are whole or absent, so there is nothing to tidy, and Ctrl-C can end us at once.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    escape_unencodable(sys.stderr)
    task = Task.read(Path(task_file), int(threads))
    log = log_of(task.step, task.key)
    try:
        perform(task)
        record, message = f"{task.step} {task.key}: finished on {threads} thread(s).", None
    except FAULTS as error:
        record = message = task.blame + explain(error)
    except Exception as error:
        record = traceback.format_exc()
        message = f"The {task.step} step met a bug in knnlab ({error!r}). Please report {log}."
    with suppress(OSError):
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_text(record + "\n", encoding="utf-8", errors="backslashreplace")
    if message and not faults.leave(task.key, message):
        print(f"{faults.NOTE}Error: {message}", file=sys.stderr)
    return 1 if message else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
