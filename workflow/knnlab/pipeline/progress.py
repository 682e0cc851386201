"""The progress of a run by step. It is read off the store, so it shows remote jobs too."""

import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn

from knnlab.errors import KnnlabError
from knnlab.pipeline.schedule import Plan
from knnlab.pipeline.step_table import STEPS, get_main_step
from knnlab.store.job_messages import NOTE
from knnlab.store.task import Task

_POLL_SECONDS = 0.2
_NAME_WIDTH = max(map(len, STEPS))
_BAR_WIDTH = 24


def get_displayed_step(task: Task) -> str:
    """Return the step under which a task is shown. A whole search never counts as a shard."""
    return task.rule if task.step == "shard" else get_main_step(task.rule)


class _ProgressDisplay:
    """A bar for each step in a terminal, and elsewhere a line as each step ends."""

    def __init__(self, bars: Progress) -> None:
        self._bars = bars
        self._start_time = time.time()
        self._bar_of_step: dict[str, TaskID] = {}
        self._tracked_keys: set[str] = set()
        self._unfinished_tasks: dict[str, Task] = {}
        self._n_finished: Counter[str] = Counter()

    def _was_made_by_this_run(self, task: Task) -> bool:
        with suppress(FileNotFoundError):
            return task.artifact.manifest_path.stat().st_mtime > self._start_time
        return False

    def track(self, plan: Plan) -> None:
        """Add the plan's tasks that are certain and that this run has done or has still to do."""
        pending_artifacts = {task.artifact for task in plan.list_pending_tasks()}
        for key, task in plan.tasks.items():
            if key in self._tracked_keys or (plan.waiting and key not in plan.waiting):
                continue
            if task.artifact in pending_artifacts or self._was_made_by_this_run(task):
                self._tracked_keys.add(key)
                self._unfinished_tasks[key] = task

    def _drop_unwanted_tasks(self, plan: Plan) -> None:
        """Forget the searches, and their shards, that the selected models turn out not to need."""
        for key in plan.find_unwanted_keys():
            self._unfinished_tasks.pop(key, None)
            for shard in plan.tasks[key].shards.values():
                self._unfinished_tasks.pop(shard.key, None)

    def _collect_finished_tasks(self, plan: Plan) -> set[str]:
        """Count the tasks that have finished since the last look, and return their steps."""
        tasks = self._unfinished_tasks
        finished_keys = {
            key for key, task in tasks.items() if plan.marker.exists() or task.artifact.exists()
        }
        # Shards are removed once they are joined, which may be before they were seen.
        joined_keys = {shard.key for key in finished_keys for shard in tasks[key].shards.values()}
        finished_keys |= joined_keys & tasks.keys()
        steps = [get_displayed_step(tasks.pop(key)) for key in finished_keys]
        self._n_finished.update(steps)
        return set(steps)

    def refresh(self, plan: Plan) -> None:
        """Look at the store, and show what has changed."""
        self._drop_unwanted_tasks(plan)
        advanced_steps = self._collect_finished_tasks(plan)
        n_unfinished = Counter(map(get_displayed_step, self._unfinished_tasks.values()))
        for name, step in STEPS.items():
            n_finished = self._n_finished[name]
            n_tasks = n_finished + n_unfinished[name]
            if n_tasks == 0:
                continue
            if name not in self._bar_of_step:
                self._bar_of_step[name] = self._bars.add_task(name, activity=step.description)
            self._bars.update(self._bar_of_step[name], completed=n_finished, total=n_tasks)
            is_worth_a_line = n_finished == n_tasks or step.joined_by is not None
            if self._bars.disable and name in advanced_steps and is_worth_a_line:
                count = f"{n_finished}/{n_tasks}"
                print(f"{name:<{_NAME_WIDTH}} {count:>7}  {step.description}", flush=True)


def _create_bars() -> Progress:
    """Return rich's progress bars, which are disabled unless the output is a terminal."""
    # Jupyter sets FORCE_COLOR, but cannot move the cursor as the bars need.
    console = Console(
        markup=False,
        highlight=False,
        emoji=False,
        force_jupyter=False,
        force_terminal=sys.stdout.isatty(),
    )
    return Progress(
        TextColumn(f"{{task.description:<{_NAME_WIDTH}}}"),
        BarColumn(_BAR_WIDTH),
        MofNCompleteColumn(),
        TextColumn("{task.fields[activity]}"),
        console=console,
        disable=not console.is_terminal,
    )


def _can_plan_further(plan: Plan) -> bool:
    """Return whether what the plan waits for is done. A guessed encoder may never run."""
    tasks = [plan.tasks[key] for key in plan.waiting]
    unfinished = [task for task in tasks if not task.artifact.exists()]
    return len(unfinished) < len(tasks) and all(task.step == "encode" for task in unfinished)


def show_progress(
    process: "subprocess.Popen[bytes]", log: Path, plan: Plan, plan_again: Callable[[], Plan]
) -> None:
    """Show the plan's progress until Snakemake ends, and pass on the jobs' notes from its log."""
    with _create_bars() as bars, log.open("rb") as log_file:
        display = _ProgressDisplay(bars)
        display.track(plan)
        is_running = True
        while is_running:
            is_running = process.poll() is None
            if not is_running:
                display.track(plan)  # Forced steps were not pending when the plan was made.
            display.refresh(plan)
            for line in log_file.read().decode(errors="replace").splitlines():
                if line.startswith(NOTE):
                    bars.console.print(line.removeprefix(NOTE), soft_wrap=True)
            if _can_plan_further(plan):
                with suppress(KnnlabError):  # Snakemake meets the same error, and reports it.
                    plan = plan_again()
                    display.track(plan)
            with suppress(subprocess.TimeoutExpired):
                process.wait(_POLL_SECONDS)
