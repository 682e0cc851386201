"""What each Snakemake job runs: `python job.py FOLDER RULE THREADS LOG [BATCH]`.

It makes the artifacts of that rule that the plan in FOLDER still lacks.
"""

import json
import signal
import sys
from pathlib import Path

# Steps must run the very source files that their keys were made from.
if (_home := str(Path(__file__).parents[2])) not in sys.path:
    sys.path.insert(0, _home)

from knnlab.common.text import escape_unencodable
from knnlab.pipeline import work
from knnlab.pipeline.schedule import REQUEST, Plan
from knnlab.store.files import Json
from knnlab.store.task import Task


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
        if request["config"]["ablation"] or any(t.artifact.facts["most_folds"] for t in tasks):
            plan = _replanned(request, folder)


def main(folder: Path, rule: str, threads: int, log: Path, batch: str = "") -> None:
    # Artifacts are whole or absent, so there is nothing to tidy, and Ctrl-C can end us at once.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    escape_unencodable(sys.stderr)
    try:
        if rule == "ingest":
            _ingest(folder, threads, log)
        elif rule == "archive":
            work.perform(Task(rule, "", {"name": Plan.read(folder).name}, {}, rule))
        else:
            work.perform_all(_tasks(Plan.read(folder), rule, batch), threads, log)
    except Exception as error:
        work.fail(error, rule, "", log)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]), Path(sys.argv[4]), *sys.argv[5:])
