"""Finding out from its log why Snakemake failed."""

import re
import shutil
from pathlib import Path

from knnlab.store import job_messages

_KILLED = -9  # The exit status that `subprocess` reports after SIGKILL.
_FAILED_JOB = re.compile(r"^Error in rule (?P<rule>\w+):\n(?: +message: (?P<message>.*))?", re.M)
# The exception is the first line after the heading of a traceback that is not indented.
_TRACEBACK = re.compile(r"^Traceback .*\n(?: .*\n|\n)*(?P<exception>.+)", re.M)
# Snakemake heads its own errors with their class, and argparse writes "program: error: ".
_ERROR_START = re.compile(r"^(?=\w*(?:Error|Exception)\b)|^\S+: error: ", re.M)
_MAX_CAUSE_LINES = 12


def _find_cause(output: str, exit_status: int) -> str:
    """Return a sentence that gives the cause, from all that Snakemake and its jobs printed."""
    if exit_status == _KILLED:
        return "Snakemake was killed, perhaps because memory ran out."
    traceback = _TRACEBACK.search(output)
    failed_job = _FAILED_JOB.search(output)
    if failed_job:
        rule = failed_job["rule"]
        if failed_job["message"] not in (None, "None"):  # An executor for clusters gives one.
            return f"The job {rule} failed: {failed_job['message']}"
        if traceback:
            return f"The job {rule} failed: {traceback['exception']}"
        return (
            f"The job {rule} ended with no message. It may have been killed because memory ran out."
        )
    last_error = _ERROR_START.split(output)[-1]
    lines = [line.strip() for line in last_error.splitlines() if line.strip()]
    cause = " ".join(lines[-_MAX_CAUSE_LINES:]) or f"its exit status was {exit_status}."
    return f"Snakemake could not run the workflow: {cause}"


def explain_failure(exit_status: int, log: Path, folder: Path) -> str:
    """Return the message for the user after Snakemake has failed in the working `folder`."""
    job_message = job_messages.read_first_message(folder)
    if job_message:
        return job_message
    output = log.read_text(encoding="utf-8", errors="replace")
    if "LockException" in output:
        return (
            "This folder is still locked by a run that was killed. Unlock it with "
            "`knnlab run -- --unlock`, then run again; finished steps are kept."
        )
    if "No space left" in output or shutil.disk_usage(folder).free == 0:
        return "No space left on the disk. Free some, as with knnlab clean, then run again."
    return f"{_find_cause(output, exit_status)}\nSnakemake's log is {log}."
