"""Running a job's tasks: small ones side by side, and long ones in turn on all its threads."""

import multiprocessing
import os
import platform
import sys
import traceback
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import get_type_hints

from knnlab import __version__
from knnlab.errors import USER_ERRORS, KnnlabError, explain_error
from knnlab.pipeline import libraries, lifetime, sources
from knnlab.records.codec import decode_record, encode_record
from knnlab.store import job_messages
from knnlab.store.create import create_artifact
from knnlab.store.files import Json
from knnlab.store.task import Task

LEAST_TO_SHARE = 4  # Fewer tasks do not repay another process.


def _require_planned_code(task: Task) -> None:
    """Raise an error unless the source files and the libraries are those of the task's key."""
    if sources.digest_sources(task.step) != task.source:
        raise KnnlabError("knnlab's source files changed while this run was under way. Run again.")
    versions = libraries.find_versions(task.step)
    for name, planned_version in task.versions.items():
        if versions.get(name) != planned_version:
            raise KnnlabError(
                f"This run was planned with {name} {planned_version}, but a job has "
                f"{versions.get(name, 'none')}. Run again, with the same libraries on all machines."
            )


def _describe_task(task: Task) -> Json:
    """Return the fields of the manifest that say what made the artifact."""
    return {
        "settings": task.settings,
        "inputs": {role: artifact.key for role, artifact in task.inputs.items()},
        "versions": task.versions | {"knnlab": __version__, "python": platform.python_version()},
    }


def perform(task: Task) -> None:
    """Make the task's artifact."""
    step = import_module(f"knnlab.pipeline.steps.{task.step}")
    function = getattr(step, task.action)
    settings = decode_record(get_type_hints(function)["settings"], task.settings)
    if task.step in ("publish", "archive"):  # They write outside the store.
        function(settings, task)
        return

    def make(out: Path) -> Json | None:
        _require_planned_code(task)
        facts: Json | None = encode_record(function(settings, task, out))
        _require_planned_code(task)  # A step imports some modules only as it runs.
        return facts

    try:
        create_artifact(task.artifact, _describe_task(task), make)
    except USER_ERRORS:
        # Another use of the workflow as a module may have joined the same shards and removed them.
        if not (task.shards and task.artifact.exists()):
            raise
    for shard in task.shards.values():
        shard.discard()


def _append_to_log(log: Path, text: str) -> None:
    """Add a line to the job's log, if the disk allows."""
    with suppress(OSError), log.open("a", encoding="utf-8", errors="backslashreplace") as file:
        print(text, file=file)


def fail(error: Exception, name: str, context: str, log: Path) -> None:
    """Leave the one message that the user will see, and end the process."""
    if isinstance(error, USER_ERRORS):
        message = context + explain_error(error)
        log_text = message
    else:
        log_text = "".join(traceback.format_exception(error))
        message = f"knnlab met a bug ({error!r}). Please report {log.as_posix()}."
    _append_to_log(log, log_text)
    if not job_messages.leave(name, message):
        print(f"{job_messages.NOTE}Error: {message}", file=sys.stderr)
    sys.exit(1)


def _perform_in_turn(tasks: list[Task], log: Path) -> None:
    for task in tasks:
        try:
            perform(task)
        except Exception as error:
            fail(error, task.key, task.context, log)
        _append_to_log(log, f"{task.step} {task.key}: finished on {task.threads} thread(s).")


def _run_worker(tasks: list[Task], log: Path, parent_pid: int) -> None:
    """Perform the tasks in a worker process, which ends if its parent does."""
    lifetime.exit_with(parent_pid)
    _perform_in_turn(tasks, log)


def _perform_in_parallel(tasks: list[Task], n_workers: int, log: Path) -> None:
    """Share the tasks among worker processes, and exit if any of them fails."""
    import_module(f"knnlab.pipeline.steps.{tasks[0].step}")  # A forked process then has it.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    workers = []
    for number in range(n_workers):
        arguments = (tasks[number::n_workers], log, os.getpid())
        worker = context.Process(target=_run_worker, args=arguments)  # type: ignore[attr-defined]
        worker.start()
        workers.append(worker)
    for worker in workers:
        worker.join()
    if any(worker.exitcode for worker in workers):
        sys.exit(1)


def _list_ready_tasks(tasks: list[Task]) -> list[Task]:
    """Return the tasks that need no artifact which another of them makes."""
    unmade_artifacts = {task.artifact for task in tasks}
    return [task for task in tasks if unmade_artifacts.isdisjoint(task.needs)]


def _perform_independent_tasks(tasks: list[Task], threads: int, log: Path) -> None:
    """Perform the multi-threaded tasks in turn, and the rest in parallel if there are enough."""
    parallel_tasks = [task for task in tasks if task.threads == 1]
    if threads == 1 or len(parallel_tasks) < LEAST_TO_SHARE:
        parallel_tasks = []
    parallel_keys = {task.key for task in parallel_tasks}
    serial_tasks = [
        replace(task, threads=min(task.threads, threads))
        for task in tasks
        if task.key not in parallel_keys
    ]
    _perform_in_turn(serial_tasks, log)
    if parallel_tasks:
        _perform_in_parallel(parallel_tasks, min(threads, len(parallel_tasks)), log)


def perform_all(tasks: list[Task], threads: int, log: Path) -> None:
    """Perform the tasks, each after those that it reads from. An error ends the process."""
    while tasks:
        ready_tasks = _list_ready_tasks(tasks)
        _perform_independent_tasks(ready_tasks, threads, log)
        finished_keys = {task.key for task in ready_tasks}
        tasks = [task for task in tasks if task.key not in finished_keys]
