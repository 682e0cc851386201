"""Making the artifacts of one rule that a plan still lacks."""

import json
import sys
from pathlib import Path

from knnlab.pipeline import work
from knnlab.pipeline.schedule import REQUEST, Plan
from knnlab.store.files import Json
from knnlab.store.task import Task
from knnlab.text.phrases import escape_unencodable


def _tasks(plan: Plan, rule: str, batch: str = "") -> list[Task]:
    return [task for task in plan.to_run() if (task.rule, task.batch) == (rule, batch)]


def _replanned(request: Json, folder: Path) -> Plan:
    from knnlab.config.load import validate
    from knnlab.pipeline.plan.study import make_plan

    plan = make_plan(validate(request["config"]), request["cores"], request["digests"])
    plan.write(folder)
    return plan


def _ingest(folder: Path, threads: int, log: Path) -> None:
    """What is in a table can call for more tables, as `drop_each_feature` does."""
    request = json.loads((folder / REQUEST).read_bytes())
    plan = _replanned(request, folder) if request["data_may_be_new"] else Plan.read(folder)
    while tasks := _tasks(plan, "ingest"):
        work.perform_all(tasks, threads, log)
        if request["config"]["ablation"] or any(t.artifact.facts["may_group"] for t in tasks):
            plan = _replanned(request, folder)


def main(arguments: list[str]) -> None:
    """They are those of `job.py`."""
    folder, rule, threads, log = (
        Path(arguments[0]),
        arguments[1],
        int(arguments[2]),
        Path(arguments[3]),
    )
    escape_unencodable(sys.stderr)
    try:
        if rule == "ingest":
            _ingest(folder, threads, log)
        elif rule == "archive":
            work.perform(Task(rule, "", {"name": Plan.read(folder).name}, {}, rule))
        else:
            work.perform_all(_tasks(Plan.read(folder), rule, *arguments[4:]), threads, log)
    except Exception as error:
        work.fail(error, rule, "", log)
