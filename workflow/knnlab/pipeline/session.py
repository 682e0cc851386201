"""What Snakemake's main process sets up around the jobs of a run, and how it ends the run."""

import atexit
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from pathlib import Path

from knnlab.config.schema import Config
from knnlab.errors import USER_ERRORS, explain_error
from knnlab.pipeline import server
from knnlab.pipeline.plan import cost
from knnlab.pipeline.schedule import Plan
from knnlab.store import job_messages, lock
from knnlab.store.artifact import DAMAGE
from knnlab.store.files import make_key
from knnlab.store.layout import SCRATCH
from knnlab.store.task import Task
from knnlab.text.phrases import escape_unencodable

_STEPS_IN_SECOND_STAGE = 3  # They follow the first job within a fraction of a second.


@contextmanager
def exit_on_user_error() -> Iterator[None]:
    """Turn a user's error in the block into one message, which Snakemake wraps in no traceback."""
    try:
        yield
    except USER_ERRORS as error:
        message = explain_error(error)
        launcher_prints_it = job_messages.QUIET in os.environ and job_messages.leave(
            "plan", message
        )
        if not launcher_prints_it:
            atexit.register(print, f"\nError: {message}", file=sys.stderr)
        raise SystemExit(1) from None


def _enter_until_exit(context: AbstractContextManager[None]) -> None:
    stack = ExitStack()
    stack.enter_context(context)
    atexit.register(stack.close)


@cache  # One process may use the workflow as several modules.
def lock_store_until_exit() -> None:
    """Keep other runs out of the store, and forget the error messages of earlier ones."""
    _enter_until_exit(lock.hold())
    job_messages.clear_messages()


def get_run_folder(config: Config) -> Path:
    """Return the scratch folder in which a run's jobs find the plan and the fork server."""
    return SCRATCH / "runs" / make_key(config.model_dump())


def list_import_stages(tasks: Sequence[Task]) -> list[list[str]]:
    """Return the modules that the fork server is to load, in groups, as the tasks will need them.

    There are none if a server cannot run here, or would save no time.
    """
    if sys.platform != "linux" or len(tasks) <= 1:
        return []
    first_step, *later_steps = dict.fromkeys(f"knnlab.pipeline.steps.{task.step}" for task in tasks)
    # A job that comes before a stage is ready imports all of it again, so the stages are short.
    stages = [["knnlab.pipeline.job_work", "numpy", first_step]]
    stages += [later_steps[:_STEPS_IN_SECOND_STAGE], later_steps[_STEPS_IN_SECOND_STAGE:]]
    stages.append(["scipy.special"])  # With it comes most of what `scipy.sparse` needs.
    if cost.wants_numba(sum(task.seconds for task in tasks), len(tasks)):
        stages.append(["knnlab.search.scan"])
    stages.append(["matplotlib"])
    stages.append(["matplotlib.figure", "matplotlib.backends.backend_agg"])
    stages += [["knnlab.report.figures"], ["knnlab.report.base_report"]]
    return [stage for stage in stages if stage]


def serve_jobs_until_exit(folder: Path, tasks: list[Task]) -> None:
    """Start the fork server in the run's scratch folder, unless it is running or of no use."""
    _enter_until_exit(server.run_server(server.JOB_PROGRAM, str(folder), list_import_stages(tasks)))


def _discard_damaged_artifacts(plan: Plan) -> None:
    for task in plan.tasks.values():
        if task.artifact.exists() and not task.artifact.is_whole():
            task.artifact.discard()


def report_outcome(plan: Plan | None, shows_summary: bool) -> None:
    """Print a job's error or else the run's summary, unless knnlab's launcher will do that.

    If a job met a damaged artifact, all such are discarded, so that one more run is enough.
    """
    error_message = job_messages.read_first_message()
    if plan and error_message and DAMAGE in error_message:
        _discard_damaged_artifacts(plan)
    if job_messages.QUIET in os.environ:
        return
    escape_unencodable(sys.stdout, sys.stderr)
    if error_message:
        print(f"\nError: {error_message}", file=sys.stderr)
    elif shows_summary and plan and plan.is_published():
        print(f"\n{plan.read_summary_text()}")
