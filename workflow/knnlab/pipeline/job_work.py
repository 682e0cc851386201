"""The work of one Snakemake job: make the rule's missing artifacts, then write its manifest."""

import sys
from pathlib import Path

from knnlab.pipeline import work
from knnlab.pipeline.schedule import Plan, RunRequest
from knnlab.records.codec import encode_record
from knnlab.records.publishing import ArchiveSettings
from knnlab.store.rule_manifests import write_rule_manifest
from knnlab.store.task import Task
from knnlab.text.phrases import escape_unencodable


def _list_job_tasks(plan: Plan, rule: str, batch: str = "") -> list[Task]:
    return [task for task in plan.list_pending_tasks() if task.rule == rule and task.batch == batch]


def _plan_again(request: RunRequest, folder: Path) -> Plan:
    """Make a new plan from what the store now holds, and leave it for the later jobs."""
    from knnlab.config.load import validate
    from knnlab.pipeline.plan.study import make_plan

    plan = make_plan(validate(request.config), request.cores, request.digests)
    plan.write(folder)
    return plan


def _run_ingest(folder: Path, threads: int, log: Path) -> Plan:
    """Read all the tables, and return the latest plan.

    What is in one table can call for more of them, as it does under `drop_each_feature`. It
    also decides which encoder is the default.
    """
    request = RunRequest.read(folder)
    plan = _plan_again(request, folder) if request.data_may_be_new else Plan.read(folder)
    while tasks := _list_job_tasks(plan, "ingest"):
        work.perform_all(tasks, threads, log)
        facts = [task.artifact.facts for task in tasks]
        has_encoders = any(task.step == "encode" for task in plan.tasks.values())
        has_unusual_rows = any(each["may_group"] or each["time_columns"] for each in facts)
        if request.config["ablation"] or has_encoders or has_unusual_rows:
            plan = _plan_again(request, folder)
    return plan


def _run_rule(folder: Path, rule: str, threads: int, log: Path, batch: str) -> Plan:
    """Perform the job's tasks, and return the plan that they came from."""
    if rule == "ingest":
        return _run_ingest(folder, threads, log)
    plan = Plan.read(folder)
    if rule == "race":  # Its candidates depend on the sizes of the splits, which are now known.
        plan = _plan_again(RunRequest.read(folder), folder)
    if rule == "archive":
        settings = encode_record(ArchiveSettings(plan.name))
        work.perform(Task(step=rule, key="", settings=settings, inputs={}, rule=rule))
    else:
        work.perform_all(_list_job_tasks(plan, rule, batch), threads, log)
    return plan


def _write_output(path: Path, plan: Plan, rule: str, batch: str) -> None:
    """Write the manifest of the rule's artifacts, or of one batch of them."""
    if batch:
        tasks = [task for task in plan.tasks.values() if task.rule == rule and task.batch == batch]
        artifacts = [task.artifact for task in tasks]
    else:
        artifacts = plan.group_artifacts()[rule]
    write_rule_manifest(path, rule, artifacts)


def run_job(
    folder: str, rule: str, threads: str, log: str, output: str = "", batch: str = ""
) -> None:
    """Do a job's work, given the arguments of `job.py`. An error ends the process."""
    escape_unencodable(sys.stderr)
    try:
        plan = _run_rule(Path(folder), rule, int(threads), Path(log), batch)
        if output:
            _write_output(Path(output), plan, rule, batch)
    except Exception as error:
        work.fail(error, rule, "", Path(log))
